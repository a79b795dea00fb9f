/** Workflows, their runs, and job logs. Nothing here executes a workflow. */
import { basename } from "node:path";
import { requireWrite } from "../model/access.ts";
import { WORKFLOWS_FOLDER, suiteProgress, workflowAt } from "../model/checks.ts";
import { found } from "../model/errors.ts";
import { iso } from "../model/hub.ts";
import type { Repository } from "../model/repository.ts";
import type { CheckRun, CheckSuite, Workflow } from "../model/types.ts";
import { countedPage, noContent, ok, type Call, type Reply, type Routes } from "./call.ts";
import { findCheckRun } from "./checks.ts";

/** Those that have run, and those whose file is on the default branch. */
function workflows(repo: Repository): Workflow[] {
  const tip = repo.tip();
  const folder = tip && repo.store.entryAt(tip, WORKFLOWS_FOLDER);
  for (const { name, oid } of folder ? repo.store.tree(folder.oid) : []) {
    if (!/\.ya?ml$/.test(name)) continue;
    const path = `${WORKFLOWS_FOLDER}/${name}`;
    workflowAt(repo, path, /^name:\s*["']?(.*?)["']?\s*$/m.exec(repo.store.data(oid).toString())?.[1] ?? path);
  }
  return [...repo.workflows.values()];
}

function findWorkflow({ repo, params: { workflow_id: wanted } }: Call): Workflow {
  return found(workflows(repo).find(({ id, path }) => String(id) === wanted || basename(path) === wanted));
}

function workflowJson({ id, nodeId, name, path, state, createdAt }: Workflow) {
  return { id, node_id: nodeId, name, path, state, created_at: iso(createdAt), updated_at: iso(createdAt) };
}

const runSuites = (repo: Repository) => [...repo.suites.values()].flat().filter(({ run }) => run);
const findRun = ({ repo, params }: Call) => found(runSuites(repo).find(({ run }) => run?.id === Number(params.run_id)));

function runJson(suite: CheckSuite) {
  const { id, nodeId, workflow, event, branch, number } = found(suite.run);
  const { status, conclusion, updatedAt } = suiteProgress(suite.repo, suite);
  return {
    id,
    node_id: nodeId,
    name: workflow.name,
    path: workflow.path,
    workflow_id: workflow.id,
    check_suite_id: suite.id,
    run_number: number,
    run_attempt: 1,
    event,
    status,
    conclusion,
    head_branch: branch,
    head_sha: suite.sha,
    html_url: `${suite.repo.htmlUrl}/actions/runs/${id}`,
    created_at: iso(suite.createdAt),
    run_started_at: iso(suite.createdAt),
    updated_at: iso(updatedAt),
  };
}

function listRuns(call: Call, workflow?: Workflow): Reply {
  const { branch, event, head_sha, status } = call.query;
  const runs = runSuites(call.repo)
    .filter(({ run }) => !workflow || run?.workflow === workflow)
    .sort((a, b) => b.id - a.id)
    .map(runJson)
    .filter((run) => run.head_branch === (branch ?? run.head_branch) && run.event === (event ?? run.event))
    .filter((run) => run.head_sha === (head_sha ?? run.head_sha))
    .filter((run) => !status || status === run.status || status === run.conclusion);
  return countedPage(call, "workflow_runs", runs, (run) => run);
}

function jobJson({ id, suite, name, status, conclusion, startedAt, completedAt, detailsUrl }: CheckRun) {
  return {
    id,
    run_id: found(suite.run).id,
    head_sha: suite.sha,
    name,
    status,
    conclusion,
    html_url: detailsUrl,
    started_at: iso(startedAt),
    completed_at: iso(completedAt),
  };
}

function setWorkflowState(call: Call, state: string): Reply {
  requireWrite(call.repo, call.token, "actions");
  findWorkflow(call).state = state;
  return noContent;
}

export const actionsRoutes: Routes = {
  scopes: ["actions"],
  handlers: {
    "GET /actions/workflows": (call) => countedPage(call, "workflows", workflows(call.repo), workflowJson),
    "GET /actions/workflows/{workflow_id}": (call) => ok(workflowJson(findWorkflow(call))),
    "PUT /actions/workflows/{workflow_id}/enable": (call) => setWorkflowState(call, "active"),
    "PUT /actions/workflows/{workflow_id}/disable": (call) => setWorkflowState(call, "disabled_manually"),
    "GET /actions/workflows/{workflow_id}/runs": (call) => listRuns(call, findWorkflow(call)),
    "GET /actions/runs": (call) => listRuns(call),
    "GET /actions/runs/{run_id}": (call) => ok(runJson(findRun(call))),
    "GET /actions/runs/{run_id}/jobs": (call) =>
      countedPage(call, "jobs", suiteProgress(call.repo, findRun(call)).runs, jobJson),
    "GET /actions/jobs/{job_id}": (call) => ok(jobJson(findCheckRun(call, call.params.job_id))),
    "GET /actions/jobs/{job_id}/logs"(call) {
      const job = findCheckRun(call, call.params.job_id);
      found(job.suite.run);
      return { status: 302, headers: { location: `${call.hub.downloadUrl}/logs/${job.nodeId}` } };
    },
  },
};
