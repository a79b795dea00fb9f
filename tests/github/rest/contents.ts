/** Files, commits and comparisons. */
import type { FileDiff } from "../git/graph.ts";
import { EMPTY_TREE, entryType, type Commit, type TreeEntry } from "../git/objects.ts";
import { requireWrite } from "../model/access.ts";
import { ApiError, found, required } from "../model/errors.ts";
import { sumOf } from "../model/pulls.ts";
import { commitFiles } from "../model/refs.ts";
import type { Repository } from "../model/repository.ts";
import { ok, page, type Call, type Reply, type Routes } from "./call.ts";
import { base64Lines, gitCommitJson, requireNotEmpty, wantsRaw } from "./git.ts";

const MAX_PATCH_LINES = 2000;
const MAX_DIFF_LINES = 20_000;
const MAX_INLINE_BYTES = 1024 * 1024;
const MAX_FOLDER_ENTRIES = 1000;
export const MAX_UNPAGED_COMMITS = 250;

type FileInput = { message?: string; content?: string; sha?: string; branch?: string };

export function fileDiffJson({ path, previousPath, status, oid, additions, deletions, patch }: FileDiff) {
  const changes = additions + deletions;
  return {
    sha: oid,
    filename: path,
    previous_filename: previousPath,
    status,
    additions,
    deletions,
    changes,
    patch: changes > MAX_PATCH_LINES ? undefined : patch,
  };
}

export function commitJson(repo: Repository, commit: Commit) {
  const { sha, node_id, html_url, parents, ...inner } = gitCommitJson(repo, commit);
  return { sha, node_id, html_url, url: `${repo.apiUrl}/commits/${sha}`, parents, commit: inner };
}

export const wantsDiff = ({ accept }: Call): boolean => /vnd\.github(\.v3)?\.diff/.test(accept);

export function diffReply(repo: Repository, from: string, to: string): Reply {
  const files = repo.graph.diff(from, to);
  const lines = sumOf(files, "additions") + sumOf(files, "deletions");
  if (files.length > repo.hub.switches.compareFileLimit || lines > MAX_DIFF_LINES) {
    const errors = [{ resource: "PullRequest", field: "diff", code: "too_large" }];
    throw new ApiError(406, "Sorry, the diff exceeded the maximum number of files or lines.", { errors });
  }
  return ok(Buffer.from(repo.store.git(["diff-tree", "-r", "-M", "-p", from, to]).stdout));
}

export function findCommit(repo: Repository, ref: string, status = 422): string {
  const oid = repo.resolveCommit(ref);
  if (!oid) throw new ApiError(status, `No commit found for SHA: ${ref}`);
  return oid;
}

function entryJson(repo: Repository, entry: TreeEntry, path: string) {
  const isBlob = entryType(entry) === "blob";
  return {
    type: entryType(entry) === "tree" ? "dir" : "file",
    name: entry.name,
    path,
    sha: entry.oid,
    size: isBlob ? repo.store.data(entry.oid).length : 0,
  };
}

function getContents(call: Call): Reply {
  const { repo, query } = call;
  const path = call.params.path.replace(/\/$/, "");
  if (repo.isEmpty) throw new ApiError(404, "This repository is empty.");
  const entry = found(repo.store.entryAt(findCommit(repo, query.ref ?? "HEAD", 404), path));
  if (entryType(entry) === "tree") {
    const entries = repo.store.tree(entry.oid).slice(0, MAX_FOLDER_ENTRIES);
    return ok(entries.map((inner) => entryJson(repo, inner, path ? `${path}/${inner.name}` : inner.name)));
  }
  const { data } = found(repo.store.read(entry.oid));
  if (wantsRaw(call)) return ok(data);
  const inline = data.length <= MAX_INLINE_BYTES;
  const content = inline ? { encoding: "base64", content: base64Lines(data) } : { encoding: "none", content: "" };
  return ok({ ...entryJson(repo, entry, path), ...content });
}

