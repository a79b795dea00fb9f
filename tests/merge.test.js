// Merging through the gate: directly, by auto-merge, and by a merge queue.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { GATE, REPOSITORIES, Submission, plain, submitted } from "./support/review.ts";

const AUTO = { settings: { allow_auto_merge: true } };
const MERGE = { method: "PUT", path: /\/merge$/ };

async function approved(w, options) {
  const s = await submitted(w, options);
  w.review(s.pr, "APPROVE");
  return s;
}

async function armed(t) {
  const w = await plain(t, undefined, AUTO);
  w.rules({ checks: [GATE, "ci"] });
  const s = await submitted(w);
  assert.ok(w.getPull(s.pr).autoMerge);
  return [w, s];
}

describe("swarm merge", () => {
  test("an admin's token does not go round a code owner", async (t) => {
    const w = await REPOSITORIES["required checks, code owners and squash only"](t);
    const s = await submitted(w);
    w.review(s.pr, "APPROVE", { as: "maintainer" });
    await s.expect("open", null);
    assert.match(s.standing[0], /waiting for a person/);
    assert.deepEqual([(await s.attempt("merge", [], "maintainer")).code, s.merged], [3, false]);
    w.review(s.pr, "APPROVE");
    await s.must("merge", [], "maintainer");
    assert.ok(s.merged);
  });

  test("nor round a rule that only GitHub's merge state shows", async (t) => {
    const w = await plain(t);
    w.rules({ signatures: true, adminBypass: true });
    const s = await approved(w);
    assert.deepEqual([(await s.attempt("merge", [], "maintainer")).code, s.merged], [3, false]);
  });

  test("it uses a method that both the settings and the rules allow", async (t) => {
    const w = await plain(t, undefined, { settings: { allow_squash_merge: false } });
    w.rules({ linear: true });
    await (await approved(w)).must("merge");
    assert.equal(w.history.find(({ type }) => type === "merged").method, "rebase");
  });

  test("a push that lands just before the merge is not merged", async (t) => {
    const w = await plain(t);
    const s = await approved(w);
    w.intercept(MERGE, () => s.push());
    assert.deepEqual([(await s.attempt("merge")).code, s.merged, s.next], [3, false, ["needs-review"]]);
  });

  test("a merge whose answer is lost is found to have landed", async (t) => {
    const w = await plain(t);
    const s = await approved(w);
    w.fault(MERGE, { status: 502, land: true });
    assert.equal((await s.must("merge")).result, "merged");
    assert.deepEqual(w.refs("refs/swarm/live/"), {});
  });

  test("GITHUB_TOKEN and a dry run merge nothing", async (t) => {
    const w = await plain(t);
    const s = await approved(w);
    assert.equal((await s.attempt("merge", [], "actions")).code, 3);
    const dry = await w.count(() => s.must("merge", ["--dry-run"]), { latencyMs: 0 });
    assert.deepEqual([dry.writes, s.merged], [0, false]);
  });

  test("a refusal that nothing explains ends in a hand-off", async (t) => {
    const w = await plain(t);
    const s = await approved(w);
    w.fault(MERGE, { status: 405, body: { message: "A hook declined it" } }, { times: Infinity });
    assert.equal((await s.attempt("merge")).code, 3);
    await s.expect("open", "human");
    assert.match(s.handoffs[0], /A hook declined it/);
  });

  test("behind a strict rule it updates the branch, and the review survives", async (t) => {
    const w = await plain(t);
    w.rules({ checks: [GATE, "ci"], strict: true });
    const s = await approved(w);
    w.commit("main", { "other.txt": "x" });
    assert.equal((await s.must("merge")).result, "updated");
    await s.expect("shut", null);
    w.check(s.pr, "ci");
    assert.equal((await s.must("merge")).result, "merged");
  });

  test("a pause, a blocking label or an edit shuts an open gate", async (t) => {
    const w = await plain(t);
    const s = await approved(w);
    for (const label of ["swarm:paused", "needs:design"]) {
      await s.expect("open", "needs-merge");
      w.label(s.issue, label);
      assert.deepEqual([(await s.attempt("merge")).code, s.gate], [3, "pending"]);
      w.unlabel(s.issue, label);
    }
    w.edit(s.issue, { body: "And more." });
    assert.deepEqual([(await s.attempt("merge")).code, s.gate, s.next], [3, "pending", ["human"]]);
  });
});

describe("after a merge", () => {
  test("a triage that cannot write refs leaves the claim for the sweep", async (t) => {
    const w = await plain(t);
    const s = await approved(w);
    await s.triage();
    w.merge(s.pr);
    w.user("limited", { login: "github-actions[bot]", permissions: { contents: "read", issues: "write" } });
    assert.equal((await w.swarm(["triage", "--pr", s.pr], { as: "limited" })).code, 0);
    assert.deepEqual([s.next, Object.keys(w.refs("refs/swarm/live/")).length], [[], 1]);
    assert.equal((await w.swarm("reap")).code, 0);
    assert.deepEqual([w.labels(s.issue), w.refs("refs/swarm/live/")], [[], {}]);
  });

  test("a reopened issue is worked again, and a late event leaves its successor alone", async (t) => {
    const w = await plain(t);
    const s = await approved(w);
    const first = s.pr;
    w.merge(first);
    w.reopen(s.issue);
    assert.equal((await w.swarm(["approve", s.issue], { as: "maintainer" })).code, 0);
    assert.equal(await s.claim(), "build");
    await s.triage();
    assert.deepEqual(w.labels(s.issue), ["agent:ada", "status:in-progress"]);
    s.push();
    await s.submit();
    assert.notEqual(s.pr, first);
    await s.expect("shut", "needs-review");
  });
});

