/** Commit statuses, check runs and the workflow runs that own them. */
import { requireWrite } from "./access.ts";
import { ApiError, invalid, oneOf, required } from "./errors.ts";
import { ACTIONS_LOGIN } from "./hub.ts";
import { append, type Repository } from "./repository.ts";
import type { CheckRun, CheckSuite, RequiredCheck, Status, Token, Workflow, WorkflowRun } from "./types.ts";

export const WORKFLOWS_FOLDER = ".github/workflows";
const CONCLUSIONS = ["action_required", "cancelled", "failure", "neutral", "success", "skipped", "stale", "timed_out"];
const PASSING = ["success", "neutral", "skipped"];
const MAX_STATUSES_PER_CONTEXT = 1000;

export type Outcome = "success" | "pending" | "failing";
export type StatusInput = { state?: string; context?: string; description?: string; target_url?: string };
export type CheckRunInput = {
  name?: string;
  status?: string;
  conclusion?: string | null;
  details_url?: string;
  started_at?: string;
  completed_at?: string;
  output?: CheckRun["output"];
};

function requireCommit(repo: Repository, sha: string): void {
  if (repo.store.typeOf(sha) !== "commit") throw new ApiError(422, `No commit found for SHA: ${sha}`);
}

export function createStatus(repo: Repository, token: Token, sha: string, input: StatusInput): Status {
  requireWrite(repo, token, "statuses");
  requireCommit(repo, sha);
  const { context = "default", description = null, target_url: targetUrl = null } = input;
  const state = oneOf(input.state, ["error", "failure", "pending", "success"], "state");
  if ([...(description ?? "")].length > 140) {
    throw invalid("Status", "description is too long (maximum is 140 characters)", "description");
  }
  if ((repo.statuses.get(sha) ?? []).filter((old) => old.context === context).length >= MAX_STATUSES_PER_CONTEXT) {
    throw invalid("Status", "This SHA and context has reached the maximum number of statuses.");
  }
  const fields = { sha, context, state, description, targetUrl, creator: token.account, createdAt: repo.hub.now() };
  const status = repo.hub.create<Status>("StatusContext", fields);
  append(repo.statuses, sha, status);
  repo.hub.record("status", repo, token.account, { sha, context, state, description });
  return status;
}

/** The newest status of each context. */
export function latestStatuses(repo: Repository, sha: string): Status[] {
  return [...new Map(repo.statuses.get(sha)?.map((status) => [status.context.toLowerCase(), status])).values()];
}

/** The newest run of each app's check of each name. */
export function latestCheckRuns(repo: Repository, sha: string): CheckRun[] {
  const key = ({ suite, name }: CheckRun) => `${suite.app.id} ${suite.run?.workflow.id} ${name}`;
  return [...new Map(repo.checkRuns.get(sha)?.map((run) => [key(run), run])).values()];
}

function createSuite(repo: Repository, sha: string, login: string, run?: WorkflowRun): CheckSuite {
  const { hub } = repo;
  const suite = hub.create<CheckSuite>("CheckSuite", { repo, sha, app: hub.account(login), createdAt: hub.now(), run });
  append(repo.suites, sha, suite);
  return suite;
}

export function workflowAt(repo: Repository, path: string, name: string): Workflow {
  const workflow =
    repo.workflows.get(path) ??
    repo.hub.create<Workflow>("Workflow", { name, path, state: "active", createdAt: repo.hub.now() });
  repo.workflows.set(path, workflow);
  return workflow;
}

export type WorkflowRunInput = { name: string; path?: string; event?: string; branch?: string };

/** Starts a workflow run, which is a new suite whose check runs are its jobs. */
export function startWorkflowRun(repo: Repository, sha: string, input: WorkflowRunInput): CheckSuite {
  const { name, event = "pull_request", branch = repo.settings.default_branch } = input;
  const workflow = workflowAt(repo, input.path ?? `${WORKFLOWS_FOLDER}/${name.toLowerCase()}.yml`, name);
  const number = repo.hub.nextId() % 1_000_000;
  const run = repo.hub.create<WorkflowRun>("WorkflowRun", { workflow, event, branch, number });
  return createSuite(repo, sha, ACTIONS_LOGIN, run);
}

