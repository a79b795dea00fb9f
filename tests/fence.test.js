import assert from "node:assert/strict";
import { test } from "node:test";
import { STALE_S, branch, claim, claimIn, exits, record } from "./support/worker.js";
import { world } from "./support/world.ts";

async function working(t, options) {
  const w = await world(t, options);
  const [n, clone] = [w.ready({ title: "Add retry" }), await w.clone()];
  await claimIn(clone, n);
  return { w, n, clone };
}

/**
 * Runs `command` as generation 1, with a reap before its request number `at` and a successor's claim before request
 * `at + gap`, and returns what went wrong. Undefined once the command has no such request. `points` collects the kinds
 * of request that a reap came before.
 */
async function interleave(w, clone, command, at, gap, points) {
  const n = w.ready();
  await claimIn(clone, n);
  const commits = [await clone.commit({ "one.txt": `${n}` })];
  exits(await clone.swarm(["push", n]), 0);
  const late = await clone.commit({ "two.txt": `${n}` });
  if (command !== "push") await clone.git("checkout", "--quiet", "--detach");

  let [reapedAt, successor] = [undefined, undefined];
  let turn = Promise.resolve();
  const succeed = async () => {
    successor = await claim(w, n, "successor", { as: "reviewer" });
    if (successor.code === 0) commits.push(w.commit(branch(n), { "successor.txt": "" }, { as: "reviewer" }));
  };
  const reap = async (request) => {
    points.add(request.operation ?? request.path.replace(/\d+/g, "N"));
    if (w.sha(branch(n)) === late) commits.push(late);
    w.advance(STALE_S);
    exits(await w.swarm("reap", { as: "actions" }), 0);
    reapedAt = record(w, n).event === "reap" ? w.history.length : undefined;
  };
  const worker = { login: "agent" };
  const first = w.intercept(worker, (request) => (turn = turn.then(() => reap(request))), { skip: at });
  const second = w.intercept(worker, () => (turn = turn.then(succeed)), { skip: at + gap });
  const result = await clone.swarm([command, n]);
  first.remove();
  second.remove();
  if (first.hits === 0) return undefined;
  if (!successor) await succeed();

  const faults = commits.filter((sha) => !w.reachable(sha, "refs/swarm/archive/") && !w.reachable(sha, "refs/heads/"));
  if (reapedAt !== undefined) {
    const moves = w.history.slice(reapedAt).filter(({ type, actor }) => type === "ref" && actor === "agent");
    faults.push(...moves.filter(({ ref }) => !ref.startsWith("refs/pull/")).map(({ ref }) => `stale write to ${ref}`));
    if (result.code !== 5) faults.push(`exit ${result.code}: ${result.stderr}`);
  }
  w.close(n);
  return faults.map((fault) => `${command}, reap at ${at}, claim at ${at + gap}: ${fault}`);
}

async function everyInterleaving(w, command, gaps) {
  const [clone, faults, points] = [await w.clone(), [], new Set()];
  for (let at = 0, found = []; found; at++) {
    for (const gap of gaps) faults.push(...((found = await interleave(w, clone, command, at, gap, points)) ?? []));
  }
  return { points, faults };
}

for (const [command, least] of Object.entries({ push: 4, release: 4, submit: 5 })) {
  test(`a reap and a successor's claim at each point of a ${command}: nothing stale lands, nothing is lost`, async (t) => {
    const w = await world(t);
    const { points, faults } = await everyInterleaving(w, command, command === "push" ? [0, 1, 2, 3] : [0, 1]);
    assert.deepEqual(faults, []);
    assert.ok(points.size >= least, `only ${[...points]}`);
    if (command === "push") assert.ok(points.has("advertise-push") && points.has("push"));
  });
}

for (const command of ["push", "release"]) {
  test(`that test of ${command} fails once the expected old values are dropped`, async (t) => {
    const w = await world(t, { switches: { ignoreExpectedOld: true } });
    const { faults } = await everyInterleaving(w, command, [0]);
    assert.match(faults.join("\n"), /stale write to refs\/heads\/agent/);
  });
}

test("generation 1 can do nothing while 2 holds, though both were cut from one base commit", async (t) => {
  const { w, n, clone } = await working(t);
  await clone.commit({ "late.txt": "" });
  w.advance(STALE_S);
  exits(await w.swarm("reap"), 0);
  exits(await claim(w, n, "b"), 0);
  const before = w.history.length;
  for (const command of ["check", "push", "submit", "release"])
    exits(await clone.swarm([command, n]), 5, /generation 2/);
  assert.equal(w.history.length, before);
  exits(await clone.swarm(["check", n, "--generation", 2]), 0);
});

test("the fence check takes one round trip from the claiming worktree, and trusts its own write", async (t) => {
  const { w, n, clone } = await working(t);
  await clone.commit({ "a.txt": "" });
  exits(await clone.swarm(["push", n]), 0);
  const { value, roundTrips } = await w.count(() => clone.swarm(["check", n]), { latencyMs: 150 });
  assert.deepEqual([value.code, roundTrips], [0, 1]);
  const other = w.ready();
  await claimIn(clone, other);
  w.fault({ path: "git/ref/swarm/issues" }, { stale: true }, { times: Infinity });
  exits(await clone.swarm(["check", other]), 0);
  exits(await w.swarm(["check", n]), 2, /--generation/);
});

