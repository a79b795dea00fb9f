/** Commit statuses and check runs. */
import * as checks from "../model/checks.ts";
import { found, required } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import { pullsWithCommit } from "../model/pulls.ts";
import type { CheckRun, Status } from "../model/types.ts";
import { countedPage, created, ok, page, type Call, type Routes } from "./call.ts";
import { findCommit } from "./contents.ts";
import { pullJson } from "./pulls.ts";
import { userJson } from "./repository.ts";

function simpleStatusJson({ id, nodeId, state, context, description, targetUrl, createdAt }: Status) {
  const at = iso(createdAt);
  return { id, node_id: nodeId, state, context, description, target_url: targetUrl, created_at: at, updated_at: at };
}

const statusJson = ({ hub }: Call, status: Status) => ({
  ...simpleStatusJson(status),
  creator: userJson(hub, status.creator),
});

function checkRunJson({ id, nodeId, suite, name, status, conclusion, output, ...run }: CheckRun) {
  return {
    id,
    node_id: nodeId,
    head_sha: suite.sha,
    name,
    status,
    conclusion,
    started_at: iso(run.startedAt),
    completed_at: iso(run.completedAt),
    details_url: run.detailsUrl,
    html_url: `${suite.repo.htmlUrl}/runs/${id}`,
    check_suite: { id: suite.id },
    app: { id: suite.app.appId, slug: suite.app.login.replace(/\[bot\]$/, "") },
    output: {
      title: output.title ?? null,
      summary: output.summary ?? null,
      text: output.text ?? null,
      annotations_count: output.annotations?.length ?? 0,
    },
  };
}

export function findCheckRun({ repo }: Call, id: string): CheckRun {
  return found([...repo.checkRuns.values()].flat().find((run) => run.id === Number(id)));
}

export const statusRoutes: Routes = {
  scopes: ["statuses"],
  handlers: {
    "POST /statuses/{sha}": (call: Call<checks.StatusInput>) =>
      created(statusJson(call, checks.createStatus(call.repo, call.token, call.params.sha, call.body))),
    "GET /commits/{ref*}/statuses"(call) {
      const statuses = call.repo.statuses.get(findCommit(call.repo, call.params.ref, 404)) ?? [];
      return page(call, statuses.toReversed(), (status) => statusJson(call, status));
    },
    "GET /commits/{ref*}/status"(call) {
      const sha = findCommit(call.repo, call.params.ref, 404);
      const latest = checks.latestStatuses(call.repo, sha);
      // A commit with no status at all reads as pending.
      const state = latest.length === 0 ? "pending" : checks.worstOutcome(latest).replace("failing", "failure");
      return page(call, latest, simpleStatusJson, (statuses) => ({ state, sha, total_count: latest.length, statuses }));
    },
    "GET /commits/{commit_sha}/pulls": (call) =>
      page(call, pullsWithCommit(call.repo, findCommit(call.repo, call.params.commit_sha)), pullJson),
  },
};

export const checkRoutes: Routes = {
  scopes: ["checks"],
  handlers: {
    "POST /check-runs": ({ repo, token, body }: Call<checks.CheckRunInput & { head_sha?: string }>) =>
      created(checkRunJson(checks.createCheckRun(repo, token, required(body.head_sha, "head_sha"), body))),
    "GET /check-runs/{check_run_id}": (call) => ok(checkRunJson(findCheckRun(call, call.params.check_run_id))),
    "PATCH /check-runs/{check_run_id}"(call: Call<checks.CheckRunInput>) {
      const run = findCheckRun(call, call.params.check_run_id);
      return ok(checkRunJson(checks.updateCheckRun(call.repo, call.token, run, call.body)));
    },
    "GET /check-runs/{check_run_id}/annotations": (call) =>
      page(call, findCheckRun(call, call.params.check_run_id).output.annotations ?? [], (annotation) => annotation),
    "GET /commits/{ref*}/check-runs"(call) {
      const { repo, params, query } = call;
      const all = repo.checkRuns.get(findCommit(repo, params.ref)) ?? [];
      // "Latest" is within each suite, so a run that a newer workflow run superseded is still listed.
      const latest = new Map(all.map((run) => [`${run.suite.id} ${run.name}`, run]));
      const runs = (query.filter === "all" ? all : [...latest.values()]).filter(
        ({ name, status }) => name === (query.check_name ?? name) && status === (query.status ?? status),
      );
      return countedPage(call, "check_runs", runs.toReversed(), checkRunJson);
    },
  },
};
