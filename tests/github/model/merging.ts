/** Mergeability, the three merge methods, auto-merge and a merge queue that tests one entry at a time. */
import { ZERO_OID } from "../git/objects.ts";
import { HEADS } from "../git/ref-table.ts";
import { requireWrite } from "./access.ts";
import { latestChecks, unmetChecks, worstOutcome } from "./checks.ts";
import { ApiError } from "./errors.ts";
import { addEvent, markState, touch } from "./issues.ts";
import { issuesClosedBy, pullCommits } from "./pulls.ts";
import { applyRefs, updateRefs, type Via } from "./refs.ts";
import type { Repository } from "./repository.ts";
import { reviewDecision } from "./reviews.ts";
import { findRule, requiredChecks, rulesFor, updateViolation } from "./rules.ts";
import type { MergeMethod, MergeRequest, Pull, QueueEntry, Rule, Token } from "./types.ts";

const METHOD_SETTINGS = {
  merge: "allow_merge_commit",
  squash: "allow_squash_merge",
  rebase: "allow_rebase_merge",
} as const;

const baseTip = (pull: Pull) => pull.repo.tip(pull.base) ?? pull.baseOid;
const conflicts = (pull: Pull) => pull.repo.graph.mergeTree(baseTip(pull), pull.headOid) === null;
export const queueRule = (repo: Repository, branch: string) => findRule(rulesFor(repo, branch), "merge_queue");
export const queueEntry = (pull: Pull) => pull.repo.queue.find((entry) => entry.pull === pull);

/** The first request to ask after the head or the base has moved only starts the computation. */
export function mergeable(pull: Pull): "MERGEABLE" | "CONFLICTING" | "UNKNOWN" {
  const { request, switches } = pull.repo.hub;
  if (pull.state !== "open") return "UNKNOWN";
  const key = `${baseTip(pull)} ${pull.headOid}`;
  if (pull.mergeCheck?.key !== key) pull.mergeCheck = { key, request };
  if (switches.unknownMergeability && pull.mergeCheck.request === request) return "UNKNOWN";
  return conflicts(pull) ? "CONFLICTING" : "MERGEABLE";
}

function isBehind(pull: Pull, rules: Rule[]): boolean {
  const strict = rules.some(({ parameters }) => parameters?.strict_required_status_checks_policy);
  return strict && !findRule(rules, "merge_queue") && !pull.repo.graph.isAncestor(baseTip(pull), pull.headOid);
}

/** The first of `rules` that stands in the way of merging, in GitHub's words. */
function blocker(pull: Pull, rules: Rule[]): string | undefined {
  const [unmet] = unmetChecks(pull.repo, pull.headOid, requiredChecks(rules));
  if (unmet) return `Required status check "${unmet.context}" is ${unmet.state}.`;
  const decision = reviewDecision(pull, rules);
  if (decision === "CHANGES_REQUESTED") return "Changes were requested by a reviewer with write access.";
  if (decision === "REVIEW_REQUIRED") return "An approving review is required by reviewers with write access.";
  const unresolved = pull.reviewComments.some((c) => !c.replyTo && !c.resolvedBy && c.review.state !== "PENDING");
  if (unresolved && rules.some(({ parameters }) => parameters?.required_review_thread_resolution)) {
    return "A conversation must be resolved before this pull request can be merged.";
  }
  if (findRule(rules, "required_signatures") && pullCommits(pull).some(({ signed }) => !signed)) {
    return "Commits must have verified signatures.";
  }
  if (findRule(rules, "update")) return "Cannot update this protected ref.";
  return isBehind(pull, rules) ? "Head branch is not up to date with the base branch." : undefined;
}

function trueState(pull: Pull): string {
  const rules = rulesFor(pull.repo, pull.base);
  if (conflicts(pull)) return "DIRTY";
  if (pull.draft) return "DRAFT";
  if (isBehind(pull, rules)) return "BEHIND";
  if (blocker(pull, rules)) return "BLOCKED";
  return worstOutcome(latestChecks(pull.repo, pull.headOid)) === "success" ? "CLEAN" : "UNSTABLE";
}

/** The same for every viewer: an admin who could bypass the rules still reads BLOCKED. */
export function mergeState(pull: Pull): string {
  return mergeable(pull) === "UNKNOWN" ? "UNKNOWN" : trueState(pull);
}

function requireMethod(repo: Repository, rules: Rule[], method: MergeMethod): void {
  const ruledOut = rules.some(
    ({ type, parameters }) =>
      (type === "required_linear_history" && method === "merge") ||
      parameters?.allowed_merge_methods?.includes(method) === false,
  );
  if (ruledOut || !repo.settings[METHOD_SETTINGS[method]]) {
    const name = { merge: "Merge commits", squash: "Squash merges", rebase: "Rebase merges" }[method];
    throw new ApiError(405, `${name} are not allowed on this repository.`);
  }
}

