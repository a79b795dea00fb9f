import assert from "node:assert/strict";
import { test } from "node:test";
import { branch, claim, exits, record } from "./support/worker.js";
import { approvalMarker, world } from "./support/world.ts";

const UPDATE_REFS = { operation: "UpdateRefs" };
const swarmRefs = (w) => Object.keys(w.refs()).filter((name) => name !== "refs/heads/main");
const claimNext = (w, agent = "a") => w.swarm(["claim", "--agent", agent, "--json"]);

test("approve shows the text, posts the marker once and sets ready", async (t) => {
  const w = await world(t);
  const n = w.issue({ title: "Add retry", body: "Visible <!-- and hidden -->\r\n\u001b[2J" });
  exits(await w.swarm(["approve", n]), 3, /admin or maintain/);
  exits(await w.swarm(["approve", n, "--dry-run"], { as: "maintainer" }), 0);
  assert.deepEqual([w.labels(n), w.comments(n)], [[], []]);

  const { stdout } = exits(await w.swarm(["approve", `#${n}`], { as: "maintainer" }), 0);
  assert.equal(stdout, "#1: Add retry\n  | Visible <!-- and hidden -->\n  | \\u{1b}[2J\nApproved #1.\n");
  exits(await w.swarm(["approve", n], { as: "maintainer" }), 0);
  assert.deepEqual(w.labels(n), ["status:ready"]);
  assert.equal(w.comments(n).length, 1);
  assert.ok(w.comments(n)[0].startsWith(approvalMarker(w.get(n).title, w.get(n).body)));
});

test("a configured approver, and the maintain role, approve", async (t) => {
  const w = await world(t);
  w.user("keeper", { role: "maintain" });
  w.config('approvers = ["@Reviewer "]');
  for (const as of ["reviewer", "keeper"]) {
    const n = w.issue();
    exits(await w.swarm(["approve", n], { as }), 0);
    exits(await claim(w, n), 0);
  }
});

test("a won first claim takes at most 6 requests in 4 round trips, and one more of each with a ledger", async (t) => {
  const w = await world(t);
  const n = w.ready();
  const first = await w.count(() => claim(w, n), { latencyMs: 150 });
  assert.deepEqual([first.value.json.issue, first.value.json.generation, first.value.json.branch], [n, 1, branch(n)]);
  assert.ok(first.requests <= 6 && first.roundTrips <= 4, `${first.requests} in ${first.roundTrips}`);
  assert.deepEqual(swarmRefs(w), [`refs/heads/${branch(n)}`, `refs/swarm/issues/${n}`, `refs/swarm/live/${n}/1`]);
  assert.deepEqual(w.labels(n), ["agent:a", "status:in-progress"]);

  exits(await w.swarm(["release", n, "--generation", 1]), 0);
  const second = await w.count(() => claim(w, n, "b"), { latencyMs: 150 });
  assert.equal(second.value.json.generation, 2);
  assert.ok(second.requests <= 7 && second.roundTrips <= 5, `${second.requests} in ${second.roundTrips}`);

  w.ready();
  const next = await w.count(() => claimNext(w, "c"));
  assert.ok(next.value.code === 0 && next.requests <= 6, `${next.requests}`);
});

test("32 processes race for one issue, 20 times over: one wins, and the rest exit 4 and write no label", async (t) => {
  const w = await world(t, { switches: { primaryLimits: false } });
  for (let round = 0; round < 20; round++) {
    const n = w.ready();
    // Holding the first few transactions until they are all there makes sure that the race is a real one.
    const gate = withResolvers();
    let arrived = 0;
    w.intercept(UPDATE_REFS, () => (++arrived === 8 ? gate.resolve() : gate.promise), { times: 8 });
    const results = await Promise.all(Array.from({ length: 32 }, (_, racer) => claim(w, n, `r${racer}`)));
    assert.deepEqual(results.map(({ code }) => code).sort(), [0, ...Array(31).fill(4)]);
    assert.deepEqual(w.labels(n), [`agent:r${results.findIndex(({ code }) => code === 0)}`, "status:in-progress"]);
    assert.equal(w.comments(n).length, 2);
    assert.equal(record(w, n).sequence, 1);
  }
});

function withResolvers() {
  let resolve;
  return { promise: new Promise((done) => (resolve = done)), resolve };
}

test("a plain POST /git/refs claimant and ours exclude each other", async (t) => {
  const w = await world(t);
  const plain = (n) =>
    w.rest("POST /git/refs", { ref: `refs/heads/${branch(n)}`, sha: w.sha("main") }, { as: "agent" });
  const [before, during, after] = [w.ready(), w.ready(), w.ready()];
  assert.equal((await plain(before)).status, 201);
  exits(await claim(w, before), 4);
  w.intercept(UPDATE_REFS, () => plain(during));
  exits(await claim(w, during), 4);
  assert.deepEqual(w.refs("refs/swarm/"), {});
  exits(await claim(w, after), 0);
  assert.equal((await plain(after)).status, 422);
});

