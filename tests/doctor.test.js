// `swarm doctor`, and its probe.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CI, newcomer } from "./support/newcomer.ts";
import { world } from "./support/world.ts";

const REAPER = { workflow: "agent-reaper", path: ".github/workflows/agent-reaper.yml", event: "schedule" };
const AGENTS = { codex: 'test "$1 $2 $GH_TOKEN" = "exec --help " && echo "-s, --sandbox <MODE>"' };

/** The codes of all that is not ok, each of which must come with its fix. */
function complaints({ json }) {
  const found = json.findings.filter(({ level }) => level !== "ok");
  assert.ok(found.every(({ next }) => next));
  return found.map(({ level, code }) => `${level} ${code}`);
}

async function healthy(t) {
  const w = await world(t, { files: { ".github/workflows/ci.yml": CI }, settings: { allow_auto_merge: true } });
  const user = await newcomer(w, AGENTS);
  await user.swarm("init");
  await user.publish();
  w.check("main", "swarm reaper", "success", REAPER);
  return { w, ...user };
}

test("doctor leads from a bare repository to a healthy one, and changes nothing", async (t) => {
  const w = await world(t, { settings: { allow_auto_merge: false } });
  const { swarm, publish } = await newcomer(w, AGENTS);
  const before = w.history.length;
  const bare = await swarm("doctor --json");
  assert.deepEqual([bare.code, w.history.length], [1, before]);
  assert.deepEqual(complaints(bare), [
    "problem no_ci",
    "warning missing_labels",
    "problem missing_workflow",
    "problem missing_workflow",
    "warning missing_workflow",
    "warning gate_not_required",
  ]);

  await swarm("init");
  assert.match((await swarm("doctor")).stdout, /agent-triage.yml is not on main\n +Commit it/);
  await publish();
  w.rules({ checks: ["swarm/review"] });
  const pushed = await swarm("doctor --json");
  assert.deepEqual([pushed.code, complaints(pushed)], [0, ["warning reaper_never_ran", "warning no_auto_merge"]]);

  w.check("main", "swarm reaper", "success", REAPER);
  await w.rest(`PATCH /repos/${w.repo.fullName}`, { allow_auto_merge: true });
  assert.deepEqual(complaints(await swarm("doctor --json")), []);
});

test("doctor finds what has decayed: a reaper that last ran 3 days ago, new CI, a broken edit", async (t) => {
  const { w, clone, swarm } = await healthy(t);
  w.advance(3 * 86400);
  await w.rest("PUT /actions/workflows/agent-reaper.yml/disable");
  w.commit("main", { ".github/workflows/lint.yml": CI.replace("CI", "Lint") });
  w.config("ci = false\n");
  clone.write({ ".github/swarm.toml": "\nreveiwers = []\n" });

  const run = await swarm("doctor --json");
  assert.deepEqual(complaints(run), [
    "problem bad_config",
    "problem ci_ignored",
    "problem workflow_off",
    "warning ci_not_followed",
    "problem reaper_late",
    "warning gate_not_required",
  ]);
  assert.match(run.stdout, /line 2: unknown key `reveiwers`.*Add 'Lint' under.*the reaper last ran 3 days ago/);
});

test("doctor names exactly the permissions that the token lacks", async (t) => {
  const { w, swarm } = await healthy(t);
  w.user("narrow", { permissions: { contents: "write", issues: "write", pull_requests: "read", actions: "read" } });
  const narrow = await swarm("doctor", { as: "narrow" });
  assert.equal(narrow.code, 1);
  assert.match(narrow.stdout, /problem +token +narrow's token cannot write pull requests, commit statuses\n +Grant/);
  assert.ok(complaints(await swarm("doctor --json", { as: "outsider" })).includes("problem read_only"));
  assert.ok(complaints(await swarm("doctor --json", { as: "actions" })).includes("warning workflow_token"));
});

test("doctor checks each preset's options against its help, and starts no script of the user's", async (t) => {
  const { w } = await healthy(t);
  const about = async (scripts) => {
    const { json } = await (await newcomer(w, scripts)).swarm("doctor --json");
    return json.findings.filter(({ check }) => check === "agents").map(({ level, message }) => `${level}: ${message}`);
  };
  assert.match((await about({})).join(), /^warning: no agent is on PATH/);
  assert.deepEqual(await about({ codex: "echo --sandbox-mode", gemini: "exit 1" }), [
    "warning: codex's help does not list --sandbox",
    "warning: `gemini --help` does not work",
  ]);
  w.config('run.time_limit = "2h"\nagents.mine.command = ["mine", "--go"]\n');
  assert.match((await about({ mine: "exit 1" })).join(), /^ok: mine is .*,problem: the time limit is 2h/);
});

async function probed(t, options, prepare = () => {}) {
  const w = await world(t, { ...options, switches: { activityLagS: 0, ...options?.switches } });
  const { swarm } = await newcomer(w);
  prepare(w);
  const before = JSON.stringify(w.refs("refs/"));
  const run = await swarm("doctor --probe --json");
  const verdicts = (verdict) => run.json.observations.filter((it) => it.verdict === verdict);
  return { w, run, verdicts, isClean: JSON.stringify(w.refs("refs/")) === before };
}

test("the probe tests both transports, cleans up, and reports nothing private", async (t) => {
  const options = {
    repo: "hush-corp/skunkworks",
    defaultBranch: "mainline",
    settings: { private: true },
    plan: "free",
  };
  const { w, run, verdicts, isClean } = await probed(t, options);
  assert.deepEqual([run.code, isClean, verdicts("holds").length], [0, true, 19], run.stdout + run.stderr);
  const mixed = w.history.filter(({ type }) => type === "ref");
  assert.ok(new Set(mixed.filter(({ ref }) => ref.startsWith("refs/swarm/probe/")).map(({ via }) => via)).size >= 3);
  assert.doesNotMatch(run.stdout, /hush|skunk|mainline|maintainer|127\.0\.0\.1/);
  assert.ok(!run.stdout.includes(w.token("maintainer")));
});

test("the probe catches a server that ignores expected values", async (t) => {
  const { run, verdicts, isClean } = await probed(t, { switches: { ignoreExpectedOld: true } });
  assert.deepEqual([run.code, isClean], [1, true]);
  assert.match(verdicts("fails")[0].behaviour, /wrong expected value on the custom ref/);
});

test("the probe keeps the server's words out of its report, and names what it cannot delete", async (t) => {
  const { run, verdicts } = await probed(t, {}, (w) => {
    w.fault({ body: "updateRefs" }, { status: 403, body: { message: "Project Skunkworks is frozen" } }, { times: 99 });
    w.fault({ method: "DELETE", path: /feed/ }, { status: 403 });
  });
  assert.deepEqual([run.code, verdicts("fails")[0].detail], [1, "error `forbidden`"]);
  assert.deepEqual([/Skunkworks/.test(run.stdout), /Skunkworks/.test(run.stderr)], [false, true]);
  assert.match(run.json.left_behind.join(), /^refs\/heads\/agent\/probe-\w+-feed$/);
});
