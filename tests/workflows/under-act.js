// The shipped workflows under act, against the simulator. tests/workflows.test.js runs this in a network namespace.
import assert from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { actionNames } from "../../scripts/fingerprint.js";
import { findTool } from "../../scripts/tools.js";
import { Agents, scriptedCi } from "../support/agents.ts";
import { ROOT, SWARM_BIN, world } from "../support/world.ts";
import { claimed, peoplesPull, submitted } from "./scenes.js";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "act must run with loopback as its only network");

const GATE = "swarm/review";

/** Runs a workflow with a token that has only the permissions that it asks for. Returns its log, or null if skipped. */
async function act(w, workflow, eventName, event = {}, { cwd = w.tempDir(), secrets = {}, bin = [] } = {}) {
  const path = join(ROOT, "crates/cli/templates/workflows", `${workflow}.yml`);
  const { on, jobs } = parse(readFileSync(path, "utf8"));
  assert.ok(eventName in on && (on[eventName]?.types?.includes(event.action) ?? true), `${eventName} starts no run`);
  const asked = Object.entries(Object.values(jobs).at(-1).permissions);
  const permissions = Object.fromEntries(asked.map(([scope, level]) => [scope.replace("-", "_"), level]));
  const token = w.user(workflow, { login: "github-actions[bot]", permissions });

  const repository = { full_name: w.repo.fullName, default_branch: "main" };
  writeFileSync(join(cwd, "event.json"), JSON.stringify({ repository, ...event }));
  const variables = {
    GITHUB_API_URL: w.url,
    GITHUB_GRAPHQL_URL: `${w.url}/graphql`,
    GITHUB_SERVER_URL: w.url,
    GITHUB_REPOSITORY: w.repo.fullName,
  };
  const args = [
    ...[eventName, "--workflows", path, "--eventpath", "event.json", "--platform", "ubuntu-latest=-self-hosted"],
    ...["--local-repository", `org/swarm@v1=${release(w)}`, "--action-offline-mode", "--pull=false"],
    ...["--no-cache-server", "--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"],
    ...["--container-daemon-socket", "-", "--secret", "GITHUB_TOKEN"],
    ...Object.keys(secrets).flatMap((name) => ["--secret", name]),
    ...Object.entries(variables).flatMap(([name, value]) => ["--env", `${name}=${value}`]),
  ];
  const env = {
    PATH: [...bin, dirname(process.env.SWARM_NODE ?? process.execPath), process.env.PATH].join(delimiter),
    ...secrets,
    GITHUB_TOKEN: token,
    GH_TOKEN: undefined,
    ACT_DISABLE_VERSION_CHECK: "1",
    DOCKER_HOST: `unix://${cwd}/none.sock`,
  };
  const { code, stdout, stderr } = await w.run(findTool("act"), args, { cwd, env });
  assert.equal(code, 0, stdout + stderr);
  return stdout.includes("Job succeeded") ? stdout : null;
}

/** What a runner downloads for `org/swarm@v1`, without this checkout's build directories, which act would copy. */
function release(w) {
  const dir = w.tempDir();
  for (const name of ["dist", ...actionNames()]) cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  return dir;
}

function workflowRun(w, pr, overrides) {
  const run = { head_sha: w.sha(pr), head_branch: w.getPull(pr).head, head_repository: { full_name: w.repo.fullName } };
  return { action: "completed", workflow_run: { ...run, ...overrides } };
}

test("an agent's pull request is measured, gated, and finished once merged", async (t) => {
  const w = await world(t);
  const { issue, pr } = await submitted(w);
  w.label(issue, "size:XS");
  assert.match(await act(w, "scope-guard", "pull_request", w.pullEvent(pr, "opened")), /budget=50/);

  w.review(pr, "APPROVE");
  await act(w, "agent-triage", "pull_request_review", w.pullEvent(pr, "submitted"));
  assert.equal(w.statusOf(pr, GATE).state, "pending");
  w.check(pr, "test");
  await act(w, "agent-triage", "workflow_run", workflowRun(w, pr));
  assert.equal(w.statusOf(pr, GATE).state, "success");

  const label = { name: "swarm:paused" };
  const pause = { label, issue: { number: w.issue({ labels: [label.name] }), labels: [label] } };
  await act(w, "agent-triage", "issues", { action: "labeled", ...pause });
  assert.equal(w.statusOf(pr, GATE).state, "pending");
  w.unlabel(pause.issue.number, label.name);
  await act(w, "agent-triage", "issues", { action: "unlabeled", label, issue: { ...pause.issue, labels: [] } });
  assert.equal(w.statusOf(pr, GATE).state, "success");

  w.merge(pr);
  assert.equal(await act(w, "agent-triage", "pull_request", w.pullEvent(pr, "closed")), null);
  const closed = { number: issue, state: "closed", labels: w.labels(issue).map((name) => ({ name })) };
  await act(w, "agent-triage", "issues", { action: "closed", issue: closed });
  assert.deepEqual(w.refs("refs/swarm/live/"), {});
});

test("a pull request that is closed unmerged is handed off", async (t) => {
  const w = await world(t);
  const { issue, pr } = await submitted(w);
  w.close(pr);
  await act(w, "agent-triage", "pull_request", w.pullEvent(pr, "closed"));
  assert.deepEqual([w.refs("refs/swarm/live/"), w.labels(issue).includes("agent:human")], [{}, true]);
});

