// Triage through the real binary: the gate, rounds, caps and hand-offs.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { GATE, REPOSITORIES, plain, submitted } from "./support/review.ts";

const HOUR = 3600;
const SOURCE = "def retry():\n    return 1\n";

for (const [name, repository] of Object.entries(REPOSITORIES)) {
  describe(name, () => {
    test("changes are requested in the body, one amend answers them, and it merges", async (t) => {
      const w = await repository(t);
      const s = await submitted(w);
      await s.expect("shut", "needs-review");
      assert.equal((await s.attempt("merge")).code, 3);

      w.review(s.pr, "REQUEST_CHANGES", { body: "The loop never ends." });
      await s.expect("shut", "needs-amend", 1);
      const preview = await w.swarm(["claim", s.issue, "--agent", "ada", "--dry-run"]);
      assert.match(preview.stdout, /The loop never ends\./);
      assert.equal(await s.work(), "amend");
      await s.expect("shut", "needs-review", 1);

      w.review(s.pr, "APPROVE");
      await s.expect("open", "needs-merge", 1);
      assert.equal(s.standing.length, 1);
      await s.must("merge");
      assert.deepEqual([s.merged, w.get(s.issue).state, w.labels(s.issue)], [true, "closed", []]);
      assert.equal(w.history.find(({ type }) => type === "merged").method, "squash");
      assert.equal(w.sha(s.branch), undefined);
    });

    test("a reviewer who objects to every push gets one amend, and one hand-off", async (t) => {
      const w = await repository(t);
      const s = await submitted(w);
      let amends = 0;
      for (let round = 0; round < 4; round += 1) {
        w.review(s.pr, "REQUEST_CHANGES");
        await s.triage();
        if (s.next.includes("needs-amend")) amends += Number((await s.work()) === "amend");
      }
      assert.deepEqual([amends, s.next, s.handoffs.length, s.gate], [1, ["human"], 1, "pending"]);
      assert.match(s.handoffs[0], /cap of 2 review rounds[^]*swarm resume/);
      assert.ok(w.labels(s.issue).includes("agent:review-capped"));

      const other = w.ready();
      assert.equal((await w.swarm("claim --agent ada --json")).json.issue, other);
      w.review(s.pr, "APPROVE");
      await s.expect("open", "human", 2);
      assert.equal((await s.attempt("merge")).code, 3);
    });

    test("a worker that keeps asking, with no triage running, gets one amend", async (t) => {
      const w = await repository(t);
      const s = await submitted(w);
      w.review(s.pr, "REQUEST_CHANGES");
      await s.work();
      for (let ask = 0; ask < 4; ask += 1) {
        w.review(s.pr, "REQUEST_CHANGES");
        w.label(s.issue, "agent:needs-amend");
        assert.equal((await s.attempt("claim", ["--agent", "ada"])).code, 3);
        assert.ok(s.next.includes("human"));
        w.unlabel(s.issue, "agent:human", "agent:review-capped");
      }
      assert.equal(s.handoffs.length, 1);
      assert.deepEqual(Object.keys(w.refs("refs/swarm/live/")), [`refs/swarm/live/${s.issue}/2`]);
    });

    test("a triage that changes nothing costs 3 requests in 2 round trips", async (t) => {
      const w = await repository(t);
      const s = await submitted(w);
      const pushMaterially = () => s.push();
      for (const move of [() => {}, () => w.review(s.pr, "APPROVE"), pushMaterially]) {
        move();
        await s.triage();
        const { requests, roundTrips, writes } = await w.count(() => s.triage(), { latencyMs: 150 });
        assert.ok(requests <= 3 && roundTrips <= 2 && writes === 0, `${requests}, ${roundTrips}, ${writes}`);
      }
    });
  });
}

