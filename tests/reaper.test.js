import assert from "node:assert/strict";
import { test } from "node:test";
import { STALE_S, branch, claim, exits, record, seedClaim } from "./support/worker.js";
import { world } from "./support/world.ts";

const HOUR_S = 3600;
const WORKING = ["agent:a", "status:in-progress"];

async function claimed(t, options) {
  const w = await world(t, options);
  const n = w.ready();
  exits(await claim(w, n), 0);
  return { w, n };
}

async function submitted(t) {
  const { w, n } = await claimed(t);
  w.commit(branch(n), { "a.txt": "a" });
  const { json } = exits(await w.swarm(["submit", n, "--generation", 1, "--json"]), 0);
  return { w, n, pr: json.pr };
}

/** Sweeps as the reaper's token, and says what became of each issue. */
async function sweep(w, code = 0) {
  const { json } = exits(await w.swarm("reap --json", { as: "actions" }), code);
  return Object.fromEntries(json.issues.map(({ issue, action }) => [issue, action]));
}

test("silent for 91 minutes with no pull request: archived and ready again, whatever the commit's date", async (t) => {
  for (const date of ["1999-01-01", "2099-01-01"]) {
    const { w, n } = await claimed(t);
    // From here on the local clock is a day behind GitHub's.
    w.advance(24 * HOUR_S);
    const tip = w.commit(branch(n), { "a.txt": "a" }, { date });
    w.advance(89 * 60);
    assert.deepEqual(await sweep(w), { [n]: "kept" });
    w.advance(2 * 60);
    const dry = await w.count(() => w.swarm("reap --dry-run"));
    assert.deepEqual([dry.writes, /reaped/.test(dry.value.stdout)], [0, true]);
    assert.deepEqual(await sweep(w), { [n]: "reaped" });
    assert.deepEqual([w.sha(branch(n)), w.sha(`refs/swarm/archive/${n}/${tip}`)], [undefined, tip]);
    assert.deepEqual([w.labels(n), w.refs("refs/swarm/live/")], [["status:ready"], {}]);
    assert.equal((await claim(w, n)).json.archived, `refs/swarm/archive/${n}/${tip}`);
  }
});

test("a new claim is kept though the feed has nothing, or only an earlier generation's entries", async (t) => {
  const { w, n } = await claimed(t);
  w.advance(3);
  assert.deepEqual(await sweep(w), { [n]: "kept" });
  w.advance(STALE_S);
  assert.deepEqual(await sweep(w), { [n]: "reaped" });
  assert.deepEqual(w.refs("refs/swarm/archive/"), {});
  w.advance(5 * HOUR_S);
  w.fault({ operation: "Edits" }, { status: 403 });
  exits(await claim(w, n), 0);
  assert.deepEqual(await sweep(w), { [n]: "stamped" });
  assert.deepEqual(await sweep(w), { [n]: "kept" });
});

test("an outsider's copy of a stamp counts for nothing", async (t) => {
  const { w, n } = await claimed(t);
  w.advance(STALE_S);
  w.comment(n, w.comments(n).at(-1), { as: "outsider" });
  assert.deepEqual(await sweep(w), { [n]: "reaped" });
});

test("a push that the feed lacks keeps the claim, for one more limit at most", async (t) => {
  const { w, n } = await claimed(t, { switches: { activityLagS: 10 * HOUR_S } });
  w.advance(STALE_S);
  w.commit(branch(n), { "a.txt": "a" });
  assert.deepEqual(await sweep(w), { [n]: "stamped" });
  w.advance(STALE_S);
  assert.deepEqual(await sweep(w), { [n]: "reaped" });
});

test("a push between the read and the delete keeps the claim", async (t) => {
  const { w, n } = await claimed(t);
  w.advance(STALE_S);
  let tip;
  w.intercept({ operation: "UpdateRefs" }, () => (tip = w.commit(branch(n), { "a.txt": "a" })));
  await sweep(w);
  assert.deepEqual([w.sha(branch(n)), record(w, n).state, w.labels(n)], [tip, "working", WORKING]);
});

