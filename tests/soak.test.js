/** A short soak, and proof that its checker can fail. `npm run soak` has the long one, and bugs planted in the source. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { skipWithout } from "../scripts/tools.js";
import { EMPTY_TREE, ZERO_OID } from "./github/git/objects.ts";
import { applyRefs } from "./github/model/refs.ts";
import { check } from "./soak/checker.ts";
import { MUTANTS } from "./soak/mutants.ts";
import { night, SIZES } from "./soak/night.ts";
import { Replay } from "./soak/replay.ts";
import { approvalMarker, ROOT, SWARM_BIN, world } from "./support/world.ts";

const SWARM = { as: "launcher-1" };
const BRANCH = "refs/heads/agent/issue-1";
const HOURS = 3600;

/** Plays Swarm's part on issue 1 by hand, so that a test can play it wrongly. */
class Forger {
  record = { state: "free", generation: 0 };
  reads = [];

  constructor(w) {
    this.w = w;
    w.user(SWARM.as);
    w.ready({ title: "Add retry" });
  }

  /** Writes a record, and moves its live ref and `refs` in the same transaction. */
  write(event, fields, refs = {}, via = "graphql") {
    const { w } = this;
    const live = () => `refs/swarm/live/1/${this.record.generation}`;
    const moves = { [live()]: ZERO_OID };
    this.record = { ...this.record, event, ...fields };
    const tip = w.sha("refs/swarm/issues/1");
    const commit = w.emptyCommit(`${event}\n\n${JSON.stringify(this.record)}`, tip ? [tip] : []);
    Object.assign(moves, { "refs/swarm/issues/1": commit }, this.record.state !== "free" && { [live()]: commit }, refs);
    const updates = Object.entries(moves).map(([name, after]) => ({ name, after }));
    applyRefs(w.repo, w.sim.user(SWARM.as), updates, via);
  }

  start(purpose = "build") {
    const [scope_sha256] = approvalMarker("Add retry", "").match(/[0-9a-f]{64}/);
    const run = { state: "working", generation: this.record.generation + 1, purpose, agent: "a", scope_sha256 };
    if (purpose === "build") this.write("claim", run, { [BRANCH]: this.w.sha("main") });
    else this.write("take", run);
  }

  push(generation = this.record.generation, parent = this.w.sha(BRANCH)) {
    const { store } = this.w.repo;
    const author = this.w.repo.identity(this.w.sim.user(SWARM.as).account);
    const tree = store.editTree(EMPTY_TREE, { "README.md": "# Widgets\n", work: `${this.w.history.length}\n` });
    const message = `Work of generation ${generation}`;
    const head = store.writeCommit({ tree, parents: [parent], message, author, committer: author, signed: false });
    this.write("push", {}, { [BRANCH]: head }, "push");
  }

  submit() {
    this.pr ??= this.w.pull("agent/issue-1", { body: "Closes #1", ...SWARM });
    this.write("submit", { state: "submitted" });
  }

  free(event, { archive = true } = {}) {
    const tip = this.w.sha(BRANCH);
    this.write(
      event,
      { state: "free" },
      { [BRANCH]: ZERO_OID, ...(archive && { [`refs/swarm/archive/1/${tip}`]: tip }) },
    );
  }

  /** A pull request with this verdict from CI and from a reviewer. */
  propose(ci = "success", review = "APPROVE") {
    this.start();
    this.push();
    this.submit();
    this.w.check(this.pr, "test", ci);
    if (review) this.w.review(this.pr, review);
  }

  rework(purpose) {
    this.start(purpose);
    this.push();
    this.submit();
  }

  fail() {
    this.start();
    this.note("agent_failed", { number: 1, generation: this.record.generation });
    this.free("release", { archive: false });
  }

  handOff(code, words = "") {
    this.w.comment(1, `<!-- swarm-handoff {"code":"${code}"} -->\n${words}`, SWARM);
    this.w.label(1, "agent:human");
  }

  note(type, details = {}) {
    this.w.sim.hub.record(type, this.w.repo, this.w.sim.user(SWARM.as).account, details);
  }

  judge() {
    return check({ history: this.w.history, reads: this.reads, git: this.w.repo });
  }
}

const later = (f, w) => w.advance(HOURS);
const openGate = (f, w) => w.status(f.pr, "swarm/review", "success", SWARM);
const merge = (f, w) => w.merge(f.pr, SWARM);
const claim = (f) => f.start();
const push = (f) => f.push();
const propose = (ci, review) => (f) => f.propose(ci, review);
const edit = (f, w) => w.edit(1, { body: "Something else" });
const times = (count, act) => Array(count).fill(act);

