// `swarm status`, and the same view in the reaper's job summary.
import assert from "node:assert/strict";
import { test } from "node:test";
import { world } from "./support/world.ts";

const REAPER = { workflow: "agent-reaper", path: ".github/workflows/agent-reaper.yml", event: "schedule" };
const ESCAPE = "\u001b";

async function claimed(w, title) {
  const issue = w.ready({ title });
  assert.equal((await w.swarm(["claim", issue, "--agent", "ada"])).code, 0);
  return issue;
}

async function submitted(w, title) {
  const issue = await claimed(w, title);
  w.commit(`agent/issue-${issue}`, { [`${issue}.txt`]: "work\n" });
  const { json } = await w.swarm(["submit", issue, "--generation", 1, "--json"]);
  w.check(json.pr, "test");
  return { issue, pr: json.pr };
}

/** One issue in each state that the view has a place for. */
async function morning(w) {
  const merged = await submitted(w, "Add retry");
  w.review(merged.pr, "APPROVE");
  assert.equal((await w.swarm(["merge", merged.issue])).code, 0);
  const closed = await submitted(w, "Drop the cache");
  w.close(closed.pr);
  await w.swarm("reap");
  const amend = await submitted(w, "Page the list");
  w.review(amend.pr, "REQUEST_CHANGES", { body: "Off by one." });
  const working = await claimed(w, "Parse dates");
  const [next, urgent, waiting, a, b] = ["Next", "Urgent", "Waiting", "A", "B"].map((title) => w.ready({ title }));
  w.label(urgent, "priority:P0");
  w.block(waiting, working);
  w.block(a, b);
  w.block(b, a);
  w.advance(25 * 60);
  return { merged, closed, amend, working, next, urgent, waiting, a, b };
}

