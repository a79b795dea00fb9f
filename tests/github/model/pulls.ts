/** Pull requests: opening, closing, and following their branches. */
import type { FileDiff } from "../git/graph.ts";
import { ZERO_OID, type Commit } from "../git/objects.ts";
import { canWrite, requireWrite } from "./access.ts";
import { ApiError, found, invalid } from "./errors.ts";
import { addEvent, fileIssue, isPull, markState, requireAuthorOr, touch } from "./issues.ts";
import { withdraw } from "./merging.ts";
import { append, type Repository } from "./repository.ts";
import { ageReviews } from "./reviews.ts";
import type { Issue, Pull, Token } from "./types.ts";

export type PullInput = {
  title: string;
  body?: string | null;
  /** A branch, or `owner:branch` for a fork's. */
  head: string;
  base: string;
  draft?: boolean;
  headRepo?: Repository;
};

export function findPull(repo: Repository, number: number | string): Pull {
  const issue = repo.issues[Number(number) - 1];
  const missing = `Could not resolve to a PullRequest with the number of ${number}.`;
  return found(issue && isPull(issue) ? issue : undefined, missing);
}

/** Every pull request, from any repository of the network, whose head branch has this name. */
export const pullsFrom = (repo: Repository, head: string): Pull[] => repo.pullsByHead.get(head) ?? [];

function requireNoTwin(repo: Repository, headRepo: Repository, head: string, base: string): void {
  if (pullsFrom(repo, head).some((old) => old.state === "open" && old.headRepo === headRepo && old.base === base)) {
    throw invalid("PullRequest", `A pull request already exists for ${headRepo.owner}:${head}.`);
  }
}