/** The rule, what it must say, and the history. */
const DOCTORED = [
  [1, /while another held/, claim, (f) => f.start("repair")],
  [1, /generation 1 to 0/, claim, (f) => f.write("release", { state: "free", generation: 0 })],
  [1, /a second agent/, claim, ...times(2, (f) => f.note("agent_started", { number: 1, generation: 1 }))],
  [1, /rewritten/, claim, (f, w) => w.setRef("refs/swarm/issues/1", null)],
  [2, /generation 1 pushed while generation 2/, (f) => f.fail(), claim, (f) => f.push(1)],
  [2, /was submitted/, propose(), push],
  [3, /not archived/, claim, push, (f) => f.free("release", { archive: false })],
  [3, /not archived/, claim, push, (f, w) => f.push(1, w.sha("main"))],
  [4, /no maintainer approved/, edit, later, claim],
  [4, /merged after an edit/, propose(), edit, later, merge],
  [5, /after 60 minutes/, claim, later, push, later, (f) => f.free("reap")],
  [6, /although the issue is blocked/, (f, w) => w.label(1, "needs:design"), later, claim],
  [6, /although the swarm is paused/, (f, w) => w.issue({ labels: ["swarm:paused"] }), later, claim],
  [6, /gate opened although CI/, propose("failure"), openGate],
  [6, /its pull request is open/, propose(), later, (f) => f.free("finish")],
  [7, /CI is not green/, propose("failure"), merge],
  [7, /nobody approved/, propose("success", null), merge],
  [7, /nobody approved/, propose(), (f) => f.rework("repair"), (f, w) => w.check(f.pr, "test"), merge],
  [7, /an amend started after 1/, propose(), ...times(2, (f) => f.rework("amend"))],
  [7, /a repair started after 3/, propose(), ...times(4, (f) => f.rework("repair"))],
  [7, /after 3 had failed/, ...times(4, (f) => f.fail())],
  [8, /wrong status/, claim, (f) => f.note("swept")],
  [8, /gate is open although the issue is closed/, propose(), openGate, (f, w) => w.close(1), (f) => f.note("swept")],
  ["ending", /left submitted/, propose()],
  ["ending", /left free/],
  ["ending", /untrue/, (f) => f.fail(), (f) => f.handOff("failure_cap")],
  ["ending", /untrue/, propose("success", null), later, (f) => f.handOff("idle", "it needs a review")],
  ["ending", /untrue/, propose(), (f, w) => w.advance(7 * HOURS), (f) => f.handOff("idle", "it needs a review")],
];

test("the checker finds the fault in each doctored history", async (t) => {
  for (const [rule, words, ...acts] of DOCTORED) {
    await t.test(`rule ${rule}: ${words.source}`, async (t) => {
      const f = new Forger(await world(t));
      for (const act of acts) act(f, f.w);
      const found = f.judge().violations.filter((violation) => violation.rule === rule);
      assert.match(found.map(({ message }) => message).join("\n"), words);
    });
  }
});

test("the checker passes an honest history, and an edit that came after the last read", async (t) => {
  const f = new Forger(await world(t));
  f.fail();
  f.propose();
  openGate(f, f.w);
  f.reads.push({ seq: f.w.history.length, actor: SWARM.as, numbers: [1] });
  edit(f, f.w);
  later(f, f.w);
  merge(f, f.w);
  f.free("finish");
  f.note("swept");
  assert.deepEqual(f.judge(), { violations: [], endings: { merged: 1 } });
});

test("the checker expects no status:ready on an issue that a person blocked just before its claim", async (t) => {
  const f = new Forger(await world(t));
  f.reads.push({ seq: f.w.history.length, actor: SWARM.as, numbers: [1] });
  f.w.label(1, "needs:design");
  f.fail();
  f.w.unlabel(1, "status:ready");
  f.w.unlabel(1, "needs:design");
  f.note("swept");
  assert.deepEqual(f.judge(), { violations: [], endings: { "blocked by a person": 1 } });
});

test("each planted bug still fits the source", () => {
  for (const [name, { file, from }] of Object.entries(MUTANTS)) {
    assert.equal(readFileSync(join(ROOT, file), "utf8").split(from).length, 2, `${name}: ${file} has changed`);
  }
});

test("a short night of faults breaks no invariant", { skip: skipWithout("faketime") }, async (t) => {
  const result = await night({ ...SIZES.short, seed: 4, bin: SWARM_BIN, signal: AbortSignal.timeout(400_000) });
  // Two runs of a seed differ, so a failure must bring its own evidence.
  for (const { change, moves, record, before } of new Replay(result.trace).steps) {
    if (before.number !== result.violations[0]?.issue) continue;
    const what = [
      record?.event ?? change.type,
      change.label,
      ...moves.map(({ ref, after }) => (after ? ref : `-${ref}`)),
    ];
    t.diagnostic(`${change.seq} ${change.actor}: ${what.filter(Boolean).join(" ")}`);
  }
  assert.deepEqual([...result.violations, ...result.crashes], []);
  assert.ok(result.endings.merged > 0, JSON.stringify(result.endings));
  assert.ok(result.injected["failed requests"] > 0 && result.injected["processes killed"] > 0);
});
