/**
 * Verbs that set and read the simulator's state directly. They are synchronous, send no request and spend no quota,
 * but obey GitHub's permissions and are recorded in the history. world.ts lists them.
 */
import { createHash } from "node:crypto";
import { EMPTY_TREE, ZERO_OID, type FileChanges } from "../github/git/objects.ts";
import { HEADS } from "../github/git/ref-table.ts";
import * as checks from "../github/model/checks.ts";
import { found } from "../github/model/errors.ts";
import * as issues from "../github/model/issues.ts";
import { mergePull, mergeable } from "../github/model/merging.ts";
import { createPull, findPull, setDraft, setState } from "../github/model/pulls.ts";
import { applyRefs } from "../github/model/refs.ts";
import type { Repository } from "../github/model/repository.ts";
import * as reviews from "../github/model/reviews.ts";
import { saveRuleset } from "../github/model/rules.ts";
import type * as T from "../github/model/types.ts";
import { parseProtection, type ProtectionInput } from "../github/rest/rules.ts";
import type { Simulator, UserOptions } from "../github/simulator.ts";

type As = { as?: string };
type CommitOptions = As & {
  message?: string;
  from?: string;
  merge?: string;
  date?: string;
  signed?: boolean;
  repo?: Repository;
};
type CheckOptions = As &
  Pick<checks.CheckRunInput, "output"> & { workflow?: string; event?: string; path?: string; log?: string };
type RuleOptions = {
  checks?: (string | T.RequiredCheck)[];
  strict?: boolean;
  approvals?: number;
  codeOwners?: boolean;
  methods?: T.MergeMethod[];
  queue?: boolean;
  signatures?: boolean;
  linear?: boolean;
  adminBypass?: boolean;
  include?: string[];
  more?: T.Rule[];
};

/** The marker of an approval, worked out from the documented format and not by the product. */
export function approvalMarker(title: string, body: string): string {
  const normal = (text: string) => text.replace(/\r\n?/g, "\n").replace(/\n+$/, "");
  const scope = JSON.stringify({ body: normal(body), title: normal(title), version: 1 });
  return `<!-- swarm-approve {"version":1,"scope_sha256":"${createHash("sha256").update(scope).digest("hex")}"} -->`;
}

export class Stage {
  constructor(readonly sim: Simulator) {}

  get repo(): Repository {
    return this.sim.repo;
  }

  get history(): T.Change[] {
    return this.sim.hub.history;
  }

  /** Acts as `name`, and then lets listeners and GitHub's background work catch up. */
  private act<R>(name: string, action: (token: T.Token) => R): R {
    const result = action(this.sim.user(name));
    this.sim.hub.deliver();
    return result;
  }

  user(name: string, options: UserOptions = {}): string {
    return this.sim.addUser(name, options).secret;
  }

  token(name: string): string {
    return this.sim.user(name).secret;
  }

  advance(seconds: number): void {
    this.sim.advance(seconds);
  }

  on(type: string, listener: (change: T.Change) => void): void {
    this.sim.hub.events.on(type, listener);
  }

  get(number: number): T.Issue {
    return issues.findIssue(this.repo, number);
  }

  getPull(number: number): T.Pull {
    return findPull(this.repo, number);
  }

  issue({ as = "maintainer", ...input }: As & Partial<issues.IssueInput> = {}): number {
    const title = input.title ?? `Task ${this.repo.issues.length + 1}`;
    return this.act(as, (token) => issues.createIssue(this.repo, token, { ...input, title }).number);
  }

  approve(number: number, { as = "maintainer" }: As = {}): void {
    const { title, body } = this.get(number);
    this.comment(number, approvalMarker(title, body), { as });
    this.label(number, "status:ready");
  }

  ready(input: As & Partial<issues.IssueInput> = {}): number {
    const number = this.issue(input);
    this.approve(number);
    return number;
  }

  edit(number: number, { as = "maintainer", ...text }: As & { title?: string; body?: string }): void {
    this.act(as, (token) => issues.editIssue(this.get(number), token, text));
  }

  close(number: number, { as = "maintainer", reason }: As & { reason?: string } = {}): void {
    this.act(as, (token) => setState(this.get(number), token, "closed", reason));
  }

  reopen(number: number, { as = "maintainer" }: As = {}): void {
    this.act(as, (token) => setState(this.get(number), token, "open"));
  }

  label(number: number, ...names: string[]): void {
    this.act("maintainer", (token) => issues.addLabels(this.get(number), token, names));
  }

  unlabel(number: number, ...names: string[]): void {
    this.act("maintainer", (token) => issues.removeLabels(this.get(number), token, names));
  }