function changeFile({ repo, token, params: { path }, body }: Call<FileInput>, content: Buffer | null): Reply {
  requireWrite(repo, token, "contents");
  const { branch = repo.settings.default_branch } = body;
  const tip = repo.tip(branch);
  if (!tip && !repo.isEmpty) throw new ApiError(404, `Branch ${branch} not found`);
  const old = tip ? repo.store.entryAt(tip, path) : undefined;
  if (!content) found(old);
  if (old && required(body.sha, "sha") !== old.oid) throw new ApiError(409, `${path} does not match ${body.sha}`);
  try {
    const oid = commitFiles(repo, token, branch, { [path]: content }, required(body.message, "message"));
    const entry = repo.store.entryAt(oid, path);
    const commit = gitCommitJson(repo, repo.store.commit(oid));
    return { status: old ? 200 : 201, body: { content: entry ? entryJson(repo, entry, path) : null, commit } };
  } catch (error) {
    const brokeRule = error instanceof ApiError && error.message.startsWith("Repository rule");
    throw brokeRule ? new ApiError(409, error.message) : error;
  }
}

/** Files come only with the first page, and stop at the limit with no sign that they were cut. */
function compare(call: Call): Reply {
  const { hub, repo, params, query } = call;
  const [base, head] = params.basehead.split("...").map((side) => {
    const [name, owner] = side.split(":").reverse();
    const source = owner ? hub.repositories.get(`${owner}/${repo.name}`.toLowerCase()) : repo;
    return found(source?.resolveCommit(name));
  });
  const { ahead, behindBy, mergeBase, status } = repo.graph.compare(base, found(head));
  if (!mergeBase) throw new ApiError(404, `No common ancestor between ${params.basehead.replace("...", " and ")}.`);
  if (wantsDiff(call)) return diffReply(repo, mergeBase, head);
  const shape = (commit: Commit) => commitJson(repo, commit);
  const files = () => repo.graph.diff(mergeBase, head).slice(0, hub.switches.compareFileLimit).map(fileDiffJson);
  const wrap = (commits: unknown[]) => ({
    status,
    ahead_by: ahead.length,
    behind_by: behindBy,
    total_commits: ahead.length,
    base_commit: shape(repo.store.commit(base)),
    merge_base_commit: shape(repo.store.commit(mergeBase)),
    commits,
    files: Number(query.page ?? 1) > 1 ? undefined : files(),
  });
  const isPaged = query.page ?? query.per_page;
  return isPaged ? page(call, ahead, shape, wrap) : ok(wrap(ahead.slice(-MAX_UNPAGED_COMMITS).map(shape)));
}

export const contentRoutes: Routes = {
  scopes: ["contents"],
  handlers: {
    "GET /contents/{path*}": getContents,
    "PUT /contents/{path*}": (call: Call<FileInput>) =>
      changeFile(call, Buffer.from(required(call.body.content, "content"), "base64")),
    "DELETE /contents/{path*}": (call: Call<FileInput>) => changeFile(call, null),
    "GET /compare/{basehead*}": compare,
    "GET /commits"(call) {
      const { repo, query } = call;
      requireNotEmpty(repo);
      const commits = repo.graph.history(findCommit(repo, query.sha ?? "HEAD", 404), query);
      return page(call, commits, (commit) => commitJson(repo, commit));
    },
    "GET /commits/{ref*}"(call) {
      const { hub, repo, params } = call;
      requireNotEmpty(repo);
      const commit = repo.store.commit(findCommit(repo, params.ref));
      const parent = commit.parents[0] ?? EMPTY_TREE;
      if (/vnd\.github(\.v3)?\.sha/.test(call.accept)) return ok(Buffer.from(commit.oid));
      if (wantsDiff(call)) return diffReply(repo, parent, commit.oid);
      const files = repo.graph.diff(parent, commit.oid);
      const [additions, deletions] = [sumOf(files, "additions"), sumOf(files, "deletions")];
      return ok({
        ...commitJson(repo, commit),
        stats: { additions, deletions, total: additions + deletions },
        files: files.slice(0, hub.switches.compareFileLimit).map(fileDiffJson),
      });
    },
  },
};