test("one unreadable claim is kept, the others are swept, and the sweep fails", async (t) => {
  const faults = [
    (n) => [{ body: `pr${n.pr}:` }, { status: 502 }],
    (n) => [{ body: `prs${n.issue}:` }, { status: 502 }],
    (n) => [{ kind: "graphql" }, { partial: new RegExp(`prs${n.issue}\\b`) }],
    (n) => [{ path: encodeURIComponent(branch(n.issue)) }, { status: 403 }],
  ];
  for (const [index, fault] of faults.entries()) {
    const { w, n } = await claimed(t);
    const other = seedClaim(w, n);
    const pr = index === 0 && (w.commit(branch(n), { "a.txt": "a" }), w.pull(branch(n)));
    w.advance(STALE_S);
    w.fault(...fault({ issue: n, pr }), { times: Infinity });
    assert.deepEqual(await sweep(w, 1), { [other]: "reaped" });
    assert.deepEqual([record(w, n).state, w.labels(n)], ["working", WORKING]);
  }
});

/** Starts a release, holds its request that `matches`, and then lets that and a sweep's held write land in turn. */
async function releaseAcross(w, n, heldSweep, matches, sweepLandsFirst) {
  const releasing = w.pause(matches);
  const writers = [heldSweep, [releasing, w.swarm(["release", n, "--generation", 1])]];
  await releasing.reached;
  for (const [write, done] of sweepLandsFirst ? writers : writers.toReversed()) {
    write.release();
    exits(await done, 0);
  }
}

test("a sweep whose labels land during or after a release does not lose the issue", async (t) => {
  const removesLabels = (login) => ({ login, body: "removeLabelsFromLabelable" });
  for (const sweepLandsFirst of [true, false]) {
    const { w, n } = await claimed(t);
    // The sweep sees a live claim with both statuses, as it does in the middle of a release.
    w.label(n, "status:ready");
    const sweeping = w.pause(removesLabels("maintainer"));
    const swept = w.swarm(["reap"], { as: "maintainer" });
    await sweeping.reached;
    await releaseAcross(w, n, [sweeping, swept], removesLabels("agent"), sweepLandsFirst);
    await sweep(w);
    assert.deepEqual(w.labels(n), ["status:ready"]);
  }
});

for (const missing of WORKING) {
  test(`a sweep that puts ${missing} back as the claim ends leaves nothing that the next one misses`, async (t) => {
    const labelling = (login, verb) => ({ login, body: `${verb}Labels` });
    for (const [isClosed, sweepLandsFirst] of [
      [false, true],
      [false, false],
      [true, true],
      [true, false],
    ]) {
      const { w, n } = await claimed(t);

      w.unlabel(n, missing);
      const sweeping = w.pause(labelling("maintainer", "add"));
      const swept = w.swarm(["reap"], { as: "maintainer" });
      await sweeping.reached;
      if (isClosed) w.close(n);
      await releaseAcross(w, n, [sweeping, swept], labelling("agent", "remove"), sweepLandsFirst);
      await sweep(w);
      assert.deepEqual(w.labels(n), isClosed ? [] : ["status:ready"], JSON.stringify({ isClosed, sweepLandsFirst }));
    }
  });
}

test("a sweep takes back the claim's labels that it wrote after a release, where no later one would", async (t) => {
  for (const held of ["status:blocked", "agent:human"]) {
    const { w, n } = await claimed(t);
    w.label(n, held);
    w.unlabel(n, "agent:a");
    const sweeping = w.pause({ login: "maintainer", body: "addLabels" });
    const swept = w.swarm(["reap"], { as: "maintainer" });
    await sweeping.reached;
    exits(await w.swarm(["release", n, "--generation", 1]), 0);
    sweeping.release();
    exits(await swept, 0);
    assert.deepEqual(w.labels(n), [held]);
  }
});

test("a pull request that merges between a sweep's two reads is finished, and not handed off", async (t) => {
  const { w, n, pr } = await submitted(t);
  w.advance(7 * HOUR_S);
  const reading = w.pause({ operation: "Pulls" });
  const swept = sweep(w);
  await reading.reached;
  w.merge(pr);
  reading.release();
  assert.deepEqual([await swept, w.labels(n)], [{ [n]: "finished" }, []]);
  assert.ok(!w.comments(n).some((body) => body.includes("swarm-handoff")));
});

