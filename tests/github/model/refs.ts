/** The one way that refs move: an all-or-nothing transaction, shared by REST, GraphQL, pushes and merges. */
import { EMPTY_TREE, ZERO_OID, type FileChanges } from "../git/objects.ts";
import { HEADS, isValidRefName } from "../git/ref-table.ts";
import { canWrite, notAccessible, requireWrite } from "./access.ts";
import { WORKFLOWS_FOLDER } from "./checks.ts";
import { ApiError } from "./errors.ts";
import { followBranch } from "./pulls.ts";
import type { Repository } from "./repository.ts";
import { updateViolation } from "./rules.ts";
import type { Activity, Token } from "./types.ts";

/** `before` is the expected old value, if any. The zero id means absent. */
export type RefUpdate = { name: string; after: string; before?: string; force?: boolean };
export type Via = "rest" | "graphql" | "push" | "pr_merge" | "merge_queue_merge" | "system";
type Reason = "name" | "hidden" | "object" | "mismatch" | "clash" | "not-fast-forward" | "rule" | "workflow";

export class RefRefusal extends ApiError {
  constructor(
    readonly ref: string,
    readonly reason: Reason,
    message: string,
    status = 422,
  ) {
    super(status, message);
  }
}

/** A workflow file that `to` would bring, and that neither `from` nor an exempting branch already holds. */
function newWorkflowFile(repo: Repository, from: string, to: string): string | undefined {
  const { store } = repo;
  const folder = store.entryAt(to, WORKFLOWS_FOLDER);
  if (!folder || store.typeOf(folder.oid) !== "tree") return undefined;
  const holds = (tip: string | undefined, name: string, oid: string) =>
    tip && tip !== ZERO_OID && store.entryAt(tip, name)?.oid === oid;
  const branches = () => (repo.hub.switches.workflowExemption ? repo.refs.list(HEADS) : []);
  return store
    .walk(folder.oid, `${WORKFLOWS_FOLDER}/`)
    .find(
      ({ name, oid }) =>
        !holds(from, name, oid) &&
        !holds(repo.tip(), name, oid) &&
        !branches().some(([, tip]) => holds(tip, name, oid)),
    )?.name;
}

function check(repo: Repository, token: Token, { name, after, before, force }: RefUpdate, via: Via): void {
  const refuse = (reason: Reason, message: string, status?: number) => new RefRefusal(name, reason, message, status);
  const { switches } = repo.hub;
  const current = repo.refs.get(name) ?? ZERO_OID;
  const branch = name.startsWith(HEADS) ? name.slice(HEADS.length) : undefined;
  const type = repo.store.typeOf(after);
  if (!isValidRefName(name)) throw refuse("name", `${name} is not a valid ref name.`);
  if (name.startsWith("refs/pull/")) throw refuse("hidden", "deny updating a hidden ref");
  if (after !== ZERO_OID && !type) throw refuse("object", "Object does not exist");
  if (type && type !== "commit" && (branch || via === "graphql")) throw refuse("object", "Reference update failed");
  if (before !== undefined && before !== current && !switches.ignoreExpectedOld) {
    throw refuse("mismatch", `cannot lock ref '${name}': is at ${current} but expected ${before}`);
  }
  if (after === current) return;
  if (current === ZERO_OID && repo.refs.clashes(name)) throw refuse("clash", "Reference update failed");
  if (after === ZERO_OID && branch === repo.settings.default_branch) {
    throw refuse("rule", "Cannot delete the default branch");
  }
  const movesCommit = type === "commit" && repo.store.typeOf(current) === "commit";
  if (movesCommit && !force && !switches.ignoreExpectedOld && !repo.graph.isAncestor(current, after)) {
    throw refuse("not-fast-forward", "Update is not a fast forward");
  }
  const violation = branch && updateViolation(repo, token, branch, current, after);
  if (violation) throw refuse("rule", `Repository rule violations found\n\n${violation}\n\n`);
  if (type === "commit" && switches.workflowRefusal && !canWrite(repo, token, "workflows")) {
    const file = newWorkflowFile(repo, current, after);
    const wording = `refusing to allow a GitHub App to create or update workflow \`${file}\` without \`workflows\` permission`;
    if (file) throw refuse("workflow", via === "push" ? wording : notAccessible(token).message, 403);
  }
}

