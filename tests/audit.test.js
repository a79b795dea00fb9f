import assert from "node:assert/strict";
import { test } from "node:test";
import { assertHas, lines } from "./support/scope.js";
import { world } from "./support/world.ts";

/** Merges a pull request after `story` has happened to it. */
function merged(w, name, files, story = () => {}, method = "squash") {
  w.commit(name, files);
  const pr = w.pull(name);
  story(pr, (change) => (w.advance(60), w.commit(name, change)));
  w.advance(60);
  w.merge(pr, { method });
  w.advance(60);
  return pr;
}

async function audit(w, ...args) {
  const ended = await w.swarm(["audit", "--json", ...args]);
  assert.equal(ended.code, 0, ended.stderr);
  return { ...ended.json, of: (pr) => ended.json.pull_requests.find((row) => row.pr === pr) };
}

test("an audit counts the rounds spent and finds merges without evidence", async (t) => {
  const w = await world(t);
  const approvedThenPushed = (change) => (pr, push) => (w.review(pr, "APPROVE"), push(change));
  const clean = merged(w, "clean", { a: "a\n" }, (pr) => w.review(pr, "APPROVE"));
  const looped = merged(w, "looped", { b: "b\n" }, (pr, push) => {
    for (const round of [1, 2, 3]) {
      w.review(pr, "REQUEST_CHANGES");
      w.review(pr, "REQUEST_CHANGES", { as: "maintainer" });
      push({ b: `${round}\n` });
    }
    w.review(pr, "APPROVE");
  });
  const late = merged(w, "late", { c: "c\n" }, (pr) => w.review(pr, "APPROVE", { as: "outsider" }));
  w.review(late, "APPROVE");
  const tidied = merged(w, "tidied", { "d.py": "x=1\n" }, approvedThenPushed({ "d.py": "x = 1\n" }), "merge");
  const changed = merged(w, "changed", { "e.py": "x=1\n" }, approvedThenPushed({ "e.py": "x=2\n" }), "merge");

  const report = await audit(w);
  assertHas(report.of(clean), { rounds: 0, past_cap: false, review: "reviewed" });
  assertHas(report.of(looped), { rounds: 3, past_cap: true, review: "blocked" });
  assert.deepEqual(
    [late, tidied, changed].map((pr) => report.of(pr).review),
    ["none", "reviewed", "outdated"],
  );
  assertHas(report, { merged: 5, past_cap: [looped], without_evidence: [changed, late, looped] });
  assert.deepEqual(
    (await audit(w, "--limit", 2)).pull_requests.map(({ pr }) => pr),
    [changed, tidied],
  );
});

test("the heads of one worker run are one round, also after its claim has finished", async (t) => {
  const w = await world(t);
  const [issue, clone] = [w.ready(), await w.clone()];
  const swarm = async (...args) => {
    const ended = await clone.swarm(args);
    assert.equal(ended.code, 0, ended.stderr);
  };
  await swarm("claim", issue, "--agent", "a");
  await clone.checkout(`agent/issue-${issue}`);
  const heads = [await clone.commit({ a: "1" }), await clone.commit({ a: "2" })];
  await swarm("push", issue);
  await swarm("submit", issue);
  const pr = issue + 1;
  for (const sha of heads) w.review(pr, "REQUEST_CHANGES", { sha });
  w.merge(pr);
  await swarm("reap");
  assertHas((await audit(w)).of(pr), { issue, rounds: 1, review: "blocked" });
});

test("an audit holds sizes against budgets and suggests a ladder, in few requests", async (t) => {
  const w = await world(t);
  for (let n = 1; n <= 20; n++) {
    const files = { [`f${n}`]: lines(n * 20), [`d${n}/Cargo.lock`]: lines(500) };
    merged(w, `topic-${n}`, files, (pr) => w.label(pr, "size:S"));
  }
  const exempt = merged(w, "import", { big: lines(5000) }, (pr) => w.label(pr, "size:exempt"));

  const { value: report, requests, writes } = await w.count(() => audit(w));
  assertHas(report.of(exempt), { added: 5000, size: "exempt", over_budget: false });
  assert.equal(report.over_budget.length, 13);
  assert.deepEqual(
    report.ladder.map(({ suggested }) => suggested),
    [100, 200, 300, 400],
  );
  assert.ok(requests <= 4 && writes === 0, `${requests} requests`);

  const { stdout } = await w.swarm("audit");
  w.config(stdout.slice(stdout.indexOf("[scope.budgets]")));
  assert.deepEqual(
    (await audit(w)).ladder.map(({ budget }) => budget),
    [100, 200, 300, 400],
  );
});

test("an audit of no history says so", async (t) => {
  const w = await world(t);
  assertHas(await audit(w), { merged: 0, ladder: [] });
  assert.match((await w.swarm("audit")).stdout, /No pull request has been merged/);
});
