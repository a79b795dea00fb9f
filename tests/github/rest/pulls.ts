/** Pull requests: their files and commits, and merging. */
import { requireWrite } from "../model/access.ts";
import { found, oneOf, required } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import { isPull, sortIssues } from "../model/issues.ts";
import { mergePull, mergeState, mergeable, updateBranch } from "../model/merging.ts";
import { createPull, findPull, pullCommits, pullFiles, setBase, sumOf, type PullInput } from "../model/pulls.ts";
import type { Repository } from "../model/repository.ts";
import type { Pull } from "../model/types.ts";
import { created, noContent, ok, page, type Call, type Routes } from "./call.ts";
import { MAX_UNPAGED_COMMITS, commitJson, diffReply, fileDiffJson, wantsDiff } from "./contents.ts";
import { patchIssue, threadJson } from "./issues.ts";
import { repositoryJson, userJson } from "./repository.ts";

type MergeInput = { sha?: string; merge_method?: string; commit_title?: string; commit_message?: string };

export const pullOf = ({ repo, params }: Call): Pull => findPull(repo, params.pull_number);

export function pullJson(pull: Pull) {
  const { repo, autoMerge } = pull;
  const side = (at: Repository, ref: string, sha: string) => ({
    label: `${at.owner}:${ref}`,
    ref,
    sha,
    repo: repositoryJson(at),
  });
  return {
    ...threadJson(pull),
    url: `${repo.apiUrl}/pulls/${pull.number}`,
    draft: pull.draft,
    head: side(pull.headRepo, pull.head, pull.headOid),
    base: side(repo, pull.base, pull.baseOid),
    merged_at: iso(pull.merge?.at),
    merge_commit_sha: pull.merge?.oid ?? null,
    requested_reviewers: pull.requestedReviewers.map((account) => userJson(repo.hub, account)),
    auto_merge: autoMerge
      ? { enabled_by: userJson(repo.hub, autoMerge.token.account), merge_method: autoMerge.method }
      : null,
  };
}

/** Only a read asks for mergeability; the answer to a write never knows it. */
function fullPullJson(pull: Pull, isRead = false) {
  const files = pullFiles(pull);
  return {
    ...pullJson(pull),
    merged: pull.merge !== undefined,
    merged_by: pull.merge ? userJson(pull.repo.hub, pull.merge.by) : null,
    mergeable: isRead ? { MERGEABLE: true, CONFLICTING: false, UNKNOWN: null }[mergeable(pull)] : null,
    mergeable_state: isRead ? mergeState(pull).toLowerCase() : "unknown",
    comments: pull.comments.length,
    review_comments: pull.reviewComments.length,
    commits: pullCommits(pull).length,
    additions: sumOf(files, "additions"),
    deletions: sumOf(files, "deletions"),
    changed_files: files.length,
  };
}

export const pullRoutes: Routes = {
  scopes: ["pull_requests"],
  handlers: {
    "GET /pulls"(call) {
      const { state = "open", head, base, sort = "created", direction } = call.query;
      const pulls = call.repo.issues.filter(isPull).filter(
        (pull) =>
          (state === "all" || pull.state === state) &&
          // A head with no owner in front of it is silently ignored.
          (!head?.includes(":") || head === `${pull.headRepo.owner}:${pull.head}`) &&
          (!base || base === pull.base),
      );
      return page(call, sortIssues(pulls, sort, direction ? direction === "desc" : sort === "created"), pullJson);
    },
    "POST /pulls"({ repo, token, body: { title, body, head, base, draft } }: Call<Partial<PullInput>>) {
      requireWrite(repo, token, "pull_requests", "read");
      const names = { title: required(title, "title"), head: required(head, "head"), base: required(base, "base") };
      return created(fullPullJson(createPull(repo, token, { ...names, body, draft })));
    },
    "GET /pulls/{pull_number}"(call) {
      const pull = pullOf(call);
      if (!wantsDiff(call)) return ok(fullPullJson(pull, true));
      return diffReply(call.repo, call.repo.graph.mergeBase(pull.baseOid, pull.headOid) ?? pull.baseOid, pull.headOid);
    },
    "PATCH /pulls/{pull_number}"(call: Call<{ base?: string; title?: string }>) {
      const pull = pullOf(call);
      patchIssue(pull, call);
      if (call.body.base) setBase(pull, call.token, call.body.base);
      return ok(fullPullJson(pull));
    },
    "GET /pulls/{pull_number}/files": (call) =>
      page(call, pullFiles(pullOf(call)).slice(0, call.hub.switches.pullFileLimit), fileDiffJson),
    "GET /pulls/{pull_number}/commits": (call) =>
      page(call, pullCommits(pullOf(call)).slice(0, MAX_UNPAGED_COMMITS), (commit) => commitJson(call.repo, commit)),
    "GET /pulls/{pull_number}/merge"(call) {
      found(pullOf(call).merge);
      return noContent;
    },
    "PUT /pulls/{pull_number}/merge"(call: Call<MergeInput>) {
      const { sha, merge_method = "merge", commit_title: title, commit_message: message } = call.body;
      const method = oneOf(merge_method, ["merge", "squash", "rebase"], "merge_method");
      const oid = mergePull(pullOf(call), call.token, { method, title, message }, sha);
      return ok({ sha: oid, merged: true, message: "Pull Request successfully merged" });
    },
    "PUT /pulls/{pull_number}/update-branch"(call: Call<{ expected_head_sha?: string }>) {
      updateBranch(pullOf(call), call.token, "merge", call.body.expected_head_sha);
      return { status: 202, body: { message: "Updating pull request branch." } };
    },
  },
};