test("status puts what needs a person first, gives every reason, and writes nothing", async (t) => {
  const w = await world(t);
  const it = await morning(w);

  const { value, writes } = await w.count(() => w.swarm("status --json"), { latencyMs: 0 });
  const { needs_person, claims, pulls, merged, queue, quota } = value.json;
  assert.deepEqual([value.code, writes], [0, 0]);
  assert.deepEqual(
    needs_person.map(({ issue, reason }) => [issue, reason.code]),
    [
      [it.closed.issue, "pr_closed"],
      [it.a, "deadlock"],
      [it.b, "deadlock"],
    ],
  );
  assert.deepEqual(
    claims.map(({ issue, agent, overdue }) => [issue, agent, overdue]),
    [[it.working, "ada", false]],
  );
  assert.deepEqual(
    pulls.map(({ pr, step, rounds }) => [pr, step.kind, rounds]),
    [[it.amend.pr, "amend", 1]],
  );
  assert.deepEqual(
    merged.map(({ issue, pr }) => ({ issue, pr })),
    [it.merged],
  );
  assert.deepEqual(
    queue.map(({ issue, obstacle }) => [issue, obstacle?.code]),
    [
      [it.urgent, undefined],
      [it.next, undefined],
      [it.waiting, "waiting"],
      [it.a, "deadlock"],
      [it.b, "deadlock"],
    ],
  );
  assert.ok(quota.rest.remaining < quota.rest.limit && quota.graphql.remaining < quota.graphql.limit);

  const { stdout } = await w.swarm("status");
  assert.match(stdout, /^Needs a person \(3\)\n +#3 +Drop the cache +pull request #4 was closed.*\n +Close the issue/);
  assert.match(stdout, /#7 +Parse dates +ada +build, generation 1 +held 2\dm\n/);
  assert.match(stdout, /#10 +Waiting +#10 waits on #7\n/);

  const { summary, result } = await w.action("reaper");
  const { stdout: markdown } = await w.swarm("status --markdown");
  for (const page of [summary, markdown]) {
    assert.match(page, /\| \[#5\]\(http\S+\/issues\/5\) \| Page the list \| \[PR #6\].* \| needs an amend \|/);
    assert.match(page, /```mermaid\nflowchart LR\n {2}n0\["#35;7 Parse dates"\] --> n1\["#35;10 Waiting"\]\n/);
  }
  assert.deepEqual(Object.keys(result), Object.keys((await w.swarm("reap --json")).json));

  w.advance(2 * 86400);
  const later = (await w.swarm("status --json")).json;
  assert.deepEqual([later.merged, later.claims[0].overdue], [[], true]);
  assert.equal((await w.swarm("status --since 3d --json")).json.merged.length, 1);
});

test("colour and links are for terminals, and a title can forge neither", async (t) => {
  const w = await world(t);
  const issue = w.ready({ title: `${ESCAPE}[2J"]-->x|<b>@bot` });
  w.block(issue, w.issue({ title: "First" }));

  const coloured = await w.swarm("status", { env: { CLICOLOR_FORCE: "1" } });
  assert.ok(coloured.stdout.includes(`${ESCAPE}]8;;${w.repo.htmlUrl}/issues/${issue}${ESCAPE}\\`));
  assert.ok(!coloured.stdout.includes(`${ESCAPE}[2J`));
  for (const env of [{}, { CLICOLOR_FORCE: "1", NO_COLOR: "1" }]) {
    assert.ok(!(await w.swarm("status", { env })).stdout.includes(ESCAPE));
  }
  assert.doesNotMatch((await w.swarm("status --markdown")).stdout, /"\]-->|<b>|@bot|x\|/);
});

test("status says so when the reaper last ran 3 days ago, the swarm is paused or the base is red", async (t) => {
  const w = await world(t, { defaultBranch: "trunk" });
  w.check("trunk", "swarm reaper", "success", REAPER);
  assert.match((await w.swarm("status")).stdout, /^Nothing is in flight.*\nSweeps: the reaper last ran 0m ago/);

  w.advance(3 * 86400);
  w.check("trunk", "swarm reaper", "skipped", { ...REAPER, event: "pull_request" });
  w.check("trunk", "test", "failure", { event: "push" });
  await w.swarm("pause");
  const { stdout } = await w.swarm("status");
  assert.match(
    stdout,
    /^Alerts\n +the swarm is paused[^]*trunk fails test[^]*the reaper last ran 3 days ago\n.*enable/,
  );
});

test("an issue that cannot be read is shown as such, and the rest still are", async (t) => {
  const w = await world(t);
  const [broken, sound] = [await claimed(w, "Broken"), await claimed(w, "Sound")];
  w.setRef(`refs/swarm/live/${broken}/1`, w.emptyCommit("not a record", []));
  const { code, json } = await w.swarm("status --json");
  assert.deepEqual([code, json.failures[0].issue, json.claims.map((it) => it.issue)], [1, broken, [sound]]);
});

test("100 claims and 1,000 open issues take at most 20 requests, and add one to a sweep", async (t) => {
  const w = await world(t);
  const first = await claimed(w, "First");
  const [record, [stamp]] = [w.message(`refs/swarm/issues/${first}`), w.comments(first).slice(-1)];
  const issues = [first];
  while (issues.length < 100) {
    const issue = w.ready({ title: "First" });
    const tip = w.emptyCommit(record.replace(`"issue":${first},`, `"issue":${issue},`), []);
    for (const name of [`refs/swarm/issues/${issue}`, `refs/swarm/live/${issue}/1`]) w.setRef(name, tip);
    w.setRef(`refs/heads/agent/issue-${issue}`, "main");
    w.unlabel(issue, "status:ready");
    w.label(issue, "status:in-progress", "agent:ada");
    w.comment(issue, stamp, { as: "agent" });
    issues.push(issue);
  }
  for (const issue of issues) {
    w.commit(`agent/issue-${issue}`, { [`${issue}.txt`]: "work\n" });
    w.pull(`agent/issue-${issue}`, { as: "agent" });
  }
  for (let count = 0; count < 900; count++) w.ready({ title: `Task ${count}` });

  const { requests, value } = await w.count(() => w.swarm("status --json"), { latencyMs: 0 });
  const { claims, pulls, queue } = value.json;
  assert.deepEqual([claims.length, pulls.length, queue.filter((it) => !it.obstacle).length], [100, 100, 900]);
  assert.ok(requests <= 20, `${requests} requests`);
  t.diagnostic(`status: ${requests} requests`);

  const cli = await w.count(() => w.swarm("reap --dry-run"), { latencyMs: 0 });
  const action = await w.count(() => w.action("reaper", { inputs: { "dry-run": true } }), { latencyMs: 0 });
  assert.equal(action.requests, cli.requests + 1);
  assert.match(action.value.summary, /Only the oldest 50 ready/);
});