test("two agents ask for the next issue at once, and get one each", async (t) => {
  const w = await world(t);
  const issues = [w.ready(), w.ready()];
  const held = w.pause(UPDATE_REFS);
  const slow = claimNext(w, "slow");
  await held.reached;
  const quick = await claimNext(w, "quick");
  held.release();
  assert.deepEqual([quick.json.issue, (await slow).json.issue], issues);
  exits(await claimNext(w), 3, /no issue is ready/);
});

test("the next issue is the eligible one with the best priority, then the oldest", async (t) => {
  const w = await world(t);
  const plain = w.ready();
  const [blocked, older, newer] = [["needs:design"], [], []].map((more) =>
    w.ready({ labels: ["Priority:P1", ...more] }),
  );
  const taken = [];
  for (let index = 0; index < 3; index++) taken.push((await claimNext(w)).json.issue);
  assert.deepEqual(taken, [older, newer, plain]);
  exits(await claimNext(w), 3, new RegExp(`#${blocked} is labelled .needs:design`));
});

for (const [name, fault] of Object.entries({ "is lost": { reset: true }, "is a 504": { status: 504 } })) {
  test(`a claim that lands while its answer ${name} finds out that it won`, async (t) => {
    const w = await world(t);
    const n = w.ready();
    w.fault(UPDATE_REFS, { ...fault, land: true });
    w.fault({ path: `git/ref/swarm/issues/${n}` }, { stale: true }, { skip: 1 });
    assert.equal(exits(await claim(w, n), 0).json.generation, 1);
    assert.deepEqual([record(w, n).sequence, w.labels(n)], [1, ["agent:a", "status:in-progress"]]);
  });
}

test("a write that keeps failing while nothing moves is sent 4 times, and is exit 1, not lost", async (t) => {
  const w = await world(t);
  const n = w.ready();
  const body = { data: { updateRefs: null }, errors: [{ message: "Reference update failed" }] };
  const fault = w.fault(UPDATE_REFS, { status: 200, body }, { times: Infinity });
  exits(await claim(w, n), 1, /Reference update failed/);
  assert.deepEqual([fault.hits, swarmRefs(w), w.labels(n)], [4, [], ["status:ready"]]);
});

test("a read that fails is exit 1 with the cause, not a refusal", async (t) => {
  const w = await world(t);
  const n = w.ready();
  const faults = [
    [{ kind: "graphql" }, { status: 403, body: { message: "Resource not accessible" } }, /403/],
    [{ kind: "graphql" }, { status: 502 }, /502/],
    [{ kind: "graphql" }, { partial: /comments/ }, /GraphQL/],
    [{ path: "git/ref/swarm" }, { status: 500 }, /500/],
  ];
  for (const [matcher, fault, cause] of faults) {
    const hook = w.fault(matcher, fault, { times: Infinity });
    exits(await claim(w, n), 1, cause);
    hook.remove();
  }
  const https = w.url.replace("http:", "https:");
  exits(
    await claim(w, n, "a", { env: { GITHUB_API_URL: https, GITHUB_GRAPHQL_URL: `${https}/graphql` } }),
    1,
    /no answer/,
  );
  assert.deepEqual(swarmRefs(w), []);
});

test("a claim holds even if its labels cannot be written, and the next sweep writes them", async (t) => {
  const w = await world(t);
  const n = w.ready();
  const fault = w.fault((it) => it.operation === "Edits" || it.path.endsWith("/labels"), { status: 403 }, { times: 2 });
  assert.ok(exits(await claim(w, n), 0).json.warning);
  assert.deepEqual([fault.hits, w.labels(n)], [2, ["status:ready"]]);
  exits(await w.swarm("reap"), 0, /stamped/);
  assert.deepEqual(w.labels(n), ["agent:a", "status:in-progress"]);
});

test("the approval is found as comment 101, and when the list of collaborators is withheld", async (t) => {
  const w = await world(t);
  const n = w.issue();
  for (let index = 0; index < 100; index++) w.comment(n, `Chatter ${index}`, { as: "outsider" });
  w.approve(n);
  w.fault({ kind: "graphql" }, { partial: /collaborators/ }, { times: Infinity });
  exits(await claim(w, n), 0);
});