describe("rounds", () => {
  test("two reviewers at one head are one round, and a draft refunds none", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.review(s.pr, "REQUEST_CHANGES");
    w.review(s.pr, "REQUEST_CHANGES", { as: "maintainer" });
    await s.expect("shut", "needs-amend", 1);
    w.draft(s.pr);
    await s.expect("shut", null, 1);
    w.draft(s.pr, false);
    await s.expect("shut", "needs-amend", 1);
    assert.ok(w.labels(s.issue).includes("agent:round-1"));
  });

  test("rounds that the ledger never saw still stop the amend", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.review(s.pr, "REQUEST_CHANGES");
    s.push();
    w.review(s.pr, "REQUEST_CHANGES");
    await s.expect("shut", "human", 2);
  });

  test("the ledger stops a second amend when only one round can be seen", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.review(s.pr, "REQUEST_CHANGES");
    await s.claim();
    await s.submit();
    assert.equal((await s.attempt("claim", ["--agent", "bea"])).code, 3);
    await s.expect("shut", "human", 1);
  });

  test("an amend that dies is issued again, and spends no round", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.review(s.pr, "REQUEST_CHANGES");
    await s.claim();
    s.push();
    await s.expect("shut", null, 1);
    w.advance(2 * HOUR);
    assert.equal((await w.swarm("reap")).code, 0);
    await s.expect("shut", "needs-amend", 1);
    assert.equal(await s.work(), "amend");
    await s.expect("shut", "needs-review", 1);
  });

  test("resume grants one more amend, and only an approver may", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.label(s.issue, "Agent:Round-2");
    w.review(s.pr, "REQUEST_CHANGES");
    await s.expect("shut", "human", 2);
    assert.equal((await s.attempt("resume")).code, 3);
    await s.must("resume", [], "maintainer");
    await s.expect("shut", "needs-amend", 0);
    await s.work();
    w.review(s.pr, "REQUEST_CHANGES");
    await s.expect("shut", "human", 1);
    assert.equal(s.handoffs.length, 2);
  });
});

describe("checks and conflicts", () => {
  test("a required check that is absent, cancelled, then rerun; an optional one never matters", async (t) => {
    const w = await plain(t);
    w.rules({ checks: [GATE, "ci"] });
    const s = await submitted(w, { ci: false });
    w.review(s.pr, "APPROVE");
    w.check(s.pr, "optional", "failure");
    await s.expect("shut", null);
    w.check(s.pr, "ci", "cancelled");
    await s.expect("shut", "needs-amend");
    w.check(s.pr, "ci");
    await s.expect("open", "needs-merge");
  });

  test("with no rules, a clean review merges nothing before CI has passed", async (t) => {
    const w = await plain(t);
    const s = await submitted(w, { ci: false });
    w.review(s.pr, "APPROVE");
    w.check(s.pr, "triage", "success", { workflow: "agent-triage" });
    assert.equal((await s.attempt("merge")).code, 3);
    w.check(s.pr, "lint");
    w.status(s.pr, "tests", "failure");
    assert.equal((await s.attempt("merge")).code, 3);
    assert.deepEqual([s.merged, s.gate, s.next], [false, "pending", ["needs-amend"]]);
  });

  test("red CI gets three repairs, which are no rounds", async (t) => {
    const w = await plain(t);
    const s = await submitted(w, { ci: false });
    for (let repair = 0; repair < 3; repair += 1) {
      w.check(s.pr, "ci", "failure");
      assert.equal(await s.work(), "repair");
    }
    w.check(s.pr, "ci", "failure");
    await s.expect("shut", "human", 0);
    assert.match(s.handoffs[0], /fails ci, after 3 repairs/);
  });

  test("nothing is concluded while mergeability is unknown", async (t) => {
    const w = await plain(t);
    const s = await submitted(w, { files: { "a.txt": "ours\n" } });
    const unknown = async (commit) => {
      w.commit("main", commit);
      const hook = w.fault({ operation: "Mergeability" }, { status: 422 }, { times: Infinity });
      await s.triage();
      hook.remove();
    };
    await unknown({ "a.txt": "theirs\n" });
    assert.deepEqual([s.next, w.labels(s.issue).includes("agent:conflicted")], [["needs-review"], false]);
    await s.expect("shut", "needs-amend");
    await unknown({ "b.txt": "more\n" });
    assert.deepEqual([s.next, w.labels(s.issue).includes("agent:conflicted")], [["needs-amend"], true]);
  });

  test("a red default branch shuts the gate, but not for priority:P0", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.review(s.pr, "APPROVE");
    w.check("main", "ci", "failure", { event: "push" });
    await s.expect("shut", null);
    w.label(s.issue, "priority:P0");
    await s.expect("open", "needs-merge");
  });

  test("the wait for a red default branch starts when it turns red, however long the merge was due", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.review(s.pr, "APPROVE");
    w.advance(7 * 3600);
    w.check("main", "ci", "failure", { event: "push" });
    await s.expect("shut", null);
    assert.deepEqual(s.handoffs, []);
    w.advance(7 * 3600);
    await s.expect("shut", "human");
    assert.match(s.handoffs[0], /idle for 6h: the default branch is red/);
  });
});