  labels(number: number): string[] {
    return this.get(number)
      .labels.map(({ name }) => name)
      .sort();
  }

  assign(number: number, ...logins: string[]): void {
    this.act("maintainer", (token) => issues.setAssignees(this.get(number), token, logins));
  }

  block(number: number, blocker: number): void {
    this.act("maintainer", (token) => issues.setBlocked(this.get(number), token, this.get(blocker), true));
  }

  comment(number: number, body: string, { as = "maintainer" }: As = {}): T.Comment {
    return this.act(as, (token) => issues.addComment(this.get(number), token, body));
  }

  editComment(comment: T.Comment, body: string, { as = "maintainer" }: As = {}): void {
    this.act(as, (token) => issues.editComment(comment, token, body));
  }

  comments(number: number): string[] {
    return this.get(number).comments.map(({ body }) => body);
  }

  react(number: number, content: string, { as = "reviewer" }: As = {}): void {
    this.act(as, (token) => issues.react(this.get(number), this.get(number), token, content));
  }

  /** The commit that a branch, a full ref name or an id stands for; a number is that pull request's head. */
  sha(target: string | number): string | undefined {
    return typeof target === "number" ? this.getPull(target).headOid : this.repo.resolve(target);
  }

  private existing(target: string | number): string {
    const sha = this.sha(target);
    if (!sha) throw new Error(`${target} names no commit`);
    return sha;
  }

  refs(prefix = "refs/"): Record<string, string> {
    return Object.fromEntries(this.repo.refs.list(prefix));
  }

  /** Forces a ref, whatever the rules say. A name without `refs/` is a branch, and `null` deletes. */
  setRef(name: string, target: string | null, { as = "agent", repo = this.repo }: As & { repo?: Repository } = {}) {
    const update = {
      name: name.startsWith("refs/") ? name : HEADS + name,
      after: target ? this.existing(target) : ZERO_OID,
    };
    this.act(as, (token) => applyRefs(repo, token, [update], "push"));
  }

  /** Commits on `from`, else the ref's tip, else the default branch, and forces the ref there. */
  commit(name: string, files: FileChanges = {}, options: CommitOptions = {}): string {
    const { as = "agent", repo = this.repo, from, merge, date, signed = false } = options;
    const parent = from ? this.existing(from) : (repo.resolve(name) ?? repo.tip());
    const parents = [parent, merge && this.existing(merge)].filter((oid) => typeof oid === "string");
    const own = parent ? repo.store.commit(parent).tree : EMPTY_TREE;
    const tree = repo.store.editTree((merge && repo.graph.mergeTree(parents[0], parents[1])) || own, files);
    const author = { ...repo.identity(this.sim.user(as).account), ...(date && { at: Date.parse(date) }) };
    const message = options.message ?? `Change ${this.sim.hub.nextId()}`;
    const oid = repo.store.writeCommit({ tree, parents, message, author, committer: author, signed });
    this.setRef(name, oid, { as, repo });
    return oid;
  }

  /** Writes an empty-tree commit and moves no ref. */
  emptyCommit(message: string, parents: string[] = []): string {
    const author = this.repo.identity(this.sim.user("agent").account);
    return this.repo.store.writeCommit({
      tree: EMPTY_TREE,
      parents,
      message,
      author,
      committer: author,
      signed: false,
    });
  }

  config(toml: string): string {
    return this.commit(this.repo.settings.default_branch, { ".github/swarm.toml": toml }, { as: "maintainer" });
  }

  file(target: string | number, path: string): string | undefined {
    return this.repo.store.textAt(this.existing(target), path);
  }

  message(target: string | number): string {
    return this.repo.store.commit(this.existing(target)).message;
  }

  /** Whether any ref under `prefix` leads to the commit. */
  reachable(sha: string, prefix = "refs/"): boolean {
    const { store, graph, refs } = this.repo;
    return store.typeOf(sha) === "commit" && refs.list(prefix).some(([, tip]) => graph.isAncestor(sha, tip));
  }

  fork(as = "outsider"): Repository {
    return this.repo.fork(this.sim.user(as).account);
  }

  pull(
    head: string,
    options: As & { title?: string; body?: string; base?: string; draft?: boolean; repo?: Repository } = {},
  ) {
    const {
      as = "agent",
      title = `Work on ${head}`,
      base = this.repo.settings.default_branch,
      repo,
      ...rest
    } = options;
    return this.act(as, (token) => createPull(this.repo, token, { ...rest, title, base, head, headRepo: repo }).number);
  }

