/** Refs, commits, trees and blobs. */
import { entryType, isBinary, type Commit, type Identity, type TreeEntry } from "../git/objects.ts";
import { HEADS } from "../git/ref-table.ts";
import { NotSimulated, found } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import { pullsFrom, pullsWithCommit } from "../model/pulls.ts";
import type { Repository } from "../model/repository.ts";
import { commitCheckFields } from "./checks.ts";
import { issuesConnection, type IssueFilter } from "./issues.ts";
import { repositoryView } from "./query.ts";
import { refRuleFields } from "./rules.ts";
import { actorView, connection, paged, type Order, type Paging, type View } from "./view.ts";

/** Beyond this many bytes a blob's text is cut short. */
const MAX_BLOB_TEXT = 512_000;

const isVisible = (repo: Repository, name: string) =>
  !repo.hub.switches.blindToCustomRefs || /^refs\/(heads|tags|pull|notes)\//.test(name);

export function findRef(repo: Repository, name: string): string | undefined {
  const full = repo.qualify(name);
  return full && isVisible(repo, full) ? full : undefined;
}

const resolve = (repo: Repository, name: string) => repo.refs.get(findRef(repo, name) ?? "") ?? repo.store.expand(name);

/** Evaluates `name`, with any of `~n`, `^n` and `^{type}` after it, and then `:path`. */
export function findObject(repo: Repository, expression: string): View | null {
  const { store } = repo;
  const [, name, steps, path] = /^([^~^:]*)([^:]*)(?::(.*))?$/s.exec(expression) ?? [];
  let oid = resolve(repo, name);
  for (const [, peel, step, digits] of steps.matchAll(/\^\{(\w*)\}|([~^])(\d*)/g)) {
    const count = Number(digits || 1);
    if (!oid || store.typeOf(oid) !== "commit") return null;
    if (peel === "tree") oid = store.commit(oid).tree;
    if (step === "^" && count > 0) oid = store.commit(oid).parents[count - 1];
    for (let left = step === "~" ? count : 0; left > 0 && oid; left--) oid = store.commit(oid).parents[0];
  }
  if (oid && path !== undefined) oid = store.typeOf(oid) === "blob" ? undefined : store.entryAt(oid, path)?.oid;
  return objectView(repo, oid, path);
}

function entryView(repo: Repository, entry: TreeEntry, path: string): View {
  const type = entryType(entry);
  return {
    name: entry.name,
    path,
    type,
    oid: entry.oid,
    mode: parseInt(entry.mode, 8),
    size: () => (type === "blob" ? repo.store.data(entry.oid).length : 0),
    object: () => (type === "commit" ? null : objectView(repo, entry.oid, path)),
  };
}

function commitFields(repo: Repository, commit: Commit): View {
  const { oid, message } = commit;
  const person = ({ name, email, at }: Identity) => ({
    name,
    email,
    date: iso(at),
    user: () => actorView(repo.hub.accounts.get(name.toLowerCase())),
  });
  const view = (id: string) => objectView(repo, id);
  return {
    __typename: "Commit",
    url: `${repo.htmlUrl}/commit/${oid}`,
    message,
    messageHeadline: () => message.split("\n")[0],
    messageBody: () => message.split("\n").slice(1).join("\n").trim(),
    author: () => person(commit.author),
    committer: () => person(commit.committer),
    authoredDate: () => iso(commit.author.at),
    committedDate: () => iso(commit.committer.at),
    pushedDate: null,
    tree: () => view(commit.tree),
    parents: paged(() => commit.parents, view),
    history(args: Paging & { path?: string; since?: string; until?: string; author?: object }) {
      if (args.author) throw new NotSimulated("Commit.history(author:)");
      return connection(
        repo.graph.history(oid, args).map((each) => each.oid),
        args,
        view,
      );
    },
    file({ path }: { path: string }) {
      return entryView(repo, found(repo.store.entryAt(oid, path), `Could not resolve file for path '${path}'.`), path);
    },
    signature: commit.signed
      ? {
          __typename: "GpgSignature",
          isValid: true,
          state: "VALID",
          wasSignedByGitHub: commit.committer.name === "GitHub",
        }
      : null,
    associatedPullRequests: (args: IssueFilter) => issuesConnection(pullsWithCommit(repo, oid), args),
    ...commitCheckFields(repo, oid),
  };
}

export function objectView(repo: Repository, oid: string | undefined, path = ""): View | null {
  const object = oid && repo.store.read(oid);
  if (!object) return null;
  const { type, data } = object;
  const shared = {
    id: `Object:${repo.nodeId}:${oid}`,
    oid,
    abbreviatedOid: oid.slice(0, 7),
    repository: () => repositoryView(repo),
  };
  if (type === "commit") return { ...shared, ...commitFields(repo, repo.store.commit(oid)) };
  if (type === "tag") return { ...shared, __typename: "Tag" };
  if (type === "tree") {
    const folder = path.replace(/([^/])$/, "$1/");
    const entries = () => repo.store.tree(oid).map((entry) => entryView(repo, entry, folder + entry.name));
    return { ...shared, __typename: "Tree", entries };
  }
  return {
    ...shared,
    __typename: "Blob",
    byteSize: data.length,
    isBinary: isBinary(data),
    isTruncated: !isBinary(data) && data.length > MAX_BLOB_TEXT,
    text: () => (isBinary(data) ? null : data.toString("utf8", 0, MAX_BLOB_TEXT)),
  };
}

function comparisonView(repo: Repository, base: string, headRef: string): View {
  const head = found(resolve(repo, headRef), `Could not resolve head ref '${headRef}'.`);
  const { ahead, behindBy, status } = repo.graph.compare(base, head);
  return {
    aheadBy: ahead.length,
    behindBy,
    status: status.toUpperCase(),
    baseTarget: () => objectView(repo, base),
    headTarget: () => objectView(repo, head),
    commits: paged(
      () => ahead.map((commit) => commit.oid),
      (oid) => objectView(repo, oid),
    ),
  };
}

/** `name` is what follows the prefix that was asked for. */
export function refView(repo: Repository, full?: string, prefix = /^refs\/[^/]+\//.exec(full ?? "")?.[0]): View | null {
  const oid = full && repo.refs.get(full);
  if (!oid) return null;
  const branch = full.startsWith(HEADS) ? full.slice(HEADS.length) : "";
  return {
    __typename: "Ref",
    id: `Ref:${repo.nodeId}:${full}`,
    name: full.slice(prefix?.length),
    prefix,
    repository: () => repositoryView(repo),
    target: () => objectView(repo, oid),
    compare: ({ headRef }: { headRef: string }) => comparisonView(repo, oid, headRef),
    associatedPullRequests: (args: IssueFilter) =>
      issuesConnection(
        pullsFrom(repo, branch).filter(({ headRepo }) => headRepo === repo),
        args,
      ),
    ...refRuleFields(repo, branch),
  };
}

type RefFilter = Paging & Order & { refPrefix: string; query?: string; direction?: string };

export function refsConnection(repo: Repository, args: RefFilter): View {
  const { refPrefix, query, orderBy, direction } = args;
  if (!refPrefix.endsWith("/")) found(undefined, "refPrefix must end with a /");
  const names = repo.refs
    .list(refPrefix)
    .map(([name]) => name)
    .filter((name) => isVisible(repo, name) && name.slice(refPrefix.length).includes(query ?? ""));
  if ((orderBy?.direction ?? direction) === "DESC") names.reverse();
  return connection(names, args, (name) => refView(repo, name, refPrefix));
}