describe("materiality", () => {
  test("a clean review survives a comment and a merge of the base, and no more", async (t) => {
    const w = await plain(t);
    const s = await submitted(w, { files: { "retry.py": SOURCE } });
    w.review(s.pr, "APPROVE");
    s.push({ "retry.py": `# Tries again.\n${SOURCE}` });
    await s.expect("open", "needs-merge");
    w.commit("main", { "other.py": "x = 1\n" });
    w.check(w.commit(s.branch, {}, { merge: "main" }), "ci");
    await s.expect("open", "needs-merge");
    s.push({ "retry.py": SOURCE.replace("1", "2") });
    await s.expect("shut", "needs-review");
  });

  test("a comparison that fails passes nothing, and does not keep the gate from shutting", async (t) => {
    const w = await plain(t);
    const s = await submitted(w, { files: { "retry.py": SOURCE } });
    w.review(s.pr, "APPROVE");
    s.push({ "retry.py": `# Tries again.\n${SOURCE}` });
    const breakComparisons = () => w.fault({ path: "/compare/" }, { status: 403 }, { times: Infinity });
    const fault = breakComparisons();
    assert.deepEqual([(await s.attempt("merge")).code, s.merged], [1, false]);
    fault.remove();
    await s.expect("open", "needs-merge");
    breakComparisons();
    w.review(s.pr, "REQUEST_CHANGES", { as: "maintainer" });
    await s.expect("shut", "needs-amend", 1);
  });

  test("a rebase keeps the review unless it alters an added line", async (t) => {
    const w = await plain(t);
    const s = await submitted(w, { files: { "retry.py": SOURCE } });
    w.review(s.pr, "APPROVE");
    w.commit("main", { "other.py": "x = 1\n" });
    w.check(w.commit(s.branch, { "retry.py": SOURCE }, { from: "main" }), "ci");
    await s.expect("open", "needs-merge");
    w.check(w.commit(s.branch, { "retry.py": SOURCE.replace("1", "2") }, { from: "main" }), "ci");
    await s.expect("shut", "needs-review");
  });

  test("X approves, Y blocks, and the amend changes only a comment: still blocked", async (t) => {
    const w = await plain(t);
    const s = await submitted(w, { files: { "retry.py": SOURCE } });
    w.review(s.pr, "APPROVE", { as: "maintainer" });
    const block = w.review(s.pr, "REQUEST_CHANGES");
    await s.work({ "retry.py": `# Fixed.\n${SOURCE}` });
    await s.expect("shut", "needs-review", 1);
    w.dismiss(block);
    await s.expect("open", "needs-merge", 1);
  });
});