  draft(number: number, draft = true): void {
    this.act("maintainer", (token) => setDraft(this.getPull(number), token, draft));
  }

  /** Lets GitHub finish working out mergeability, so that the next read knows it. */
  settle(number: number): void {
    mergeable(this.getPull(number));
  }

  merge(number: number, { as = "maintainer", method = "squash" }: As & { method?: T.MergeMethod } = {}): string {
    return this.act(as, (token) => mergePull(this.getPull(number), token, { method }));
  }

  /** `event` is APPROVE, REQUEST_CHANGES, COMMENT or PENDING. */
  review(
    number: number,
    event: string,
    options: As & { body?: string; sha?: string; comments?: reviews.InlineInput[] } = {},
  ) {
    const { as = "reviewer", sha, comments } = options;
    const { body = event === "APPROVE" || comments ? "" : "Please look at this again." } = options;
    const input = { event: event === "PENDING" ? undefined : event, body, commit_id: sha, comments };
    return this.act(as, (token) => reviews.createReview(this.getPull(number), token, input));
  }

  /** Replies to the first inline comment of a review. */
  reply(review: T.Review, body: string, { as = "agent" }: As = {}): T.ReviewComment {
    return this.act(as, (token) => reviews.reply(found(reviews.commentsOf(review)[0]), token, body));
  }

  dismiss(review: T.Review, { as = "maintainer" }: As = {}): void {
    this.act(as, (token) => reviews.dismissReview(review, token, "Dismissed."));
  }

  status(target: string | number, context: string, state: string, options: As & { description?: string } = {}) {
    const { as = "actions", description } = options;
    return this.act(as, (token) =>
      checks.createStatus(this.repo, token, this.existing(target), { context, state, description }),
    );
  }

  statusOf(target: string | number, context: string): T.Status | undefined {
    return checks.latestStatuses(this.repo, this.existing(target)).find((status) => status.context === context);
  }

  /** `state` is a conclusion, or queued or in_progress. As `actions`, the run is a job of a new workflow run. */
  check(target: string | number, name: string, state = "success", options: CheckOptions = {}): T.CheckRun {
    const { as = "actions", workflow = "CI", event, path, output, log = "" } = options;
    const sha = this.existing(target);
    const branch = typeof target === "number" ? this.getPull(target).head : undefined;
    const suite =
      as === "actions" ? checks.startWorkflowRun(this.repo, sha, { name: workflow, event, path, branch }) : undefined;
    const progress = ["queued", "in_progress"].includes(state) ? { status: state } : { conclusion: state };
    return this.act(as, (token) =>
      Object.assign(checks.createCheckRun(this.repo, token, sha, { name, output, ...progress }, suite), { log }),
    );
  }

  finishCheck(run: T.CheckRun, conclusion: string): void {
    this.act(run.suite.app.login, (token) => checks.updateCheckRun(this.repo, token, run, { conclusion }));
  }

  /** Adds an active ruleset, on the default branch unless `include` says otherwise. */
  rules(options: RuleOptions): T.Ruleset {
    const { approvals, codeOwners, methods, include = ["~DEFAULT_BRANCH"] } = options;
    const rules = [...(options.more ?? [])];
    if (options.checks) {
      const parameters = {
        required_status_checks: options.checks.map((check) => (typeof check === "string" ? { context: check } : check)),
        strict_required_status_checks_policy: options.strict ?? false,
      };
      rules.push({ type: "required_status_checks", parameters });
    }
    if (approvals !== undefined || codeOwners || methods) {
      const parameters = {
        required_approving_review_count: approvals ?? 0,
        require_code_owner_review: codeOwners ?? false,
        ...(methods && { allowed_merge_methods: methods }),
      };
      rules.push({ type: "pull_request", parameters });
    }
    if (options.queue) rules.push({ type: "merge_queue", parameters: { merge_method: "SQUASH" } });
    if (options.signatures) rules.push({ type: "required_signatures" });
    if (options.linear) rules.push({ type: "required_linear_history" });
    const ruleset = {
      name: `Rules ${this.repo.rulesets.length + 1}`,
      enforcement: "active",
      conditions: { ref_name: { include, exclude: [] } },
      bypass_actors: options.adminBypass ? [{ actor_id: 5, actor_type: "RepositoryRole", bypass_mode: "always" }] : [],
      rules,
    };
    return this.act("maintainer", (token) => saveRuleset(this.repo, token, ruleset));
  }

  /** Classic branch protection, from the body that its REST endpoint takes. */
  protect(input: ProtectionInput, branch = this.repo.settings.default_branch): void {
    this.repo.protections.set(branch, parseProtection(input));
  }
}
