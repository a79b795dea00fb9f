// The Actions, run from dist/ as a runner would run them.
import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { ROOT, world } from "./support/world.ts";
import { claimed, peoplesPull, submitted } from "./workflows/scenes.js";

const GATE = "swarm/review";
const READ_ONLY = { actions: "read", checks: "read", contents: "read", issues: "read", pull_requests: "read" };

const onPull = (w, pr, options) => ({ eventName: "pull_request", event: w.pullEvent(pr), ...options });
const metadata = (name) => parse(readFileSync(join(ROOT, name, "action.yml"), "utf8"));

function assertDeclaresItsOutputs(name, run) {
  assert.deepEqual(Object.keys(run.outputs).sort(), Object.keys(metadata(name).outputs).sort());
}

/** The workflow commands that a runner would find in a log. */
function commands({ stdout, stderr }) {
  return `${stdout}\n${stderr}`.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line));
}

/** Options that run `source` in the Action's process before the Action. */
function preload(w, source) {
  const path = join(w.tempDir(), "preload.cjs");
  writeFileSync(path, source);
  return { env: { NODE_OPTIONS: `--require ${JSON.stringify(path)}` } };
}

test("triage opens the gate of a green, approved pull request, and reports as the CLI does", async (t) => {
  const w = await world(t);
  const { issue, pr } = await submitted(w);
  w.check(pr, "test");
  w.review(pr, "APPROVE");

  const planned = await w.count(() => w.action("triage", onPull(w, pr, { inputs: { "dry-run": "True" } })));
  assert.equal(planned.writes, 0);
  assert.match(planned.value.summary, /Dry run/);
  assert.deepEqual(planned.value.result, (await w.swarm(["triage", "--pr", pr, "--dry-run", "--json"])).json);

  const run = await w.action("triage", onPull(w, pr));
  assert.equal(run.code, 0, run.stdout);
  assert.equal(w.statusOf(pr, GATE).state, "success");
  assert.deepEqual(
    { ...run.outputs, result: undefined },
    { issue: `${issue}`, gate: "open", step: "merge", rounds: "0", outcome: "done", result: undefined },
  );
  assert.match(run.summary, new RegExp(`#${pr}`));
  assertDeclaresItsOutputs("triage", run);
});

test("triage finds the pull request from each kind of event", async (t) => {
  const w = await world(t);
  const { issue, pr } = await submitted(w);
  await submitted(w);
  const head_sha = w.sha(pr);
  const events = {
    pull_request_review: w.pullEvent(pr, "submitted"),
    issue_comment: { issue: { number: pr, pull_request: {} } },
    issues: { action: "edited", issue: { number: issue, labels: [] } },
    status: { sha: head_sha },
    workflow_run: { workflow_run: { head_sha, pull_requests: [] } },
    check_suite: { check_suite: { head_sha } },
  };
  for (const [eventName, event] of Object.entries(events)) {
    assert.equal((await w.action("triage", { eventName, event })).outputs.issue, `${issue}`, eventName);
  }
  assert.equal((await w.action("triage", { inputs: { pr: `#${pr}` } })).outputs.issue, `${issue}`);
  assert.equal((await w.action("triage", { eventName: "schedule" })).result.issues.length, 2);
});

test("a fork's read-only token does not fail triage, and the next event passes its pull request", async (t) => {
  const w = await world(t);
  w.user("reader", { login: "github-actions[bot]", permissions: { ...READ_ONLY, statuses: "read" } });
  const fork = peoplesPull(w, { repo: w.fork(), as: "outsider" });

  const run = await w.action("triage", onPull(w, fork, { as: "reader" }));
  assert.deepEqual([run.code, run.result.dry_run, w.statusOf(fork, GATE)], [0, true, undefined]);
  assert.match(run.stdout, /^::notice::.*cannot write/m);

  await w.action("triage", { eventName: "workflow_run", event: { workflow_run: { head_sha: w.sha(fork) } } });
  assert.equal(w.statusOf(fork, GATE).state, "success");

  const misconfigured = await w.action("triage", onPull(w, peoplesPull(w), { as: "reader" }));
  assert.equal(misconfigured.code, 1);
  assert.match(misconfigured.stdout, /^::error::.*HTTP 403.*`permissions:`/m);
});

test("the reaper archives a silent worker's branch, but not in a dry run", async (t) => {
  const w = await world(t);
  const { issue, branch } = await claimed(w);
  const work = w.commit(branch, { "work.txt": "half done\n" });
  w.advance(91 * 60);

  const planned = await w.count(() => w.action("reaper", { inputs: { "dry-run": true } }));
  assert.deepEqual([planned.writes, planned.value.outputs.reaped], [0, `[${issue}]`]);

  const run = await w.action("reaper", { eventName: "schedule" });
  assert.deepEqual([run.code, run.outputs.reaped, run.outputs.finished], [0, `[${issue}]`, "[]"]);
  assert.ok(w.reachable(work, "refs/swarm/archive/") && !w.sha(branch));
  assert.deepEqual(w.labels(issue), ["status:ready"]);
  assertDeclaresItsOutputs("reaper", run);
});

