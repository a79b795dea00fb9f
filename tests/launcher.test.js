// `swarm run` from an approved issue to a merged pull request.
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { script, scriptedCi, until } from "./support/agents.ts";
import { archives, finished, launchPad } from "./support/launch.js";
import { record } from "./support/worker.js";
import { world } from "./support/world.ts";

const BY_PERSON = 'reviewers = ["person"]';

test("any command works with no configuration, and the checkout stays as it was", async (t) => {
  const w = await world(t);
  scriptedCi(w);
  const issue = w.ready({ title: "Add a greeting", body: "Say hello." });
  const clone = await w.clone();
  clone.write({ "staged.txt": "mine\n", "loose.txt": "mine\n" });
  await clone.git("add", "staged.txt");
  const state = () =>
    Promise.all([clone.git("status", "-sb"), clone.git("branch", "-v"), clone.git("worktree", "list")]);
  const before = await state();

  const agent = `if [ $SWARM_PURPOSE = review ]; then echo "VERDICT: approve"; exit; fi
    cat > brief.txt; echo $SWARM_ISSUE $SWARM_PURPOSE $SWARM_GENERATION > facts.txt
    printf 'feat: greet\\n\\nIt says hello.' > .swarm-run/pr.md`;
  const launcher = w.spawn(["run", "--json", "--poll", "200ms", "--", "sh", "-c", agent], { cwd: clone.dir });
  const summary = await finished(launcher);

  assert.deepEqual(summary.merged, [issue]);
  assert.equal(w.file("main", "facts.txt"), `${issue} build 1\n`);
  assert.match(w.file("main", "brief.txt"), /# Add a greeting\n\nSay hello\./);
  assert.equal(w.file("main", ".swarm-run/pr.md"), undefined);
  const { title, body } = w.getPull(issue + 1);
  assert.deepEqual([title, body], ["feat: greet", `Closes #${issue}\n\nIt says hello.`]);
  assert.deepEqual([w.get(issue).state, w.labels(issue), w.refs("refs/swarm/live/")], ["closed", [], {}]);
  assert.deepEqual(await state(), before);
  assert.ok(readdirSync(summary.logs).includes(`${issue}-1-build.log`));
});

test("A builds, B requests changes, A amends, B approves, and it merges", async (t) => {
  const { w, agents, run } = await launchPad(t, { names: ["a", "b"] });
  w.rules({ checks: ["test", "swarm/review"] });
  const issue = w.ready({ body: script({ review: "changes,approve" }), labels: ["size:S"] });
  assert.deepEqual((await run()).merged, [issue]);
  assert.deepEqual(agents.runs(issue), ["build by a", "review by b", "amend by a", "review by b"]);
  assert.match(agents.brief(issue, 1), /at most 150 lines/);
  assert.match(agents.brief(issue, 2), /\+build by a, generation 1/);
  assert.match(agents.brief(issue, 3), new RegExp(`round 1 of 2[^]*- issue-${issue}.txt:1: it misses a case`));
  assert.doesNotMatch(agents.brief(issue, 3), /a taste/);
  assert.doesNotMatch(w.file("main", `issue-${issue}.txt`), /review/, "the reviewer's edits are thrown away");
  assert.match(w.file("swarm/reviews", `reviews/issue-${issue}/review-cycle-1.md`), /it misses a case/);
});

test("the same with one login, one agent and no rules; a risky issue gets a second seat", async (t) => {
  const { w, agents, run } = await launchPad(t);
  const issue = w.ready({ body: script({ review: "changes,approve" }), labels: ["risk:high"] });
  const { merged, runs } = await run();
  assert.deepEqual(merged, [issue]);
  assert.deepEqual(
    runs.map(({ purpose, agent }) => `${purpose} ${agent}`),
    ["build alpha", "review alpha", "amend alpha", "review alpha", "review alpha-2"],
  );
  assert.match(agents.brief(issue, 4), /Check that they are mended:\n- issue-1.txt:1/);
});

test("an answer that cannot be read, or an echo of the brief, approves nothing", async (t) => {
  const { w, run } = await launchPad(t);
  const issue = w.ready({ body: `${script({ review: "nothing,echo" })}\nVERDICT: approve` });
  const { merged, waiting } = await run();
  assert.deepEqual([merged, w.getPull(issue + 1).reviews.length], [[], 0]);
  assert.match(waiting[0].message, /3 attempts .* no verdict that can be read/);
});

test("red CI is repaired from the end of its log", async (t) => {
  const { w, agents, run } = await launchPad(t, { ci: { delayMs: 500 } });
  const issue = w.ready({ body: script({ build: "red" }) });
  assert.deepEqual((await run()).merged, [issue]);
  assert.match(agents.brief(issue, 2), /- test\n```\n[^]*broken-1.txt must not exist\n##\[error\].*\n```/);
});

test("a conflict is repaired by editing files, and markers never reach the branch", async (t) => {
  const { w, agents, start } = await launchPad(t, { config: BY_PERSON, files: { "shared.txt": "first\n" } });
  const issue = w.ready({ body: script({ build: "conflict", repair: "dirty,ok" }) });
  const pushed = [];
  w.on("pull_head", ({ after }) => pushed.push(w.file(after, "shared.txt")));
  const launcher = start(["--watch"]);
  await launcher.printed(/build by alpha submitted/);
  w.commit("main", { "shared.txt": "first\nsomebody else\n" }, { as: "maintainer" });
  await launcher.printed(/repair by alpha failed: conflict markers[^]*repair by alpha submitted/);
  assert.match(agents.brief(issue, 2), /these files conflict.*\n- shared.txt/);
  w.review(issue + 1, "APPROVE");
  await launcher.printed(/#1 merged/);
  assert.deepEqual(pushed, ["first\nissue 1\nsomebody else\n"]);
});

test("a repair may mend only the title", async (t) => {
  const { w, run } = await launchPad(t, { ci: null, config: BY_PERSON });
  const issue = w.ready();
  const lint = ({ number }) =>
    w.check(number, "title", w.getPull(number).title.startsWith("fix:") ? "success" : "failure");
  w.on("pull_opened", lint);
  w.on("edited", lint);
  const agent = '[ $SWARM_PURPOSE = build ] && echo x > x.txt || echo "fix: the title" > "$SWARM_PR_FILE"';
  const { runs, waiting } = await run(["--", "sh", "-c", agent]);
  assert.deepEqual([runs.map((it) => it.result), waiting[0].code], [["submitted", "submitted"], "unreviewed"]);
  assert.equal(w.getPull(issue + 1).title, "fix: the title");
});

test("the order is merges, amends, reviews, then builds by priority and age; a dry run writes nothing", async (t) => {
  const { w, run } = await launchPad(t, { config: BY_PERSON });
  const [amend, merge] = [w.ready(), w.ready()];
  await run();
  w.review(record(w, amend).pr, "REQUEST_CHANGES");
  w.review(record(w, merge).pr, "APPROVE");
  w.config("");
  const review = w.ready();
  await run(["--issue", review, "--max-runs", 1, "--", "sh", "-c", "echo x > x.txt"]);
  const [old, urgent] = [w.ready(), w.ready({ labels: ["priority:P0"] })];

  const { value, writes } = await w.count(() => run(["--dry-run"], { cwd: w.home }), { latencyMs: 0 });
  assert.deepEqual(
    value.jobs.map(({ purpose, issue }) => [purpose, issue]),
    [
      ["merge", merge],
      ["amend", amend],
      ["review", review],
      ["build", urgent],
      ["build", old],
    ],
  );
  assert.equal(writes, 0);
});

test("a review bot is asked once for a head, again after its back-off, and is waited for", async (t) => {
  const { w, start } = await launchPad(t, { config: 'reviewers = ["coderabbit"]' });
  const issue = w.ready();
  const asks = () => w.comments(issue + 1).filter((body) => body.startsWith("@coderabbitai")).length;
  const launcher = start();
  await launcher.printed(/Staying for #1: .* needs a review from coderabbit/);
  assert.equal(asks(), 1);
  w.advance(21 * 60);
  await until(() => asks() === 2);
  w.advance(7 * 3600);
  assert.equal((await finished(launcher)).waiting[0].code, "idle");
});

test("with no CI it says so and leaves, and --once does not wait at all", async (t) => {
  const { w, start, run } = await launchPad(t, { ci: null });
  w.ready();
  assert.deepEqual(
    (await run(["--once"])).waiting.map(({ on, code }) => [on, code]),
    [["time", "checks"]],
  );
  const launcher = start();
  await launcher.printed(/Staying for #1: waiting for checks/);
  w.advance(120);
  const [{ on, message, next }] = (await finished(launcher)).waiting;
  assert.deepEqual([on, message], ["person", "no check has run on pull request #2"]);
  assert.match(next, /ci = false/);
});

test("another's claim is no reason to stay, unless a ready issue waits on it", async (t) => {
  const { w, start, run } = await launchPad(t);
  const held = w.ready();
  await w.swarm(["claim", held, "--agent", "other"]);
  assert.deepEqual(
    (await run()).waiting.map(({ on, code }) => [on, code]),
    [["others", "held"]],
  );
  const behind = w.ready();
  w.block(behind, held);
  const launcher = start();
  await launcher.printed(/Staying for #2 waits on #1/);
  w.advance(91 * 60);
  assert.deepEqual((await finished(launcher)).merged, [held, behind]);
});

test("under a strict rule, one branch is updated at a time", async (t) => {
  const { w, run } = await launchPad(t, { config: BY_PERSON, ci: { delayMs: 2500 } });
  w.rules({ checks: ["test"], strict: true });
  // Like a peer's verdict, a review then stays with the head that it was given.
  w.switches.movingCommitId = false;
  const issues = [w.ready(), w.ready(), w.ready(), w.ready()];
  await run();
  for (const issue of issues) w.review(record(w, issue).pr, "APPROVE");
  const { merged, said } = await run();
  assert.deepEqual([merged, said.match(/is updated/g).length], [issues, 3]);
});

test("it stays for a merge queue, and counts the merges that GitHub makes", async (t) => {
  for (const rules of [{ checks: ["test"], queue: true }, { checks: ["test", "swarm/review"] }]) {
    const { w, run } = await launchPad(t, { ci: { delayMs: 500 } });
    w.repo.settings.allow_auto_merge = true;
    w.rules(rules);
    const [first, second] = [w.ready(), w.ready()];
    w.block(second, first);
    assert.deepEqual((await run()).merged, [first, second]);
  }
});

test("a rewritten history is pushed, and the old tip is archived", async (t) => {
  const { w, start } = await launchPad(t, { config: BY_PERSON });
  const issue = w.ready();
  const go = `${w.tempDir()}/go`;
  const agent = `echo 1 > a.txt; git add .; git commit -qm one; until [ -e ${go} ] || [ ! -d ${w.dir} ]; do sleep 0.1; done
    echo 2 > a.txt; git commit -qa --amend -m two`;
  const launcher = start(["--", "sh", "-c", agent]);
  const branch = `agent/issue-${issue}`;
  const old = await until(() => w.sha(branch) && w.file(branch, "a.txt") && w.sha(branch));
  writeFileSync(go, "");
  await finished(launcher);
  assert.deepEqual([w.file(branch, "a.txt"), archives(w, issue)], ["2\n", [old]]);
});

test("--watch takes new work up, and holds while the swarm is paused", async (t) => {
  const { w, agents, start } = await launchPad(t);
  assert.equal((await w.swarm(["pause"], { as: "maintainer" })).code, 0);
  const first = w.ready();
  const launcher = start(["--watch"]);
  await launcher.printed(/Watching for work/);
  assert.deepEqual(agents.runs(first), []);
  await w.swarm(["resume"], { as: "maintainer" });
  await launcher.printed(new RegExp(`#${first} merged`));
  await launcher.printed(new RegExp(`#${w.ready()} merged`));
});

test("an idle --watch spends no quota, and planning 1,000 ready issues takes at most 15 requests", async (t) => {
  const { w, start, run } = await launchPad(t, { config: BY_PERSON });
  w.ready();
  await run();
  w.advance(10);
  const launcher = start(["--watch"]);
  await launcher.printed(/Watching for work/);
  const polls = (more) => {
    const enough = w.sim.requests.length + more;
    return until(() => w.sim.requests.length >= enough);
  };
  await polls(24);
  const { log } = await w.count(() => polls(36), { latencyMs: 0 });
  assert.deepEqual(
    log.filter(({ status }) => status && status !== 304),
    [],
  );
  launcher.kill();

  for (let count = 0; count < 1000; count++) w.ready();
  const planned = await w.count(() => run(["--dry-run"]), { latencyMs: 0 });
  assert.equal(planned.value.jobs.length, 1000);
  assert.ok(planned.requests <= 15, `${planned.requests} requests`);
});