test("a sweep that read the ledger before a resume does not hand the issue off again", async (t) => {
  const { w, n, pr } = await submitted(t);
  w.advance(7 * HOUR_S);
  await sweep(w);
  assert.ok(w.labels(n).includes("agent:human"));
  const reading = w.pause({ operation: "Cases" });
  const swept = sweep(w);
  await reading.reached;
  exits(await w.swarm(["resume", n], { as: "maintainer" }), 0);
  reading.release();
  await swept;
  assert.deepEqual([w.labels(n), w.getPull(pr).state], [WORKING, "open"]);
});

test("status:ready is not put back on an issue that a person has blocked", async (t) => {
  for (const label of ["status:blocked", "needs:design"]) {
    const { w, n } = await claimed(t);
    w.label(n, label);
    w.advance(STALE_S);
    assert.deepEqual([await sweep(w), w.labels(n)], [{ [n]: "reaped" }, [label]]);
  }
});

test("an amend that is taken now is kept though the last push was 5 hours ago, and its branch outlives it", async (t) => {
  const { w, n, pr } = await submitted(t);
  w.review(pr, "REQUEST_CHANGES");
  w.advance(5 * HOUR_S);
  assert.equal((await claim(w, n)).json.purpose, "amend");
  assert.deepEqual(await sweep(w), { [n]: "kept" });
  w.advance(STALE_S);
  assert.deepEqual(await sweep(w), { [n]: "reaped" });
  assert.deepEqual([record(w, n).state, w.sha(branch(n))], ["submitted", w.sha(pr)]);
  assert.ok(w.labels(n).includes("agent:needs-amend"));
});

test("the reaper's own writes do not make an idle pull request look active", async (t) => {
  const { w, n, pr } = await submitted(t);
  w.check(pr, "test");
  w.advance(5 * HOUR_S);
  await sweep(w);
  assert.ok(w.labels(n).includes("agent:needs-review"));
  w.advance(HOUR_S + 60);
  await sweep(w);
  await sweep(w);
  assert.ok(w.labels(n).includes("agent:human") && w.sha(branch(n)));
  assert.equal(w.comments(n).filter((body) => /idle for 6h: it needs a review/.test(body)).length, 1);
});

test("the feed's cursors are followed past 100 entries", async (t) => {
  const { w, n } = await claimed(t);
  const others = Array.from({ length: 16 }, () => seedClaim(w, n));
  w.advance(STALE_S);
  for (const other of others) w.commit(branch(other), { "a.txt": "a" });
  for (let index = 0; index < 130; index++) w.commit(branch(n), { "a.txt": `${index}` });
  w.advance(60);
  const { value, log } = await w.count(() => sweep(w));
  assert.deepEqual(new Set(Object.values(value)), new Set(["kept"]));
  assert.equal(log.filter(({ path }) => path.includes("/activity")).length, 2);
  w.advance(STALE_S);
  assert.equal((await sweep(w))[n], "reaped");
});

test("a fork's pull request from a branch of the same name is not this claim's", async (t) => {
  const { w, n } = await claimed(t);
  const repo = w.fork();
  w.commit(branch(n), { "a.txt": "a" }, { repo, as: "outsider" });
  w.pull(branch(n), { repo, as: "outsider" });
  w.advance(STALE_S);
  assert.deepEqual([await sweep(w), w.labels(n)], [{ [n]: "reaped" }, ["status:ready"]]);
});

for (const [when, removed] of [
  ["", []],
  [", although a person had removed the claim's labels", WORKING],
]) {
  test(`a reaper that is killed before any one of its writes is mended by the next${when}`, async (t) => {
    const w = await world(t);
    for (let skip = 0, killed = true; killed; skip++) {
      const n = w.ready();
      exits(await claim(w, n), 0);
      for (const name of removed) w.unlabel(n, name);
      w.advance(STALE_S);
      const doomed = w.spawn("reap");
      const fault = w.fault({ write: true }, { hang: true }, { skip });
      const hook = w.intercept({ write: true }, () => doomed.kill("SIGKILL"), { skip });
      await doomed.done;
      killed = hook.hits > 0;
      [fault, hook].forEach((it) => it.remove());
      await sweep(w);
      assert.deepEqual([w.labels(n), record(w, n).counters.failures], [["status:ready"], 1], `write ${skip}`);
      assert.ok(killed || skip >= 4);
    }
  });
}