test("what intake refuses gets its reason, and no ref", async (t) => {
  const w = await world(t);
  const marked = (form, as) => {
    const n = w.issue({ title: "T", body: "B", labels: ["status:ready"] });
    return { n, comment: w.comment(n, form.replace("M", approvalMarker("T", "B")), { as }) };
  };
  const ready = (change) => {
    const n = w.ready({ body: "B" });
    change(n);
    return n;
  };
  const tampered = marked("M");
  w.editComment(tampered.comment, `${approvalMarker("T", "B")} `, { as: "agent" });
  w.commit("topic", { "a.txt": "a" });
  const dropped = w.issue();
  w.close(dropped, { reason: "not_planned" });
  const cases = [
    [ready((n) => w.edit(n, { body: "B and more" })), /edited after/],
    [ready((n) => w.edit(n, { title: "Another" })), /edited after/],
    [marked("> M").n, /quoted/],
    [marked("```\r\nM\r\n```").n, /in code/],
    [marked("M", "outsider").n, /not posted by an approver/],
    [marked("M", "agent").n, /not posted by an approver/],
    [tampered.n, /somebody else edited/],
    [w.issue({ labels: ["status:ready"] }), /no approval/],
    [w.pull("topic"), /is a pull request/],
    [9999, /no issue #9999/],
    [ready((n) => w.unlabel(n, "status:ready")), /not labelled/],
    [ready((n) => w.label(n, "Status: Blocked")), /status:blocked/],
    [ready((n) => w.label(n, "blocked-by:legal")), /blocked-by:legal/],
    [ready((n) => w.label(n, "agent:human")), /agent:human/],
    [ready((n) => w.assign(n, "reviewer")), /assigned to reviewer/],
    [ready((n) => w.block(n, w.issue())), /waits on #/],
    [ready((n) => w.block(n, dropped)), /closed without being done/],
    [ready((n) => w.close(n)), /is closed/],
  ];
  for (const [n, reason] of cases) {
    const { json } = exits(await claim(w, n), 3, reason);
    assert.ok(json.error.next, `no next step for ${json.error.code}`);
  }
  const fine = ready((n) => w.assign(n, "agent"));
  const pause = w.issue({ labels: ["Swarm:Paused"] });
  exits(await claim(w, fine), 3, /paused/);
  assert.deepEqual({ ...w.refs("refs/swarm/"), ...w.refs("refs/heads/agent/") }, {});
  w.close(pause);
  w.edit(fine, { body: "B\r\n" });
  exits(await claim(w, fine), 0);
});

test("issue 1 and issue 10 are never confused", async (t) => {
  const w = await world(t);
  for (let index = 0; index < 10; index++) w.ready();
  exits(await claim(w, 10), 0);
  exits(await claim(w, 1), 0);
  exits(await w.swarm("release 1 --generation 1"), 0);
  exits(await w.swarm("reap"), 0);
  assert.deepEqual(Object.keys(w.refs("refs/swarm/live/")), ["refs/swarm/live/10/1"]);
  assert.deepEqual([w.labels(1), w.labels(10)], [["status:ready"], ["agent:a", "status:in-progress"]]);
});

test("the third failed attempt is a hand-off, and resume grants three more", async (t) => {
  const w = await world(t);
  const n = w.ready();
  for (const [index, flags] of [[], ["--no-fault"], [], ["--reason", "ask @somebody"]].entries()) {
    exits(await claim(w, n), 0);
    exits(await w.swarm(["release", n, "--generation", index + 1, ...flags]), 0);
  }
  assert.deepEqual(w.labels(n), ["agent:human"]);
  assert.match(w.comments(n).at(-1), /3 attempts at #1 failed \(the last: ask @\u200bsomebody\)/);
  w.unlabel(n, "agent:human");
  w.label(n, "status:ready");
  exits(await claim(w, n), 3, /swarm resume 1/);
  exits(await w.swarm(["resume", n]), 3, /admin or maintain/);
  exits(await w.swarm(["resume", n], { as: "maintainer" }), 0);
  assert.equal(exits(await claim(w, n), 0).json.generation, 5);
});

test("a record of a newer version is refused with 'upgrade', and the next issue is claimed", async (t) => {
  const w = await world(t);
  const [newer, usual] = [w.ready(), w.ready()];
  w.setRef(`refs/swarm/issues/${newer}`, w.emptyCommit('later\n\n{"version":2,"state":"free"}'));
  exits(await claim(w, newer), 1, /upgrade/);
  assert.equal((await claimNext(w)).json.issue, usual);
});

test("a dry run says what it would claim, and writes nothing", async (t) => {
  const w = await world(t);
  const n = w.ready();
  const { value, writes } = await w.count(() => w.swarm("claim --agent a --dry-run --json"));
  assert.deepEqual([value.json.issue, value.json.generation, value.json.dry_run, writes], [n, 1, true, 0]);
});

test("reserve starts above the folder's numbers, and racers never share one", async (t) => {
  const w = await world(t, { files: { "docs/adr/0007-use-rust.md": "", "docs/adr/README.md": "" } });
  const results = await Promise.all(Array.from({ length: 8 }, () => w.swarm("reserve adr --json")));
  assert.deepEqual(
    results.map(({ json }) => json.number).sort((a, b) => a - b),
    [8, 9, 10, 11, 12, 13, 14, 15],
  );
  assert.equal((await w.swarm("reserve ADR")).stdout, "0016\n");
  assert.equal((await w.swarm("reserve migration")).stdout, "0001\n");
  w.fault({ method: "POST", path: "git/refs" }, { land: true, status: 502 });
  assert.equal((await w.swarm("reserve adr")).stdout, "0018\n");
});

test("no number is handed out if the used ones cannot be listed", async (t) => {
  const w = await world(t, { files: { "docs/adr/0007-use-rust.md": "" } });
  for (const matcher of [{ path: "matching-refs" }, { operation: "Folder" }]) {
    const fault = w.fault(matcher, { status: 403 }, { times: Infinity });
    assert.equal(exits(await w.swarm("reserve adr"), 1).stdout, "");
    fault.remove();
  }
  assert.deepEqual(w.refs("refs/swarm/"), {});
});