describe("idle pull requests", () => {
  const causes = [
    ["no reviewer", /needs a review/, () => {}],
    ["a check that never starts", /no check has run[^]*ci = false/, (w, s) => w.commit(s.branch, { x: "x" })],
    ["a draft", /is a draft/, (w, s) => w.draft(s.pr)],
    ["a closed issue", /is closed/, (w, s) => w.close(s.issue)],
    [
      "a blocked merge",
      /waiting for a person/,
      (w, s) => {
        w.rules({ approvals: 2 });
        w.review(s.pr, "APPROVE");
      },
    ],
  ];
  for (const [name, cause, arrange] of causes) {
    test(`${name} is handed off after 6 hours`, async (t) => {
      const w = await plain(t);
      const s = await submitted(w);
      arrange(w, s);
      w.advance(5 * HOUR);
      await s.triage();
      assert.deepEqual(s.handoffs, []);
      w.advance(HOUR + 60);
      await s.triage();
      assert.deepEqual([s.next, s.handoffs.length], [["human"], 1]);
      assert.match(s.handoffs[0], cause);
      assert.equal((await w.count(() => s.triage(), { latencyMs: 0 })).writes, 0);
    });
  }

  test("a pause does not count as waiting", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    assert.equal((await w.swarm("pause", { as: "maintainer" })).code, 0);
    w.advance(48 * HOUR);
    await s.expect("shut", null);
    assert.equal((await w.swarm("resume", { as: "maintainer" })).code, 0);
    w.advance(5 * HOUR);
    await s.expect("shut", "needs-review");
    w.advance(2 * HOUR);
    await s.expect("shut", "human");
  });

  test("a push by hand, or a resume, starts the wait again", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.advance(7 * HOUR);
    w.commit(s.branch, { x: "x" });
    await s.expect("shut", null);
    w.advance(7 * HOUR);
    await s.expect("shut", "human");
    await s.must("resume", [], "maintainer");
    await s.expect("shut", null);
  });
});

describe("whose pull request it is", () => {
  test("people's own pass, and so does a fork's with our branch name", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.commit("feature", { "f.txt": "f" });
    const fork = w.fork();
    w.commit(s.branch, { "g.txt": "g" }, { as: "outsider", repo: fork });
    for (const pr of [w.pull("feature"), w.pull(s.branch, { as: "outsider", repo: fork })]) {
      assert.equal((await w.swarm(["triage", "--pr", pr])).code, 0);
      assert.deepEqual([w.statusOf(pr, GATE).state, w.comments(pr)], ["success", []]);
    }
    assert.equal(s.gate, "pending");
  });

  test("a broken configuration does not hold the pull request that mends it", async (t) => {
    const w = await plain(t);
    const s = await submitted(w);
    w.review(s.pr, "APPROVE");
    w.config("reviewers = ['nobody']");
    w.commit("mend", { ".github/swarm.toml": "" });
    const pr = w.pull("mend");
    const { code, stderr } = await w.swarm(["triage", "--pr", pr]);
    assert.match(stderr, /swarm\.toml/);
    assert.deepEqual([code, w.statusOf(pr, GATE)?.state, s.gate], [2, "success", "pending"]);
  });

  test("a work branch that no claim accounts for is gated too", async (t) => {
    const w = await plain(t);
    const branch = `agent/issue-${w.ready()}`;
    w.check(w.commit(branch, { x: "x" }), "ci");
    const pr = w.pull(branch);
    assert.equal((await w.swarm("triage")).code, 0);
    assert.equal(w.statusOf(pr, GATE).state, "pending");
  });
});

test("a dry run, and a read that fails, write nothing", async (t) => {
  const w = await plain(t);
  const s = await submitted(w);
  w.review(s.pr, "APPROVE");
  const dry = await w.count(() => w.swarm(["triage", "--pr", s.pr, "--dry-run"]), { latencyMs: 0 });
  assert.match(dry.value.stdout, /ready to merge/);
  w.fault({ operation: "Pull" }, { partial: "reviews" }, { times: Infinity });
  const failed = await w.count(() => w.swarm(["triage", "--pr", s.pr]), { latencyMs: 0 });
  assert.deepEqual([dry.writes, failed.writes, failed.value.code, s.gate], [0, 0, 1, "pending"]);
});