test("scope-guard advises unless it is told to fail, with read permission alone", async (t) => {
  const w = await world(t);
  w.user("reader", { login: "github-actions[bot]", permissions: READ_ONLY });
  const pr = peoplesPull(w, { files: { "src/a.txt": "line\n".repeat(60), "Cargo.lock": "pin\n".repeat(500) } });
  w.label(pr, "size:XS");

  const run = await w.action("scope-guard", onPull(w, pr, { as: "reader", event: w.pullEvent(pr, "labeled") }));
  assert.deepEqual(
    [run.code, run.outputs.added, run.outputs.budget, run.outputs["over-budget"]],
    [0, "60", "50", "true"],
  );
  assert.match(run.stdout, /^::warning::/m);
  assert.match(run.summary, /Cargo\.lock/);
  assert.deepEqual(run.result, (await w.swarm(["scope", "--pr", pr, "--json"])).json);
  assertDeclaresItsOutputs("scope-guard", run);

  const strict = await w.action("scope-guard", { inputs: { pr, "fail-over-budget": true } });
  assert.notEqual(strict.code, 0);
  assert.equal(strict.outputs.added, "60");
});

test("scope-guard classifies a push, and loads the parsers only to compare two files", async (t) => {
  const w = await world(t);
  const pr = peoplesPull(w, { files: { "a.py": "x = f(1)\n" } });
  const push = (content) => {
    const before = w.sha(pr);
    const after = w.commit(w.getPull(pr).head, { "a.py": content });
    return { eventName: "pull_request", event: { ...w.pullEvent(pr), before, after } };
  };
  assert.equal((await w.action("scope-guard", push("x = f( 1 )  # one\n"))).outputs.material, "false");
  assert.equal((await w.action("scope-guard", push("x = f(2)\n"))).outputs.material, "true");

  // A copy of the Action with nothing but what it ships, and then not even the parsers.
  const copy = w.tempDir();
  for (const folder of ["dist", "scope-guard"]) cpSync(join(ROOT, folder), join(copy, folder), { recursive: true });
  rmSync(join(copy, "dist/syntax_bg.wasm"));
  assert.equal((await w.action(join(copy, "scope-guard"), { inputs: { pr } })).outputs.added, "1");

  writeFileSync(join(copy, "dist/syntax.cjs"), "exports.equivalent = () => { throw new WebAssembly.RuntimeError(); }");
  const trapped = await w.action(join(copy, "scope-guard"), push("x = f( 2 )\n"));
  assert.deepEqual([trapped.code, trapped.outputs.material], [0, "true"]);
});

test("other people's text never becomes a workflow command, an output or markup", async (t) => {
  const w = await world(t);
  const text = "x\n::add-mask::a\r::error::b ##[error]c\noutcome=d <img src=e>";
  const pr = peoplesPull(w, { title: text, files: { [`${text}/Cargo.lock`]: "pin\n", "a.txt": "a\n" } });
  w.label(pr, "size:XS");
  const measured = await w.action("scope-guard", { inputs: { pr } });
  assert.deepEqual([measured.outputs.outcome, commands(measured)], ["done", []]);
  assert.deepEqual(measured.result.excluded, [`${text}/Cargo.lock`]);
  assert.doesNotMatch(measured.summary, /<img/);

  w.fault({}, { status: 422, body: { message: text } }, { times: 99 });
  const failed = await w.action("reaper");
  assert.equal(commands(failed).length, 1);
  assert.match(commands(failed)[0], /^::error::.*HTTP 422(?!.*##\[)/);
});

test("a bad input stops the Action before any request, and says which", async (t) => {
  const w = await world(t);
  for (const [name, inputs, message] of [
    ["reaper", { "dry-run": "ture" }, /`dry-run` input is "ture"/],
    ["reaper", { token: "" }, /`token` input is empty/],
    ["triage", { pr: "seven" }, /`pr` input is "seven"/],
    ["scope-guard", {}, /`pr` input/],
  ]) {
    const run = await w.action(name, { inputs });
    assert.deepEqual([run.code, run.outputs.outcome], [2, "usage"]);
    assert.match(commands(run)[0], message);
    assert.match(run.summary, /input/);
  }
  assert.deepEqual(w.sim.requests, []);
});

test("a panic is a failed step with its message", async (t) => {
  const w = await world(t);
  // No duration is negative, so this makes the module's clock panic.
  const run = await w.action("reaper", preload(w, "process.uptime = () => -1;"));
  assert.deepEqual([run.code, run.stderr], [1, ""]);
  assert.match(run.stdout, /^::error::Swarm panicked at .*negative.*Please report it\.\n$/);
});

test("a crash outside the module is a failed step too", async (t) => {
  const w = await world(t);
  const run = await w.action("reaper", preload(w, "process.uptime = () => { throw new RangeError('no\\nroom'); };"));
  assert.deepEqual([run.code, run.stdout], [1, "::error::Swarm crashed: RangeError: no room\n"]);
});