export function createPull(repo: Repository, token: Token, input: PullInput): Pull {
  requireWrite(repo, token, "pull_requests", "read");
  const [head, owner = repo.owner] = input.head
    .replace(/^refs\/heads\//, "")
    .split(":")
    .reverse();
  const base = input.base.replace(/^refs\/heads\//, "");
  const headRepo = input.headRepo ?? repo.hub.repositories.get(`${owner}/${repo.name}`.toLowerCase());
  const headOid = headRepo?.tip(head);
  const baseOid = repo.tip(base);
  if (!headRepo || !headOid) throw invalid("PullRequest", "Head ref must be a branch", "head", "invalid");
  if (!baseOid) throw invalid("PullRequest", "Base ref must be a branch", "base", "invalid");
  if (!canWrite(headRepo, token, "pull_requests")) throw invalid("PullRequest", "must be a collaborator");
  requireNoTwin(repo, headRepo, head, base);
  const mergeBase = repo.graph.mergeBase(baseOid, headOid);
  if (!mergeBase) throw invalid("PullRequest", `The ${head} branch has no history in common with ${base}`);
  if (mergeBase === headOid) throw invalid("PullRequest", `No commits between ${base} and ${head}`);
  const pull: Pull = Object.assign(fileIssue(repo, token.account, "PullRequest", input.title, input.body ?? ""), {
    kind: "PullRequest" as const,
    draft: input.draft ?? false,
    headRepo,
    head,
    headOid,
    base,
    baseOid,
    lastPusher: token.account,
    reviews: [],
    reviewComments: [],
    requestedReviewers: [],
  });
  append(repo.pullsByHead, head, pull);
  repo.refs.set(`refs/pull/${pull.number}/head`, headOid);
  touch(pull, token.account, "pull_opened", { head, base, sha: headOid, title: pull.title, body: pull.body });
  return pull;
}

function moveHead(pull: Pull, token: Token, after: string): void {
  const { repo, headOid: before } = pull;
  if (before === after) return;
  const forced = !repo.graph.isAncestor(before, after);
  pull.headOid = after;
  pull.baseOid = repo.tip(pull.base) ?? pull.baseOid;
  pull.lastPusher = token.account;
  repo.refs.set(`refs/pull/${pull.number}/head`, after);
  if (forced) addEvent(pull, "HeadRefForcePushedEvent", token.account, { before, after });
  touch(pull, token.account, "pull_head", { before, after, forced });
  ageReviews(pull, token.account);
  // A writer's push leaves auto-merge armed.
  withdraw(pull, token, { keepArmed: canWrite(repo, token, "contents") });
}

function close(pull: Pull, token: Token): void {
  withdraw(pull, token);
  markState(pull, token.account, "closed");
}

/** Brings open pull requests up to date after `branch` has moved to `oid`, or gone. */
export function followBranch(repo: Repository, token: Token, branch: string, oid: string): void {
  const following = [repo, repo.parent].flatMap((target) => (target ? pullsFrom(target, branch) : []));
  for (const pull of following.filter(({ state, headRepo }) => state === "open" && headRepo === repo)) {
    if (oid === ZERO_OID) {
      addEvent(pull, "HeadRefDeletedEvent", token.account, { fields: { headRefName: branch } });
      close(pull, token);
      continue;
    }
    moveHead(pull, token, oid);
    // A head reset to a commit of its base leaves nothing to merge, and GitHub closes the pull request.
    if (repo.graph.isAncestor(oid, pull.baseOid)) close(pull, token);
  }
  if (oid !== ZERO_OID) return;
  for (const pull of repo.issues) if (isPull(pull) && pull.state === "open" && pull.base === branch) close(pull, token);
}

/** Opens or closes an issue or a pull request. */
export function setState(issue: Issue, token: Token, state: Issue["state"], reason?: string | null): void {
  requireAuthorOr(issue, issue, token, "triage");
  if (issue.state === state) return;
  if (!isPull(issue)) return markState(issue, token.account, state, reason);
  if (state === "closed") return close(issue, token);
  const tip = issue.headRepo.tip(issue.head);
  const refuse = (why: string) => invalid("PullRequest", `state cannot be changed. ${why}`, "state");
  if (issue.merge) throw refuse("The pull request has been merged.");
  if (!tip) throw refuse(`The ${issue.head} branch has been deleted.`);
  if (!issue.repo.graph.isAncestor(issue.headOid, tip)) {
    throw refuse(`The ${issue.head} branch was force-pushed or recreated.`);
  }
  requireNoTwin(issue.repo, issue.headRepo, issue.head, issue.base);
  markState(issue, token.account, "open");
  moveHead(issue, token, tip);
}

export function setBase(pull: Pull, token: Token, base: string): void {
  requireAuthorOr(pull, pull, token, "write");
  const tip = pull.repo.tip(base);
  if (!tip) throw invalid("PullRequest", `Proposed base branch '${base}' was not found`, "base", "invalid");
  if (base === pull.base) return;
  const fields = { previousRefName: pull.base, currentRefName: base };
  addEvent(pull, "BaseRefChangedEvent", token.account, { fields });
  Object.assign(pull, { base, baseOid: tip });
  touch(pull, token.account, "pull_base", { base });
}

export function setDraft(pull: Pull, token: Token, draft: boolean): void {
  requireAuthorOr(pull, pull, token, "write");
  if (pull.state !== "open") throw new ApiError(422, "Pull request is closed");
  if (pull.draft === draft) return;
  pull.draft = draft;
  if (draft) withdraw(pull, token);
  addEvent(pull, draft ? "ConvertToDraftEvent" : "ReadyForReviewEvent", token.account);
  touch(pull, token.account, "pull_draft", { draft });
}

export function pullCommits(pull: Pull): Commit[] {
  return pull.repo.graph.range(pull.baseOid, pull.headOid);
}

export function pullFiles({ repo: { graph }, baseOid, headOid }: Pull): FileDiff[] {
  return graph.diff(graph.mergeBase(baseOid, headOid) ?? baseOid, headOid);
}

export const sumOf = (files: FileDiff[], key: "additions" | "deletions"): number =>
  files.reduce((sum, file) => sum + file[key], 0);

/** The issues that `text` closes by keyword. */
export function issuesClosedBy(repo: Repository, text: string): Issue[] {
  const keyword = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+([\w.-]+\/[\w.-]+)?#(\d+)\b/gi;
  const named = [...text.matchAll(keyword)]
    .filter(([, where]) => !where || where.toLowerCase() === repo.fullName.toLowerCase())
    .map(([, , number]) => repo.issues[Number(number) - 1]);
  return [...new Set(named)].filter((issue) => issue && !isPull(issue));
}

/** Keywords count only when the base is the default branch. */
export function closingIssues(pull: Pull): Issue[] {
  return pull.base === pull.repo.settings.default_branch ? issuesClosedBy(pull.repo, pull.body) : [];
}

/** The pull request that brought a commit in, or the open ones that hold it. */
export function pullsWithCommit(repo: Repository, oid: string): Pull[] {
  return repo.issues
    .filter(isPull)
    .filter((pull) => pull.merge || pull.state === "open")
    .filter((pull) => pull.merge?.oid === oid || pullCommits(pull).some((commit) => commit.oid === oid));
}
