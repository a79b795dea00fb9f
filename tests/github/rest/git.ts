/** The git database: refs, commits, trees and blobs, and the activity feed. */
import { EMPTY_TREE, ZERO_OID, entryType, type Commit, type FileChanges, type Identity } from "../git/objects.ts";
import { HEADS } from "../git/ref-table.ts";
import { requireWrite } from "../model/access.ts";
import { ApiError, found, required } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import { createRef, updateRefs } from "../model/refs.ts";
import type { Repository } from "../model/repository.ts";
import { created, linkHeader, noContent, ok, page, pageSize, type Call, type Reply, type Routes } from "./call.ts";
import { userJson } from "./repository.ts";

const MAX_TREE_ENTRIES = 100_000;
const PERIOD_DAYS: Record<string, number> = { day: 1, week: 7, month: 30, quarter: 90, year: 365 };

type Person = { name: string; email: string; date?: string };
type CommitInput = { message?: string; tree?: string; parents?: string[]; author?: Person; committer?: Person };
type TreeInput = { base_tree?: string; tree?: { path: string; mode: string; sha?: string | null; content?: string }[] };

export function requireNotEmpty(repo: Repository): void {
  if (repo.isEmpty) throw new ApiError(409, "Git Repository is empty.");
}

function requireWritable({ repo, token }: Call): void {
  requireWrite(repo, token, "contents");
  requireNotEmpty(repo);
}

function refJson(repo: Repository, ref: string) {
  const sha = found(repo.refs.get(ref));
  const type = repo.store.typeOf(sha);
  return {
    ref,
    node_id: `Ref:${repo.nodeId}:${ref}`,
    url: `${repo.apiUrl}/git/${ref}`,
    object: { sha, type, url: `${repo.apiUrl}/git/${type}s/${sha}` },
  };
}

export function gitCommitJson(repo: Repository, { oid, tree, parents, author, committer, message, signed }: Commit) {
  const person = ({ name, email, at }: Identity) => ({ name, email, date: iso(at) });
  const link = (kind: string, sha: string) => ({ sha, url: `${repo.apiUrl}/git/${kind}/${sha}` });
  return {
    ...link("commits", oid),
    node_id: `Object:${repo.nodeId}:${oid}`,
    html_url: `${repo.htmlUrl}/commit/${oid}`,
    message,
    author: person(author),
    committer: person(committer),
    tree: link("trees", tree),
    parents: parents.map((parent) => link("commits", parent)),
    verification: { verified: signed, reason: signed ? "valid" : "unsigned" },
  };
}

function treeJson(repo: Repository, sha: string, recursive: boolean) {
  const entries = recursive ? repo.store.walk(sha) : repo.store.tree(sha);
  const tree = entries.slice(0, MAX_TREE_ENTRIES).map((entry) => ({
    path: entry.name,
    mode: entry.mode.padStart(6, "0"),
    type: entryType(entry),
    sha: entry.oid,
    size: entryType(entry) === "blob" ? repo.store.data(entry.oid).length : undefined,
  }));
  return { sha, url: `${repo.apiUrl}/git/trees/${sha}`, tree, truncated: entries.length > MAX_TREE_ENTRIES };
}

export const wantsRaw = ({ accept }: Call): boolean => /vnd\.github(\.v3)?\.raw/.test(accept);
export const base64Lines = (data: Buffer): string => data.toString("base64").replace(/.{1,60}/g, "$&\n");

function existingRef(call: Call): string {
  const name = `refs/${call.params.ref}`;
  requireWritable(call);
  if (!call.repo.refs.get(name)) throw new ApiError(422, "Reference does not exist");
  return name;
}

function createCommit(call: Call<CommitInput>): Reply {
  const { hub, repo, token, body } = call;
  requireWritable(call);
  const { parents = [] } = body;
  const tree = required(body.tree, "tree");
  if (repo.store.typeOf(tree) !== "tree") throw new ApiError(422, "Tree SHA does not exist");
  if (parents.some((parent) => repo.store.typeOf(parent) !== "commit")) {
    throw new ApiError(422, "Parent SHA does not exist or is not a commit object");
  }
  const identity = (person?: Person) =>
    person ? { ...person, at: person.date ? Date.parse(person.date) : hub.now() } : repo.identity(token.account);
  const oid = repo.store.writeCommit({
    tree,
    parents,
    message: required(body.message, "message"),
    author: identity(body.author),
    committer: identity(body.committer ?? body.author),
    // GitHub signs for an App, unless the request names an author or a committer.
    signed: token.account.kind === "Bot" && !body.author && !body.committer,
  });
  return created(gitCommitJson(repo, repo.store.commit(oid)));
}

function createTree(call: Call<TreeInput>): Reply {
  const { repo, body } = call;
  const { store } = repo;
  requireWritable(call);
  if (!body.tree?.length) throw new ApiError(422, "Invalid tree info");
  if (body.base_tree && !store.read(body.base_tree)) throw new ApiError(422, "base_tree is not a valid tree oid");
  const changes: FileChanges = {};
  for (const { path, mode, sha, content } of body.tree) {
    const oid = content === undefined ? sha : store.write("blob", Buffer.from(content));
    if (oid && mode !== "160000" && !store.read(oid)) throw new ApiError(422, `tree.sha ${oid} is not a valid blob`);
    changes[path] = oid ? { mode, oid } : null;
  }
  const base = found(store.entryAt(body.base_tree ?? EMPTY_TREE, "")).oid;
  return created(treeJson(repo, store.editTree(base, changes), false));
}