describe("auto-merge", () => {
  test("submit arms it where the gate is required, and the open gate merges it", async (t) => {
    const [w, s] = await armed(t);
    w.review(s.pr, "APPROVE");
    assert.equal(s.merged, false);
    await s.triage();
    assert.ok(s.merged);
    await s.triage();
    assert.deepEqual([w.labels(s.issue), w.refs("refs/swarm/live/")], [[], {}]);
  });

  for (const [name, options, checks] of [
    ["the gate is not required", AUTO, ["ci"]],
    ["the repository does not allow it", {}, [GATE, "ci"]],
  ]) {
    test(`it is not armed where ${name}`, async (t) => {
      const w = await plain(t, undefined, options);
      w.rules({ checks });
      const s = await approved(w);
      assert.equal(w.getPull(s.pr).autoMerge, undefined);
      await s.expect("open", "needs-merge");
    });
  }

  test("a pull request that is already clean is merged by submit", async (t) => {
    const w = await plain(t, undefined, AUTO);
    w.rules({ checks: [GATE, "ci"] });
    const s = new Submission(w, true);
    await s.claim();
    s.push();
    w.review(w.pull(s.branch), "APPROVE");
    assert.deepEqual([(await s.submit()).auto_merge, s.merged], ["merged", true]);
  });

  test("a closed issue, or another pull request at the same commit, leaves the gate shut", async (t) => {
    const [w, s] = await armed(t);
    w.setRef("copy", s.head);
    const copy = w.pull("copy");
    w.review(copy, "APPROVE");
    for (const args of [["triage", "--pr", copy], ["triage"], ["reap"]]) {
      assert.deepEqual([(await w.swarm(args)).code, s.gate], [0, "pending"]);
    }
    w.close(s.issue);
    w.review(s.pr, "APPROVE");
    await s.expect("shut", null);
    assert.equal(s.merged, false);
  });

  test("it does not merge under a worker, or after a hand-off", async (t) => {
    const [w, s] = await armed(t);
    w.review(s.pr, "REQUEST_CHANGES");
    await s.claim();
    w.review(s.pr, "APPROVE");
    await s.expect("shut", null, 1);
    w.label(s.issue, "agent:human");
    await s.release();
    await s.expect("open", "human", 1);
    assert.deepEqual([s.merged, w.getPull(s.pr).autoMerge], [false, undefined]);
  });

  test("one that a person armed is disarmed where the gate could not hold it", async (t) => {
    const w = await plain(t, undefined, AUTO);
    w.rules({ checks: ["ci"] });
    const s = await submitted(w, { ci: false });
    const arm = "mutation($id:ID!){enablePullRequestAutoMerge(input:{pullRequestId:$id}){clientMutationId}}";
    await w.graphql(arm, { id: w.getPull(s.pr).nodeId });
    assert.ok(w.getPull(s.pr).autoMerge);
    await s.triage();
    w.check(s.pr, "ci");
    assert.equal(s.merged, false);
  });
});

describe("a merge queue", () => {
  async function queued(t) {
    const w = await plain(t);
    w.rules({ checks: [GATE, "ci"], queue: true });
    const s = await approved(w);
    assert.equal((await s.must("merge")).result, "enqueued");
    return [w, s];
  }
  const group = (w) => Object.values(w.refs("refs/heads/gh-readonly-queue/"))[0];

  test("its commit passes the gate, and it merges", async (t) => {
    const [w, s] = await queued(t);
    await s.expect("open", null);
    w.check(group(w), "ci");
    const event = { action: "checks_requested", merge_group: { head_sha: group(w) } };
    assert.equal((await w.action("triage", { eventName: "merge_group", event })).code, 0);
    assert.ok(s.merged);
  });

  test("a gate that shuts takes it out, and that is not held against it", async (t) => {
    const [w, s] = await queued(t);
    for (let pause = 0; pause < 3; pause += 1) {
      w.label(s.issue, "swarm:paused");
      await s.triage();
      assert.equal(w.repo.queue.length, 0);
      w.unlabel(s.issue, "swarm:paused");
      assert.equal((await s.must("merge")).result, "enqueued");
    }
  });

  test("the third failure in it is a hand-off", async (t) => {
    const [w, s] = await queued(t);
    for (const code of [0, 0, 3]) {
      w.check(group(w), "ci", "failure");
      w.advance(60);
      assert.equal((await s.attempt("merge")).code, code);
    }
    assert.match(s.handoffs[0], /left the merge queue unmerged 3 times/);
  });
});