test("a merged pull request finishes its issue, with or without its branch", async (t) => {
  for (const deleted of [false, true]) {
    const { w, n, pr } = await submitted(t);
    w.merge(pr);
    if (deleted) w.setRef(branch(n), null);
    assert.deepEqual([await sweep(w), await sweep(w)], [{ [n]: "finished" }, {}]);
    assert.deepEqual([Object.keys(w.refs("refs/swarm/")), w.sha(branch(n))], [[`refs/swarm/issues/${n}`], undefined]);
    assert.deepEqual(w.labels(n), []);
  }
});

test("a pull request that a person closed is archived and handed off, not rebuilt", async (t) => {
  const { w, n, pr } = await submitted(t);
  w.close(pr);
  assert.deepEqual([await sweep(w), w.labels(n)], [{ [n]: "finished" }, ["agent:human"]]);
  assert.ok(w.reachable(w.sha(pr), "refs/swarm/archive/"));
  exits(await w.swarm(["resume", n], { as: "maintainer" }), 0);
  exits(await claim(w, n), 0);
  assert.deepEqual(await sweep(w), { [n]: "kept" });
});

test("a branch with no live ref excludes claimants, and is reaped by the same rule at no cost to the issue", async (t) => {
  const w = await world(t);
  const n = w.ready();
  w.setRef("agent/issue-999", "main");
  for (let incarnation = 0; incarnation < 2; incarnation++) {
    const tip = w.commit(branch(n), { "a.txt": "a" });
    exits(await claim(w, n), 4);
    assert.deepEqual(await sweep(w), { [n]: "stamped" });
    assert.deepEqual(await sweep(w), { [n]: "kept" });
    w.advance(STALE_S);
    assert.deepEqual(await sweep(w), { [n]: "reaped" });
    assert.ok(w.reachable(tip, "refs/swarm/archive/"));
  }
  assert.deepEqual([record(w, n).counters.failures, w.labels(n)], [0, ["status:ready"]]);
});

test("if the archive ref is refused, the branch stays and the issue is handed off", async (t) => {
  const { w, n } = await claimed(t, { switches: { workflowExemption: false } });
  const tip = w.commit(branch(n), { ".github/workflows/new.yml": "on: push" });
  w.advance(STALE_S);
  await sweep(w);
  w.advance(STALE_S);
  assert.equal((await w.count(() => sweep(w))).writes, 0);
  assert.deepEqual([w.sha(branch(n)), w.labels(n)], [tip, ["agent:human"]]);
  assert.match(w.comments(n).at(-1), /refused to archive/);
});

test("people's own use of status:in-progress is left alone", async (t) => {
  const w = await world(t);
  const n = w.issue({ labels: ["status:in-progress"] });
  const { writes, requests } = await w.count(() => sweep(w));
  assert.deepEqual([writes, requests, w.labels(n)], [0, 4, ["status:in-progress"]]);
});

test("a sweep of 100 healthy claims, half with pull requests, takes at most 10 requests; with 5 dead, 35", async (t) => {
  const { w, n } = await claimed(t);
  w.rules({ checks: ["swarm/review"] });
  const issues = [n, ...Array.from({ length: 99 }, (_, index) => seedClaim(w, n, { submitted: index >= 49 }))];
  await sweep(w);
  const healthy = await w.count(() => sweep(w));
  assert.equal(Object.keys(healthy.value).length, 100);
  assert.ok(healthy.requests <= 10 && healthy.writes === 0, `${healthy.requests} requests, ${healthy.writes} writes`);

  w.advance(STALE_S);
  for (const young of issues.slice(5, 50)) w.comment(young, w.comments(young).at(-1), { as: "agent" });
  const mixed = await w.count(() => sweep(w));
  assert.equal(Object.values(mixed.value).filter((action) => action === "reaped").length, 5);
  assert.ok(mixed.requests <= 35, `${mixed.requests} requests`);
});
