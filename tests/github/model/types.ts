/** The things that GitHub stores. Times are milliseconds on the simulator's clock; `kind` is the GraphQL type. */
import type { Repository } from "./repository.ts";

export type Entity<Kind extends string> = { kind: Kind; id: number; nodeId: string };

export type Role = "read" | "triage" | "write" | "maintain" | "admin";
export type Scope =
  | "actions"
  | "administration"
  | "checks"
  | "contents"
  | "issues"
  | "metadata"
  | "pull_requests"
  | "statuses"
  | "workflows";
export type Permissions = Partial<Record<Scope, "read" | "write" | "none">>;

/** `login` is REST's spelling, so a bot's ends in `[bot]`. A deleted account shows as null. */
export type Account = Entity<"User" | "Bot"> & { login: string; appId?: number; deleted?: boolean };

export type Token = {
  secret: string;
  account: Account;
  /** Absent for a classic user token, which only its owner's role limits. */
  permissions?: Permissions;
  expiresAt?: number;
  /** Requests, and separately GraphQL points, an hour. */
  hourlyLimit: number;
};

export type Label = Entity<"Label"> & { repo: Repository; name: string; color: string; description: string | null };
export type Reaction = Entity<"Reaction"> & { account: Account; content: string; createdAt: number };

/** Text with an author and an edit history. */
export type Post = {
  author: Account;
  body: string;
  createdAt: number;
  updatedAt: number;
  edits: { editor: Account; at: number; body: string }[];
  reactions: Reaction[];
};

export type Comment = Entity<"IssueComment"> & Post & { issue: Issue };

export type TimelineEvent = Entity<`${string}Event`> & {
  actor: Account;
  createdAt: number;
  label?: Label;
  assignee?: Account;
  review?: Review;
  before?: string;
  after?: string;
  commit?: string;
  /** Scalar fields, by their GraphQL names. */
  fields?: Record<string, string | null>;
};

export type Issue = Entity<"Issue" | "PullRequest"> &
  Post & {
    repo: Repository;
    number: number;
    title: string;
    state: "open" | "closed";
    stateReason: string | null;
    closedAt: number | null;
    labels: Label[];
    assignees: Account[];
    comments: Comment[];
    timeline: TimelineEvent[];
    blockedBy: Issue[];
    blocking: Issue[];
  };

export type MergeMethod = "merge" | "squash" | "rebase";
export type MergeRequest = { method: MergeMethod; title?: string; message?: string };

export type Pull = Issue & {
  kind: "PullRequest";
  draft: boolean;
  headRepo: Repository;
  head: string;
  headOid: string;
  base: string;
  /** The base's tip when the head last moved. GitHub does not refresh it as the base moves on. */
  baseOid: string;
  lastPusher: Account;
  reviews: Review[];
  reviewComments: ReviewComment[];
  requestedReviewers: Account[];
  merge?: { oid: string; at: number; by: Account };
  autoMerge?: MergeRequest & { token: Token; at: number };
  /** The base and head for which mergeability was first asked, and the request that asked. */
  mergeCheck?: { key: string; request: number };
};

export type ReviewState = "PENDING" | "COMMENTED" | "APPROVED" | "CHANGES_REQUESTED" | "DISMISSED";
export type Review = Entity<"PullRequestReview"> &
  Post & { pull: Pull; state: ReviewState; commit: string; submittedAt: number | null };

export type ReviewComment = Entity<"PullRequestReviewComment"> &
  Post & {
    review: Review;
    path: string;
    line: number | null;
    originalLine: number | null;
    commit: string;
    originalCommit: string;
    outdated: boolean;
    replyTo?: ReviewComment;
    resolvedBy?: Account;
    /** Copilot's structured severity: HIGH, MEDIUM or LOW. */
    severity?: string;
  };

export type Status = Entity<"StatusContext"> & {
  sha: string;
  context: string;
  state: string;
  description: string | null;
  targetUrl: string | null;
  creator: Account;
  createdAt: number;
};

export type Workflow = Entity<"Workflow"> & { name: string; path: string; state: string; createdAt: number };
export type WorkflowRun = Entity<"WorkflowRun"> & { workflow: Workflow; event: string; branch: string; number: number };
export type CheckSuite = Entity<"CheckSuite"> & {
  repo: Repository;
  sha: string;
  app: Account;
  createdAt: number;
  run?: WorkflowRun;
};

export type Annotation = {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: string;
  message: string;
  title?: string;
};

export type CheckRun = Entity<"CheckRun"> & {
  suite: CheckSuite;
  name: string;
  status: string;
  conclusion: string | null;
  startedAt: number;
  completedAt: number | null;
  detailsUrl: string | null;
  output: { title?: string; summary?: string; text?: string; annotations?: Annotation[] };
  log: string;
};

export type RequiredCheck = { context: string; integration_id?: number | null };

/** A rule as the REST API spells it. */
export type Rule = {
  type: string;
  parameters?: {
    required_status_checks?: RequiredCheck[];
    strict_required_status_checks_policy?: boolean;
    required_approving_review_count?: number;
    require_code_owner_review?: boolean;
    require_last_push_approval?: boolean;
    dismiss_stale_reviews_on_push?: boolean;
    required_review_thread_resolution?: boolean;
    allowed_merge_methods?: MergeMethod[];
    merge_method?: string;
  };
};

export type Ruleset = {
  id: number;
  name: string;
  target: string;
  enforcement: string;
  conditions: { ref_name: { include: string[]; exclude: string[] } };
  bypass_actors: { actor_id: number | null; actor_type: string; bypass_mode?: string }[];
  rules: Rule[];
};

/** Classic branch protection, held as the rules that it amounts to. */
export type Protection = { rules: Rule[]; enforceAdmins: boolean };

export type Activity = Entity<"Activity"> & {
  ref: string;
  before: string;
  after: string;
  type: string;
  actor: Account;
  at: number;
};

export type QueueEntry = Entity<"MergeQueueEntry"> & {
  pull: Pull;
  token: Token;
  at: number;
  /** The temporary branch on which checks run, once the entry is first in line. */
  group?: { ref: string; base: string; oid: string };
};

/** One entry of the append-only history. The other keys depend on `type`; docs/simulator.md lists them. */
export type Change = {
  seq: number;
  at: number;
  type: string;
  repo: string;
  actor: string;
  [detail: string]: unknown;
};