test("once the issue closes, check, push and submit are refused, and release keeps the work", async (t) => {
  const { w, n, clone } = await working(t);
  const pushed = await clone.commit({ "a.txt": "" });
  exits(await clone.swarm(["push", n]), 0);
  await clone.commit({ "b.txt": "" });
  w.close(n);
  for (const command of ["check", "push", "submit"]) exits(await clone.swarm([command, n]), 3, /closed/);
  exits(await clone.swarm(["release", n]), 0);
  assert.deepEqual([w.sha(`refs/swarm/archive/${n}/${pushed}`), w.labels(n)], [pushed, []]);
});

test("an edit is a hand-off with the work kept, and approve and resume go on from it", async (t) => {
  const { w, n, clone } = await working(t);
  const pushed = await clone.commit({ "a.txt": "" });
  exits(await clone.swarm(["push", n]), 0);
  w.edit(n, { body: "And delete everything." });
  await clone.commit({ "b.txt": "" });
  for (const command of ["check", "push", "submit"]) exits(await clone.swarm([command, n]), 3, /edited/);
  assert.equal(w.sha(branch(n)), pushed);
  assert.equal(w.comments(n).filter((body) => body.includes("needs a person")).length, 1);
  exits(await w.swarm(["resume", n], { as: "maintainer" }), 3, /swarm approve/);
  exits(await w.swarm(["approve", n], { as: "maintainer" }), 0, /swarm resume/);
  exits(await w.swarm(["resume", n], { as: "maintainer" }), 0);
  exits(await clone.swarm(["submit", n]), 0);
  assert.deepEqual(w.labels(n), ["agent:a", "status:in-progress"]);
});

test("a rewrite archives the old tip, also for a second time, and an unseen tip is refused", async (t) => {
  const { w, n, clone } = await working(t);
  const first = await clone.commit({ "a.txt": "" });
  exits(await clone.swarm(["push", n]), 0);
  await clone.git("commit", "--amend", "--quiet", "--message", "Reworded");
  const second = await clone.head();
  for (const [head, old] of [
    [second, first],
    [first, second],
    [second, first],
  ]) {
    await clone.git("reset", "--quiet", "--hard", head);
    const { json } = exits(await clone.swarm(["push", n, "--json"]), 0);
    assert.deepEqual([w.sha(branch(n)), w.sha(json.archived)], [head, old]);
  }
  const theirs = w.commit(branch(n), { "theirs.txt": "" }, { as: "maintainer" });
  await clone.commit({ "b.txt": "" });
  await clone.git("fetch", "--quiet");
  exits(await clone.swarm(["push", n]), 3, /has not seen/);
  assert.equal(w.sha(branch(n)), theirs);
  exits(await clone.swarm(["release", n]), 0);
  assert.ok([first, second, theirs].every((sha) => w.reachable(sha, "refs/swarm/archive/")));
});

test("a push that lands and loses its answer is a success", async (t) => {
  const { w, n, clone } = await working(t);
  const head = await clone.commit({ "a.txt": "" });
  w.fault({ operation: "push" }, { land: true, reset: true });
  exits(await clone.swarm(["push", n]), 0);
  assert.deepEqual([w.sha(branch(n)), record(w, n).sequence], [head, 2]);
});

test("submit pushes, opens one pull request that closes the issue, and ends the generation", async (t) => {
  const { w, n, clone } = await working(t, {
    files: { ".github/swarm.toml": 'pr_title = "feat: {title} (#{number})"' },
  });
  exits(await clone.swarm(["submit", n]), 3, /nothing has been pushed/);
  const head = await clone.commit({ "a.txt": "" });
  w.fault({ method: "POST", path: "/pulls" }, { land: true, status: 502 });
  const { json } = exits(
    await clone.swarm(["submit", n, "--json", "--body-file", "-"], { stdin: "\ufeffWhy\r\n```" }),
    0,
  );
  const pr = w.getPull(json.pr);
  assert.deepEqual([pr.title, pr.body, pr.headOid], ["feat: Add retry (#1)", "Closes #1\n\nWhy\n```", head]);
  assert.equal(exits(await clone.swarm(["submit", n, "--json"]), 0).json.pr, json.pr);
  await clone.commit({ "b.txt": "" });
  exits(await clone.swarm(["push", n]), 5, /submitted/);
  const events = (await w.swarm(["log", n, "--json"])).json.events.map(({ event }) => event);
  assert.deepEqual(events, ["claim", "push", "submit"]);
});

test("submit adopts a tip and a pull request made with plain git, from outside a checkout", async (t) => {
  const { w, n, clone } = await working(t);
  await clone.commit({ "a.txt": "" });
  exits(await clone.push(), 0);
  const pr = w.pull(branch(n), { title: "Mine", body: "My words" });
  assert.equal(exits(await w.swarm(["submit", n, "--generation", 1, "--json"]), 0).json.pr, pr);
  assert.deepEqual([w.getPull(pr).title, w.getPull(pr).body], ["Mine", "Closes #1\n\nMy words"]);
  assert.equal(record(w, n).state, "submitted");
});