function requireReady(pull: Pull, token: Token, expectedHead?: string): void {
  requireWrite(pull.repo, token, "contents");
  if (pull.state !== "open") throw new ApiError(405, "Pull Request is not mergeable");
  if (expectedHead && expectedHead !== pull.headOid) {
    throw new ApiError(409, "Head branch was modified. Review and try the merge again.");
  }
  if (pull.draft) throw new ApiError(405, "Pull Request is still a draft");
}

/** Replays the pull request's own commits on `onto`. Null if one conflicts. */
function rebase(pull: Pull, token: Token, onto: string): string | null {
  const { repo } = pull;
  let tip = onto;
  for (const commit of repo.graph.range(onto, pull.headOid).filter(({ parents }) => parents.length === 1)) {
    const tree = repo.graph.mergeTree(tip, commit.oid, commit.parents[0]);
    if (!tree) return null;
    const committer = repo.identity(token.account);
    tip = repo.store.writeCommit({ ...commit, tree, parents: [tip], committer, signed: false });
  }
  return tip;
}

/** What the base would become. Null if that conflicts. */
function buildMerge(pull: Pull, token: Token, { method, title, message }: MergeRequest): string | null {
  const { repo, number } = pull;
  const base = baseTip(pull);
  if (method === "rebase") return rebase(pull, token, base);
  const tree = repo.graph.mergeTree(base, pull.headOid);
  if (!tree) return null;
  if (method === "merge") {
    const subject = title ?? `Merge pull request #${number} from ${pull.headRepo.owner}/${pull.head}`;
    return repo.commitFor(token.account, tree, [base, pull.headOid], `${subject}\n\n${message ?? pull.title}`);
  }
  const body =
    message ??
    pullCommits(pull)
      .map((commit) => `* ${commit.message}`)
      .join("\n\n");
  return repo.commitFor(pull.author, tree, [base], `${title ?? `${pull.title} (#${number})`}\n\n${body}`);
}

function land(pull: Pull, token: Token, oid: string, method: MergeMethod, via: Via): void {
  const { repo, head, headOid } = pull;
  const { account } = token;
  const messages = repo.graph.range(baseTip(pull), oid).map(({ message }) => message);
  pull.baseOid = baseTip(pull);
  pull.merge = { oid, at: repo.hub.now(), by: account };
  pull.autoMerge = undefined;
  repo.armed.delete(pull);
  addEvent(pull, "MergedEvent", account, { commit: oid, fields: { mergeRefName: pull.base } });
  touch(pull, account, "merged", { head, sha: headOid, base: pull.base, commit: oid, method });
  markState(pull, account, "closed");
  applyRefs(repo, token, [{ name: HEADS + pull.base, after: oid }], via);
  withdraw(pull, token);
  if (pull.base === repo.settings.default_branch) {
    for (const issue of issuesClosedBy(repo, [pull.body, ...messages].join("\n.\n")))
      markState(issue, account, "closed");
  }
  const deletable = pull.headRepo === repo && !updateViolation(repo, token, head, headOid, ZERO_OID);
  if (repo.settings.delete_branch_on_merge && deletable) {
    applyRefs(repo, token, [{ name: HEADS + head, after: ZERO_OID }], "system");
  }
}

export function mergePull(pull: Pull, token: Token, request: MergeRequest, expectedHead?: string): string {
  const { repo } = pull;
  requireReady(pull, token, expectedHead);
  const rules = rulesFor(repo, pull.base, { token, viaPull: true });
  requireMethod(repo, rules, request.method);
  if (conflicts(pull)) throw new ApiError(405, "Pull Request is not mergeable");
  const why = findRule(rules, "merge_queue") ? "Changes must be made through the merge queue" : blocker(pull, rules);
  if (why) throw new ApiError(405, `Repository rule violations found\n\n${why}\n\n`);
  const oid = buildMerge(pull, token, request);
  if (!oid) throw new ApiError(405, "This branch can't be rebased");
  land(pull, token, oid, request.method, "pr_merge");
  return oid;
}

/** The expected head is checked once, here. Whatever head is there when the rules are met gets merged. */
export function armAutoMerge(pull: Pull, token: Token, request: MergeRequest, expectedHead?: string): void {
  const { repo } = pull;
  const refuse = (why: string) => new ApiError(422, `Pull request ${why}`);
  requireReady(pull, token, expectedHead);
  const rules = rulesFor(repo, pull.base);
  if (!findRule(rules, "merge_queue")) {
    const state = trueState(pull);
    if (!repo.settings.allow_auto_merge) throw refuse("Auto merge is not allowed for this repository");
    if (state === "CLEAN" || state === "UNSTABLE") throw refuse(`Pull request is in ${state.toLowerCase()} status`);
    if (rules.length === 0) throw refuse("Protected branch rules not configured for this branch");
    requireMethod(repo, rules, request.method);
  }
  pull.autoMerge = { ...request, token, at: repo.hub.now() };
  repo.armed.add(pull);
  addEvent(pull, "AutoMergeEnabledEvent", token.account);
  touch(pull, token.account, "auto_merge", { armed: true, method: request.method });
}

export function disarmAutoMerge(pull: Pull, token: Token): void {
  if (!pull.repo.armed.delete(pull)) return;
  pull.autoMerge = undefined;
  addEvent(pull, "AutoMergeDisabledEvent", token.account);
  touch(pull, token.account, "auto_merge", { armed: false });
}

export function enqueue(pull: Pull, token: Token, expectedHead?: string): QueueEntry {
  const { repo } = pull;
  requireReady(pull, token, expectedHead);
  if (!queueRule(repo, pull.base)) throw new ApiError(422, `No merge queue found for branch '${pull.base}'`);
  if (queueEntry(pull)) throw new ApiError(422, "Pull request is already in the queue");
  const why = conflicts(pull) ? "has merge conflicts" : blocker(pull, rulesFor(repo, pull.base));
  if (why) throw new ApiError(422, `Pull request ${why}`);
  const entry = repo.hub.create<QueueEntry>("MergeQueueEntry", { pull, token, at: repo.hub.now() });
  repo.queue.push(entry);
  repo.armed.delete(pull);
  pull.autoMerge = undefined;
  addEvent(pull, "AddedToMergeQueueEvent", token.account);
  touch(pull, token.account, "enqueued", { sha: pull.headOid });
  return entry;
}

function dropGroup(entry: QueueEntry): void {
  if (entry.group) applyRefs(entry.pull.repo, entry.token, [{ name: entry.group.ref, after: ZERO_OID }], "system");
  entry.group = undefined;
}

export function dequeue(entry: QueueEntry, token: Token, reason: string): void {
  const { pull } = entry;
  pull.repo.queue.splice(pull.repo.queue.indexOf(entry), 1);
  dropGroup(entry);
  addEvent(pull, "RemovedFromMergeQueueEvent", token.account, { before: pull.headOid, fields: { reason } });
  touch(pull, token.account, "dequeued", { reason });
}

/** Takes a pull request out of the queue, and disarms it. */
export function withdraw(pull: Pull, token: Token, { keepArmed = false } = {}): void {
  const entry = queueEntry(pull);
  if (entry) dequeue(entry, token, pull.merge ? "merged" : "manual");
  if (!keepArmed) disarmAutoMerge(pull, token);
}

function advanceQueue(entry: QueueEntry): void {
  const { pull, token } = entry;
  const { repo } = pull;
  const method = (queueRule(repo, pull.base)?.parameters?.merge_method ?? "merge").toLowerCase() as MergeMethod;
  const base = baseTip(pull);
  if (entry.group?.base !== base) {
    dropGroup(entry);
    const oid = buildMerge(pull, token, { method });
    if (!oid) return dequeue(entry, token, "merge_conflict");
    entry.group = { ref: `${HEADS}gh-readonly-queue/${pull.base}/pr-${pull.number}-${base}`, base, oid };
    applyRefs(repo, token, [{ name: entry.group.ref, after: oid }], "system");
    return repo.hub.record("merge_group", repo, token.account, { number: pull.number, ...entry.group, sha: oid });
  }
  const unmet = unmetChecks(repo, entry.group.oid, requiredChecks(rulesFor(repo, pull.base)));
  if (unmet.length === 0) land(pull, token, entry.group.oid, method, "merge_queue_merge");
  else if (unmet.some(({ state }) => state === "failing")) dequeue(entry, token, "failed_checks");
}

/** GitHub's background work: fires auto-merges whose rules are met, and moves the queue on. */
export function runBackgroundMerges(repo: Repository): void {
  for (const pull of repo.armed) {
    const rules = rulesFor(repo, pull.base);
    if (!pull.autoMerge || blocker(pull, rules) || conflicts(pull)) continue;
    const { token } = pull.autoMerge;
    try {
      if (findRule(rules, "merge_queue")) enqueue(pull, token);
      else mergePull(pull, token, pull.autoMerge);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      disarmAutoMerge(pull, token);
    }
  }
  if (repo.queue.length > 0) advanceQueue(repo.queue[0]);
}

export function updateBranch(pull: Pull, token: Token, method: MergeMethod, expectedHead?: string): void {
  const { repo, headOid } = pull;
  const base = baseTip(pull);
  requireWrite(pull.headRepo, token, "contents");
  if (pull.state !== "open") throw new ApiError(422, "Pull request is closed");
  if (expectedHead && expectedHead !== headOid) {
    throw new ApiError(422, "expected head sha didn't match current head ref.");
  }
  if (repo.graph.isAncestor(base, headOid)) throw new ApiError(422, "There are no new commits on the base branch.");
  const tree = repo.graph.mergeTree(base, headOid);
  const message = `Merge branch '${pull.base}' into ${pull.head}`;
  const after =
    method === "rebase"
      ? rebase(pull, token, base)
      : tree && repo.commitFor(token.account, tree, [headOid, base], message);
  if (!after) throw new ApiError(422, "merge conflict between base and head");
  updateRefs(pull.headRepo, token, [{ name: HEADS + pull.head, after, force: true }], "system");
  // Seen on GitHub: after this kind of update even a review's own commit moves.
  if (repo.hub.switches.movingCommitId) {
    for (const review of pull.reviews) if (review.commit === headOid) review.commit = after;
  }
}