/** Checks every update and then makes them all, or throws and makes none. */
export function updateRefs(repo: Repository, token: Token, updates: RefUpdate[], via: Via): void {
  requireWrite(repo, token, "contents");
  const names = updates.map(({ name }) => name);
  for (const [index, update] of updates.entries()) {
    if (names.indexOf(update.name) !== index) {
      throw new RefRefusal(update.name, "name", `multiple updates for ref '${update.name}' not allowed`);
    }
    check(repo, token, update, via);
  }
  applyRefs(repo, token, updates, via);
}

function activityType(repo: Repository, before: string, after: string, via: Via): string {
  if (before === ZERO_OID) return "branch_creation";
  if (after === ZERO_OID) return "branch_deletion";
  if (via === "pr_merge" || via === "merge_queue_merge") return via;
  return repo.graph.isAncestor(before, after) ? "push" : "force_push";
}

/** Makes updates that need no check, with all their effects: history, the activity feed and pull requests. */
export function applyRefs(repo: Repository, token: Token, updates: RefUpdate[], via: Via): void {
  const { hub } = repo;
  const moves = updates
    .map(({ name, after }) => ({ ref: name, before: repo.refs.get(name) ?? ZERO_OID, after }))
    .filter(({ before, after }) => before !== after);
  if (moves.length === 0) return;
  const transaction = hub.nextId();
  repo.replaced = moves.map(({ ref, before }) => [ref, before]);
  for (const move of moves) {
    repo.refs.set(move.ref, move.after);
    hub.record("ref", repo, token.account, { ...move, transaction, via });
  }
  for (const move of moves.filter(({ ref }) => ref.startsWith(HEADS))) {
    const type = activityType(repo, move.before, move.after, via);
    repo.activity.push(hub.create<Activity>("Activity", { ...move, type, actor: token.account, at: hub.now() }));
    followBranch(repo, token, move.ref.slice(HEADS.length), move.after);
  }
}

export function createRef(repo: Repository, token: Token, name: string, oid: string, via: Via): void {
  requireWrite(repo, token, "contents");
  if (repo.isEmpty) throw new ApiError(409, "Git Repository is empty.");
  if (repo.refs.get(name)) {
    const graphqlMessage = `A ref named "${name}" already exists in the repository.`;
    throw new ApiError(422, "Reference already exists", { graphqlMessage });
  }
  if (oid === ZERO_OID) throw new ApiError(422, "Object does not exist");
  updateRefs(repo, token, [{ name, after: oid }], via);
}

/** Commits `changes` on top of a branch, as the contents API does. */
export function commitFiles(repo: Repository, token: Token, branch: string, changes: FileChanges, message: string) {
  const parent = repo.tip(branch);
  const tree = repo.store.editTree(parent ? repo.store.commit(parent).tree : EMPTY_TREE, changes);
  const oid = repo.commitFor(token.account, tree, parent ? [parent] : [], message);
  updateRefs(repo, token, [{ name: HEADS + branch, after: oid }], "rest");
  return oid;
}

/** Runs `read` against the refs as they were before the latest transaction. */
export function withStaleRefs<T>(repo: Repository, read: () => T): T {
  const { replaced } = repo;
  const fresh = replaced.map(([name]) => [name, repo.refs.get(name) ?? ZERO_OID]);
  for (const [name, oid] of replaced) repo.refs.set(name, oid);
  try {
    return read();
  } finally {
    for (const [name, oid] of fresh) repo.refs.set(name, oid);
  }
}