test("triage may cancel an auto-merge that its gate would not hold", async (t) => {
  const w = await world(t, { settings: { allow_auto_merge: true } });
  w.rules({ checks: ["test"] });
  const { pr } = await submitted(w);
  const { node_id: id } = w.pullEvent(pr).pull_request;
  await w.graphql("mutation($id: ID!) { enablePullRequestAutoMerge(input: {pullRequestId: $id}) { __typename } }", {
    id,
  });
  assert.ok(w.getPull(pr).autoMerge);
  await act(w, "agent-triage", "pull_request", w.pullEvent(pr));
  assert.ok(!w.getPull(pr).autoMerge);
});

test("the schedule reaps a silent worker, and a dry run does not", async (t) => {
  const w = await world(t);
  const { issue, branch } = await claimed(w);
  w.advance(91 * 60);
  await act(w, "agent-reaper", "workflow_dispatch", { inputs: { "dry-run": "true" } });
  assert.ok(w.sha(branch));
  await act(w, "agent-reaper", "schedule");
  assert.deepEqual([w.sha(branch), w.labels(issue)], [undefined, ["status:ready"]]);
});

test("people's pull requests, forks and merge-queue commits pass", async (t) => {
  const w = await world(t);
  const [own, fork] = [peoplesPull(w), peoplesPull(w, { repo: w.fork(), as: "outsider" })];
  const queued = w.commit("gh-readonly-queue/main/pr-1", { "queued.txt": "x\n" });
  await act(w, "agent-triage", "pull_request", w.pullEvent(own, "opened"));
  await act(w, "agent-triage", "workflow_run", workflowRun(w, fork, { head_repository: { full_name: "outsider/x" } }));
  await act(w, "agent-triage", "merge_group", { action: "checks_requested", merge_group: { head_sha: queued } });
  for (const target of [own, fork, queued]) assert.equal(w.statusOf(target, GATE)?.state, "success", `${target}`);
});

test("a job starts only for an event that can change something", async (t) => {
  const w = await world(t);
  const { issue, branch, pr } = await submitted(w);
  const other = peoplesPull(w);
  const labelled = (name, labels = ["status:in-progress", name]) => ({
    action: "labeled",
    label: { name },
    issue: { number: issue, labels: labels.map((label) => ({ name: label })) },
  });
  const status = (context, name = branch) => ({ context, state: "success", sha: w.sha(name), branches: [{ name }] });
  const suite = (head_branch) => ({ action: "completed", check_suite: { head_branch, head_sha: w.sha(head_branch) } });
  const comment = (about) => ({ action: "created", issue: { state: "open", ...about } });
  const byStranger = (type) => ({
    ...comment({ number: pr, pull_request: { url: "x" } }),
    comment: { author_association: "NONE" },
    sender: { type },
  });
  const verdict = (data) => ({
    ...w.pullEvent(pr, "submitted"),
    review: { body: `<!-- swarm-verdict ${JSON.stringify(data)} -->` },
  });
  for (const [eventName, starts, skips] of [
    ["pull_request", w.pullEvent(pr, "reopened"), w.pullEvent(pr, "opened")],
    ["pull_request_review", verdict({ cycle: 1 }), verdict({ cycle: 1, generation: 2 })],
    ["issues", labelled("needs:design"), labelled("agent:needs-review")],
    ["issues", labelled("agent:human"), labelled("bug", ["bug"])],
    ["issue_comment", comment({ number: pr, pull_request: { url: "x" } }), comment({ number: issue })],
    ["issue_comment", byStranger("Bot"), byStranger("User")],
    ["status", status("ci/build"), status(GATE)],
    ["check_suite", suite("main"), suite(w.getPull(other).head)],
    ["workflow_run", workflowRun(w, other, { actor: { login: "dependabot[bot]" } }), workflowRun(w, other)],
  ]) {
    assert.ok(await act(w, "agent-triage", eventName, starts), `${eventName} ${JSON.stringify(starts)}`);
    assert.equal(await act(w, "agent-triage", eventName, skips), null);
  }
  assert.equal(await act(w, "agent-triage", "pull_request", w.pullEvent(other, "closed")), null);
});

test("dispatch gives a matrix, whose workers take their issues to merged", async (t) => {
  const w = await world(t);
  const agents = new Agents(w);
  scriptedCi(w);
  w.config(`[run]\nslots = 2\n${agents.toml("alpha")}`);
  const issues = [w.ready(), w.ready(), w.ready()];
  // With both programs on PATH, the workflow installs neither. The stand-in for the vendor's is never run.
  const bin = w.tempDir();
  symlinkSync(SWARM_BIN, join(bin, "swarm"));
  writeFileSync(join(bin, "claude"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const clone = await w.clone();
  await clone.git("remote", "set-url", "origin", `${w.url}/${w.repo.fullName}.git`);
  const dispatch = (secrets) => act(w, "agent-workers", "schedule", {}, { cwd: clone.dir, bin: [bin], secrets });

  await dispatch({});
  assert.deepEqual(agents.events("start"), [], "with no secret, nothing starts");
  const secrets = { SWARM_TOKEN: w.token("agent") };
  await dispatch(secrets);
  assert.deepEqual(
    issues.map((issue) => agents.runs(issue)[0]),
    ["build by alpha", "build by alpha", undefined],
  );
  const isOpen = (issue) => w.get(issue).state === "open";
  for (let pass = 0; pass < 6 && issues.some(isOpen); pass++) await dispatch(secrets);
  assert.deepEqual(issues.filter(isOpen), []);
});