export function createCheckRun(repo: Repository, token: Token, sha: string, input: CheckRunInput, into?: CheckSuite) {
  if (token.account.kind !== "Bot") throw new ApiError(403, "You must authenticate via a GitHub App.");
  requireWrite(repo, token, "checks");
  requireCommit(repo, sha);
  const name = required(input.name, "name");
  const suite =
    into ??
    repo.suites.get(sha)?.find(({ app, run }) => app === token.account && !run) ??
    createSuite(repo, sha, token.account.login);
  const run = repo.hub.create<CheckRun>("CheckRun", {
    suite,
    name,
    status: "queued",
    conclusion: null,
    startedAt: repo.hub.now(),
    completedAt: null,
    detailsUrl: suite.run ? `${repo.htmlUrl}/actions/runs/${suite.run.id}` : null,
    output: {},
    log: "",
  });
  updateCheckRun(repo, token, run, input);
  if (suite.run && !input.details_url) run.detailsUrl += `/job/${run.id}`;
  append(repo.checkRuns, sha, run);
  return run;
}

export function updateCheckRun(repo: Repository, token: Token, run: CheckRun, input: CheckRunInput): CheckRun {
  requireWrite(repo, token, "checks");
  if (input.status === "completed") required(input.conclusion, "conclusion");
  if (input.conclusion) {
    run.conclusion = oneOf(input.conclusion, CONCLUSIONS, "conclusion");
    run.status = "completed";
    run.completedAt = input.completed_at ? Date.parse(input.completed_at) : repo.hub.now();
  } else if (input.status) {
    Object.assign(run, { status: input.status, conclusion: null, completedAt: null });
  }
  if (input.started_at) run.startedAt = Date.parse(input.started_at);
  run.detailsUrl = input.details_url ?? run.detailsUrl;
  run.output = { ...run.output, ...input.output };
  const { name, status, conclusion } = run;
  repo.hub.record("check_run", repo, token.account, { sha: run.suite.sha, name, status, conclusion });
  return run;
}

export function outcomeOf(check: Status | CheckRun): Outcome {
  const state = check.kind === "CheckRun" ? (check.conclusion ?? "pending") : check.state;
  return state === "pending" ? "pending" : PASSING.includes(state) ? "success" : "failing";
}

export function worstOutcome(checks: (Status | CheckRun)[]): Outcome {
  const outcomes = checks.map(outcomeOf);
  return outcomes.includes("failing") ? "failing" : outcomes.includes("pending") ? "pending" : "success";
}

export const latestChecks = (repo: Repository, sha: string): (Status | CheckRun)[] => [
  ...latestCheckRuns(repo, sha),
  ...latestStatuses(repo, sha),
];

export function satisfies(check: Status | CheckRun, { context, integration_id }: RequiredCheck): boolean {
  const [name, source] = check.kind === "CheckRun" ? [check.name, check.suite.app] : [check.context, check.creator];
  return name === context && (integration_id == null || integration_id === source.appId);
}

/** The required checks that have not passed on `sha`. One that has not started is "expected". */
export function unmetChecks(repo: Repository, sha: string, wanted: RequiredCheck[]) {
  const checks = latestChecks(repo, sha);
  return wanted
    .map((requirement) => {
      const matching = checks.filter((check) => satisfies(check, requirement));
      return { context: requirement.context, state: matching.length > 0 ? worstOutcome(matching) : "expected" };
    })
    .filter(({ state }) => state !== "success");
}

/** A suite's status and conclusion follow from its runs. */
export function suiteProgress(repo: Repository, suite: CheckSuite) {
  const runs = (repo.checkRuns.get(suite.sha) ?? []).filter((run) => run.suite === suite);
  const updatedAt = Math.max(suite.createdAt, ...runs.map((run) => run.completedAt ?? run.startedAt));
  if (runs.length === 0 || runs.some((run) => !run.conclusion)) {
    return { runs, updatedAt, status: runs.length === 0 ? "queued" : "in_progress", conclusion: null };
  }
  const failed = runs.find((run) => outcomeOf(run) === "failing");
  const otherwise = runs.every((run) => run.conclusion === "skipped") ? "skipped" : "success";
  return { runs, updatedAt, status: "completed", conclusion: failed?.conclusion ?? otherwise };
}
