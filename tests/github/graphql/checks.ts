/** A commit's statuses, check runs and their rollup. */
import { requireRead } from "../model/access.ts";
import { latestChecks, latestStatuses, satisfies, suiteProgress, worstOutcome } from "../model/checks.ts";
import { ApiError } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import { findPull } from "../model/pulls.ts";
import type { Repository } from "../model/repository.ts";
import { requiredChecks, rulesFor } from "../model/rules.ts";
import type { CheckRun, CheckSuite, Pull, Status, WorkflowRun } from "../model/types.ts";
import { objectView } from "./git.ts";
import { lookUp } from "./query.ts";
import { actorView, connection, nodeFields, paged, type Context, type Paging, type View } from "./view.ts";

const STATES = { success: "SUCCESS", pending: "PENDING", failing: "FAILURE" };

function workflowRunView(suite: CheckSuite, run: WorkflowRun): View {
  const { workflow } = run;
  return {
    ...nodeFields(run),
    event: run.event,
    runNumber: run.number,
    runAttempt: 1,
    createdAt: iso(suite.createdAt),
    url: `${suite.repo.htmlUrl}/actions/runs/${run.id}`,
    file: { path: workflow.path },
    workflow: { ...nodeFields(workflow), name: workflow.name, state: workflow.state.toUpperCase() },
  };
}

function suiteView(suite: CheckSuite): View {
  const { repo, app, run } = suite;
  const progress = () => suiteProgress(repo, suite);
  const slug = app.login.replace(/\[bot\]$/, "");
  return {
    ...nodeFields(suite),
    createdAt: iso(suite.createdAt),
    updatedAt: () => iso(progress().updatedAt),
    status: () => progress().status.toUpperCase(),
    conclusion: () => progress().conclusion?.toUpperCase(),
    app: { id: `A_${app.appId}`, databaseId: app.appId, slug, name: slug },
    commit: () => objectView(repo, suite.sha),
    checkRuns: paged(
      () => progress().runs,
      (each) => checkView(repo, each),
    ),
    workflowRun(_: unknown, { token }: Context) {
      if (!run) return null;
      requireRead(repo, token, "actions");
      return workflowRunView(suite, run);
    },
  };
}

export function checkView(repo: Repository, check: Status | CheckRun): View {
  function isRequired(args: { pullRequestId?: string; pullRequestNumber?: number }, context: Context): boolean {
    const { pullRequestId: id, pullRequestNumber: number } = args;
    if (!id && !number) throw new ApiError(422, "A pull request ID or pull request number is required.");
    const pull = id ? lookUp<Pull>(context, id, "PullRequest") : findPull(repo, number ?? 0);
    return requiredChecks(rulesFor(repo, pull.base)).some((wanted) => satisfies(check, wanted));
  }
  if (check.kind === "StatusContext") {
    return {
      ...nodeFields(check),
      isRequired,
      context: check.context,
      state: check.state.toUpperCase(),
      description: check.description,
      targetUrl: check.targetUrl,
      createdAt: iso(check.createdAt),
      updatedAt: iso(check.createdAt),
      creator: () => actorView(check.creator),
      commit: () => objectView(repo, check.sha),
    };
  }
  const url = `${repo.htmlUrl}/runs/${check.id}`;
  return {
    ...nodeFields(check),
    isRequired,
    url,
    permalink: url,
    name: check.name,
    status: check.status.toUpperCase(),
    conclusion: check.conclusion?.toUpperCase(),
    title: check.output.title,
    summary: check.output.summary,
    text: check.output.text,
    startedAt: iso(check.startedAt),
    completedAt: iso(check.completedAt),
    detailsUrl: check.detailsUrl,
    checkSuite: () => suiteView(check.suite),
    annotations: paged(
      () => check.output.annotations ?? [],
      ({ path, message, title, annotation_level, start_line, end_line }) => ({
        path,
        message,
        title,
        annotationLevel: annotation_level.toUpperCase(),
        location: { start: { line: start_line, column: null }, end: { line: end_line, column: null } },
      }),
    ),
  };
}

export function commitCheckFields(repo: Repository, sha: string): View {
  const view = (check: Status | CheckRun) => checkView(repo, check);
  return {
    checkSuites: paged(() => repo.suites.get(sha) ?? [], suiteView),
    status(_: unknown, { token }: Context) {
      requireRead(repo, token, "statuses");
      const statuses = latestStatuses(repo, sha);
      if (statuses.length === 0) return null;
      return {
        state: STATES[worstOutcome(statuses)],
        contexts: () => statuses.map(view),
        context: ({ name }: { name: string }) => statuses.filter(({ context }) => context === name).map(view)[0],
      };
    },
    statusCheckRollup(_: unknown, { token }: Context) {
      // Superseded runs stay listed.
      const runs = repo.checkRuns.get(sha) ?? [];
      const statuses = latestStatuses(repo, sha);
      if (runs.length + statuses.length === 0) return null;
      if (runs.length > 0) requireRead(repo, token, "checks");
      if (statuses.length > 0) requireRead(repo, token, "statuses");
      return {
        __typename: "StatusCheckRollup",
        id: `Rollup:${repo.nodeId}:${sha}`,
        state: () => STATES[worstOutcome(latestChecks(repo, sha))],
        commit: () => objectView(repo, sha),
        contexts: (paging: Paging) => ({
          ...connection([...runs, ...statuses], paging, view),
          checkRunCount: runs.length,
          statusContextCount: statuses.length,
        }),
      };
    },
  };
}