/** Branches only, newest first, some seconds late, and paged by cursor: `page` is ignored. */
function listActivity(call: Call): Reply {
  const { hub, repo, query } = call;
  const newest = hub.now() - hub.switches.activityLagS * 1000;
  const oldest = hub.now() - (PERIOD_DAYS[query.time_period ?? ""] ?? Infinity) * 86_400_000;
  const entries = repo.activity.filter(
    ({ ref, at, type, actor }) =>
      (!query.ref || ref === query.ref || ref === HEADS + query.ref) &&
      at <= newest &&
      at >= oldest &&
      type === (query.activity_type ?? type) &&
      actor.login === (query.actor ?? actor.login),
  );
  if (query.direction !== "asc") entries.reverse();
  const indexOf = (cursor: string) => {
    const index = entries.findIndex(({ nodeId }) => nodeId === cursor);
    if (index < 0) throw new ApiError(422, "Invalid cursor");
    return index;
  };
  const size = pageSize(call);
  const start = query.after ? indexOf(query.after) + 1 : query.before ? Math.max(indexOf(query.before) - size, 0) : 0;
  const shown = entries.slice(start, query.before ? indexOf(query.before) : start + size);
  const headers = linkHeader(call, {
    next: shown.length > 0 && start + shown.length < entries.length && { after: shown[shown.length - 1].nodeId },
    prev: shown.length > 0 && start > 0 && { before: shown[0].nodeId },
  });
  const body = shown.map(({ id, nodeId, ref, before, after, at, type, actor }) => ({
    id,
    node_id: nodeId,
    ref,
    before,
    after,
    timestamp: iso(at),
    activity_type: type,
    actor: userJson(hub, actor),
  }));
  return { status: 200, body, headers };
}

export const gitRoutes: Routes = {
  scopes: ["contents"],
  handlers: {
    "GET /activity": listActivity,
    "GET /git/ref/{ref*}"({ repo, params }) {
      requireNotEmpty(repo);
      return ok(refJson(repo, `refs/${params.ref}`));
    },
    "GET /git/matching-refs/{ref*}"(call) {
      const { hub, repo, params } = call;
      requireNotEmpty(repo);
      const refs = repo.refs.list(`refs/${params.ref}`);
      const shape = ([name]: [string, string]) => refJson(repo, name);
      return hub.switches.unpagedMatchingRefs ? ok(refs.map(shape)) : page(call, refs, shape);
    },
    "POST /git/refs"({ repo, token, body }: Call<{ ref?: string; sha?: string }>) {
      requireWrite(repo, token, "contents");
      const name = required(body.ref, "ref");
      createRef(repo, token, name, required(body.sha, "sha"), "rest");
      const json = refJson(repo, name);
      return { ...created(json), headers: { location: encodeURI(json.url) } };
    },
    "PATCH /git/refs/{ref*}"(call: Call<{ sha?: string; force?: boolean }>) {
      const { repo, token, body } = call;
      const name = existingRef(call);
      // Outside branches GitHub makes no fast-forward check at all.
      const force = body.force || !name.startsWith(HEADS);
      updateRefs(repo, token, [{ name, after: required(body.sha, "sha"), force }], "rest");
      return ok(refJson(repo, name));
    },
    "DELETE /git/refs/{ref*}"(call) {
      updateRefs(call.repo, call.token, [{ name: existingRef(call), after: ZERO_OID }], "rest");
      return noContent;
    },
    "POST /git/commits": createCommit,
    "GET /git/commits/{commit_sha}"({ repo, params }) {
      requireNotEmpty(repo);
      if (repo.store.typeOf(params.commit_sha) !== "commit") found(undefined);
      return ok(gitCommitJson(repo, repo.store.commit(params.commit_sha)));
    },
    "POST /git/trees": createTree,
    "GET /git/trees/{tree_sha*}"({ repo, params, query }) {
      requireNotEmpty(repo);
      const [name, path = ""] = params.tree_sha.split(":");
      const { oid } = found(repo.store.entryAt(found(repo.resolve(name)), path));
      if (repo.store.typeOf(oid) !== "tree")
        throw new ApiError(422, "Invalid object requested. SHA must identify a commit or a tree.");
      return ok(treeJson(repo, oid, query.recursive !== undefined));
    },
    "POST /git/blobs"(call: Call<{ content?: string; encoding?: string }>) {
      const { repo, body } = call;
      requireWritable(call);
      const data = Buffer.from(required(body.content, "content"), body.encoding === "base64" ? "base64" : "utf8");
      const sha = repo.store.write("blob", data);
      return created({ sha, url: `${repo.apiUrl}/git/blobs/${sha}` });
    },
    "GET /git/blobs/{file_sha}"(call) {
      const sha = call.params.file_sha;
      if (call.repo.store.typeOf(sha) !== "blob") found(undefined);
      const data = call.repo.store.data(sha);
      return ok(wantsRaw(call) ? data : { sha, size: data.length, encoding: "base64", content: base64Lines(data) });
    },
  },
};
