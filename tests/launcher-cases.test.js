// What goes wrong for a launcher, and what comes of it.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { script, until } from "./support/agents.ts";
import { archives, finished, isRunning, launchPad } from "./support/launch.js";
import { record } from "./support/worker.js";

/** With a person as the reviewer, a launch ends once its builds are submitted. */
const pad = (t, options = {}) =>
  launchPad(t, { ...options, config: `reviewers = ["person"]\n${options.config ?? ""}` });
const branch = (issue) => `agent/issue-${issue}`;
const failures = (w, issue) => record(w, issue).counters.failures;
const worktrees = async (clone) =>
  (await clone.git("worktree", "list", "--porcelain")).match(/(?<=^worktree ).*/gm).slice(1);
const reasons = ({ waiting }) => Object.fromEntries(waiting.map(({ issue, on, code }) => [issue, `${on} ${code}`]));

/** Everything that a `hang` made, committed or not, is under an archive ref. */
function assertArchived(w, agents, issue) {
  const [tip] = archives(w, issue).filter((sha) => w.file(sha, `dirty-${issue}.txt`));
  assert.ok(tip, "the uncommitted file is on the remote");
  assert.ok(w.reachable(agents.events("commit", issue)[0].detail, `refs/swarm/archive/${issue}/${tip}`));
  assert.ok(!isRunning(agents.events("start", issue)[0].pid));
  return tip;
}

test("the two top issues are ineligible, so the next two run", async (t) => {
  const { w, run } = await pad(t);
  const urgent = { labels: ["priority:P0"] };
  const [edited, assigned, ...next] = [w.ready(urgent), w.ready(urgent), w.ready(), w.ready(), w.ready()];
  w.edit(edited, { body: "Something else." });
  w.assign(assigned, "maintainer");
  const summary = await run(["--slots", 2, "--max-runs", 2]);
  assert.deepEqual([summary.runs.map(({ issue }) => issue).sort(), summary.left], [next.slice(0, 2), 1]);
  assert.match(reasons(summary)[assigned], /person assigned/);
});

test("a freed issue is tried again even if every look has to read the whole backlog", async (t) => {
  const { w, agents, start } = await pad(t);
  const issue = w.ready({ body: script({ build: "nothing,ok" }) });
  const hurry = w.intercept({ path: "sort=updated" }, () => w.advance(21 * 60), { times: Infinity });
  const launcher = start();
  await until(() => agents.runs(issue).length === 2);
  hurry.remove();
  await finished(launcher);
  assert.equal(record(w, issue).state, "submitted");
});

test("two launchers that see one amend, together or later, make one", async (t) => {
  const { w, agents, run } = await pad(t);
  const issue = w.ready();
  await run();
  w.review(issue + 1, "REQUEST_CHANGES", { body: "Handle the empty list." });
  await Promise.all([run(), run()]);
  w.advance(60);
  w.label(issue, "agent:needs-amend");
  await run();
  assert.deepEqual(agents.runs(issue), ["build by alpha", "amend by alpha"]);
  assert.match(agents.brief(issue, 2), /Handle the empty list/);
});

test("a worktree that cannot be made, or a set-up that fails, releases the claim at no cost", async (t) => {
  const { w, agents, start } = await pad(t, { config: '[run]\nsetup = ["sh", "-c", "exit 3"]' });
  const issue = w.ready();
  const file = join(w.tempDir(), "file");
  writeFileSync(file, "");
  assert.match((await finished(start(["--worktrees", file]), 1)).error.message, /git worktree/);
  assert.match((await finished(start(), 1)).error.message, /set-up command failed: exit status: 3/);
  assert.deepEqual([w.labels(issue), w.sha(branch(issue)), failures(w, issue)], [["status:ready"], undefined, 0]);
  assert.deepEqual(agents.runs(issue), []);
});

test("what only the set-up wrote is not the agent's work", async (t) => {
  const { w, run } = await pad(t, { config: '[run]\nsetup = ["sh", "-c", "echo x > litter.txt"]' });
  const issue = w.ready({ body: script({ build: "nothing,dirty" }) });
  assert.deepEqual(
    (await run()).runs.map(({ result }) => result),
    ["failed", "submitted"],
  );
  assert.ok(w.file(branch(issue), `issue-${issue}.txt`), "the launcher commits for an agent that cannot");
  assert.equal(w.file(branch(issue), "litter.txt"), undefined);
});

test("a time-out keeps the commit and the dirty file, and the next brief points to them", async (t) => {
  const { w, agents, run } = await pad(t);
  const issue = w.ready({ body: script({ build: "hang,ok" }) });
  const { runs } = await run(["--time-limit", "6s"]);
  assert.deepEqual([runs[0].cause, runs[1].result], ["it timed out after 6s", "submitted"]);
  assert.ok(agents.brief(issue, 2).includes(assertArchived(w, agents, issue)));
});

test("the whole process group ends with the run", async (t) => {
  const { w, run } = await pad(t);
  const issue = w.ready();
  await run(["--", "sh", "-c", "sleep 600 & echo $! > child.txt"]);
  await until(() => !isRunning(Number(w.file(branch(issue), "child.txt"))));
});

test("the third failed attempt hands the issue off, and there is no fourth", async (t) => {
  const { w, agents, run } = await pad(t);
  const issue = w.ready({ body: script({ build: "crash,nothing" }) });
  assert.equal(reasons(await run())[issue], "person failure_cap");
  await run();
  assert.deepEqual([agents.runs(issue).length, w.labels(issue)], [3, ["agent:human"]]);
  assert.ok(w.reachable(agents.events("commit")[0].detail, "refs/swarm/archive/"));
});

test("an agent that fails at everything is stopped before it ruins the backlog", async (t) => {
  const { w, start } = await pad(t);
  const issues = Array.from({ length: 20 }, () => w.ready());
  const { error } = await finished(start(["--slots", 8, "--", "false"]), 1);
  assert.equal(error.code, "agent_broken");
  assert.ok(issues.filter((issue) => w.labels(issue).includes("status:ready")).length >= 16);
});

test("a vendor that is out of quota cools down, costs no attempt, and is waited for", async (t) => {
  const { w, agents, start } = await pad(t, { names: ["a", "b"] });
  const issue = w.ready({ body: script({ build: "quota,quota,ok" }) });
  const launcher = start();
  await launcher.printed(/Staying for #1: no agent is available/);
  assert.deepEqual([agents.runs(issue), failures(w, issue)], [["build by a", "build by b"], 0]);
  w.advance(16 * 60);
  assert.deepEqual(
    (await finished(launcher)).runs.map(({ result }) => result),
    ["out_of_quota", "out_of_quota", "submitted"],
  );
});

test("after a 429, no slot sends a request until the wait is over", async (t) => {
  const { w, agents, clone, start } = await pad(t);
  const issues = [w.ready({ body: script({ build: "wait" }) }), w.ready({ body: script({ build: "wait" }) })];
  const launcher = start();
  await Promise.all(issues.map((issue) => agents.waiting(issue)));
  w.fault({ path: "sort=updated" }, { status: 429, headers: { "retry-after": "600" } });
  await until(() => w.sim.requests.some(({ status }) => status === 429));
  await launcher.printed(/waiting 10m for GitHub's rate limit/);
  const before = w.sim.requests.length;
  for (const issue of issues) agents.resume(issue);
  // Once a worker has committed what was left, its next step is a request.
  for (const cwd of await worktrees(clone)) {
    while (!(await w.run("git", ["log", "-1"], { cwd })).stdout.includes("Uncommitted"));
  }
  assert.equal(w.sim.requests.length, before);
});

test("8 slots of two launchers in one checkout start at once", async (t) => {
  const { w, agents, clone, start } = await pad(t);
  w.commit("main", { "newer.txt": "to be fetched\n" }, { as: "maintainer" });
  const issues = Array.from({ length: 8 }, () => w.ready({ body: script({ build: "wait" }) }));
  const launchers = [start(), start()];
  await Promise.all(issues.map((issue) => agents.waiting(issue)));
  assert.equal((await worktrees(clone)).length, 8);
  for (const issue of issues) agents.resume(issue);
  const runs = (await Promise.all(launchers.map((launcher) => finished(launcher)))).flatMap(({ runs }) => runs);
  assert.deepEqual([runs.map(({ result }) => result), await worktrees(clone)], [issues.map(() => "submitted"), []]);
});

test("blockers that are circular, dropped or unreadable are shown, and the rest runs", async (t) => {
  const { w, agents, run } = await pad(t);
  const [a, b, dropped, behind, unread, behindUnread, free] = [
    w.ready(),
    w.ready(),
    w.issue(),
    w.ready(),
    w.issue(),
    w.ready(),
    w.ready(),
  ];
  w.block(a, b);
  w.block(b, a);
  w.block(behind, dropped);
  w.close(dropped, { reason: "not_planned" });
  w.block(behindUnread, unread);
  w.fault({ body: "status:ready" }, { partial: /listed\.nodes\.3\.blockedBy\.nodes\.0\.state$/ }, { times: Infinity });
  const summary = await run();
  const { [a]: first, [b]: second, [behind]: third } = reasons(summary);
  assert.deepEqual([first, second, third], ["person deadlock", "person deadlock", "person blocker_not_planned"]);
  assert.match(summary.waiting.find(({ issue }) => issue === behindUnread).message, /cannot read/);
  assert.deepEqual(
    agents.events("start").map(({ issue }) => issue),
    [free],
  );
});

test("bad set-ups are errors before anything is claimed", async (t) => {
  const { w, start } = await pad(t, { config: '[run.briefs]\nbuild = ".github/build.md"' });
  w.ready();
  const error = async (args, options) => (await finished(start(args, options), 2)).error.message;
  assert.match(await error(), /brief template .github\/build.md .* no such file/);
  w.commit("main", { ".github/build.md": "Do {titel}." }, { as: "maintainer" });
  assert.match(await error(), /\{titel\} is no placeholder; the nearest is \{title\}/);
  w.config("");
  assert.match(await error(["--agent", "cladue"]), /the nearest is claude/);
  assert.match(await error(["--", "no-such-agent --flag"]), /not a program .* each argument separately/);
  assert.match(await error(["--time-limit", "2h", "--", "true"]), /under `stale_after`/);
  assert.match(await error(["--", "true"], { cwd: w.home }), /not a git checkout/);
  assert.deepEqual(w.refs("refs/swarm/"), {});
});

for (const [what, act, labels] of [
  ["edited", (w, issue) => w.edit(issue, { body: "Something else." }), ["agent:human"]],
  ["closed", (w, issue) => w.close(issue), []],
]) {
  test(`an issue that is ${what} in mid-run stops its agent, and the work is kept`, async (t) => {
    const { w, agents, start } = await pad(t);
    const issue = w.ready({ body: script({ build: "hang" }) });
    const launcher = start();
    await agents.waiting(issue);
    act(w, issue);
    await finished(launcher);
    assertArchived(w, agents, issue);
    assert.deepEqual([w.labels(issue), failures(w, issue)], [labels, 0]);
  });
}

test("a superseded worker is stopped, its plain push is refused, and the user's hooks still run", async (t) => {
  const { w, agents, clone, start } = await pad(t);
  const ran = join(w.tempDir(), "ran");
  mkdirSync(join(clone.dir, ".git/hooks"));
  for (const hook of ["pre-commit", "pre-push"]) {
    writeFileSync(join(clone.dir, ".git/hooks", hook), `#!/bin/sh\necho ${hook} >> ${ran}\n`, { mode: 0o755 });
  }
  const issue = w.ready({ body: script({ build: "hang" }) });
  const launcher = start();
  await agents.waiting(issue);
  await until(
    () => w.sha(branch(issue)) === agents.events("commit")[0].detail,
    "the commit to be pushed as it appears",
  );
  const [cwd] = await worktrees(clone);
  const push = (name) => w.run("git", ["push", "origin", `HEAD:refs/heads/${name}`], { cwd });
  assert.equal((await push("while-held")).code, 0);
  assert.equal(readFileSync(ran, "utf8"), "pre-commit\npre-push\npre-push\n");

  launcher.kill("SIGSTOP");
  w.advance(91 * 60);
  await w.swarm(["reap"]);
  await w.swarm(["claim", issue, "--agent", "successor"]);
  assert.match((await push(branch(issue))).stderr, /generation 1 is superseded/);
  assert.equal((await clone.push("users-own")).code, 0);
  launcher.kill("SIGCONT");
  assert.match((await finished(launcher)).runs[0].cause, /generation 2 does/);
  assertArchived(w, agents, issue);
  assert.equal(w.sha(branch(issue)), w.sha("main"));
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`${signal} saves the work and releases the claim at no cost`, async (t) => {
    const { w, agents, clone, start } = await pad(t);
    const issue = w.ready({ body: script({ build: "hang" }) });
    const launcher = start();
    await agents.waiting(issue);
    launcher.kill(signal);
    assert.equal((await finished(launcher, 1)).error.code, "interrupted");
    assertArchived(w, agents, issue);
    assert.deepEqual([w.labels(issue), failures(w, issue), await worktrees(clone)], [["status:ready"], 0, []]);
  });
}

test("after kill -9, the next launcher in that checkout stops the agent and saves its work", async (t) => {
  const { w, agents, clone, start, run } = await pad(t);
  const issue = w.ready({ body: script({ build: "hang,ok" }) });
  const killed = start();
  await agents.waiting(issue);
  killed.kill();
  await killed.done;
  assert.equal((await run()).runs[0].result, "submitted");
  assert.ok(agents.brief(issue, 2).includes(assertArchived(w, agents, issue)));
  assert.deepEqual([agents.events("overlap"), await worktrees(clone)], [[], []]);
});

test("after kill -9, a launcher elsewhere finishes the issues once they are stale", async (t) => {
  const { w, agents, start, run } = await launchPad(t);
  const issues = [1, 2].map(() => w.ready({ body: script({ build: "hang,ok" }) }));
  const killed = start();
  await until(() =>
    issues.every((issue) => w.sha(branch(issue)) === agents.events("commit", issue)[0]?.detail && w.sha(branch(issue))),
  );
  killed.kill();
  w.advance(91 * 60);
  assert.deepEqual((await run([], { cwd: (await w.clone()).dir })).merged, issues);
  for (const issue of issues) assert.ok(w.reachable(agents.events("commit", issue)[0].detail, "refs/swarm/archive/"));
});

test("a rule's refusal is named, costs no attempt, and loses nothing", async (t) => {
  const { w, agents, run } = await pad(t);
  w.rules({ signatures: true, include: ["refs/heads/agent/*"] });
  const issue = w.ready();
  const [{ code, message }] = (await run()).waiting;
  assert.deepEqual([code, failures(w, issue), agents.runs(issue).length], ["push_refused", 0, 1]);
  assert.match(message, /agent\/issue-1: push declined due to repository rule violations/);
  assert.deepEqual(archives(w, issue), [agents.events("commit")[0].detail]);
});

test("work that the user's hook lets out nowhere stays on disk, until a later launch can save it", async (t) => {
  const { w, clone, start, run } = await pad(t);
  const hook = join(clone.dir, ".git/hooks/pre-push");
  mkdirSync(join(hook, ".."));
  writeFileSync(hook, "#!/bin/sh\necho it holds a secret >&2\nexit 1\n", { mode: 0o755 });
  const issue = w.ready();
  const { kept, said } = await finished(start(), 1);
  assert.ok(existsSync(join(kept[0], `issue-${issue}.txt`)) && said.includes(kept[0]));
  assert.deepEqual(archives(w, issue), []);
  rmSync(hook);
  await run();
  assert.ok(w.file(archives(w, issue)[0], `issue-${issue}.txt`) && !existsSync(kept[0]));
});

test("where signatures are required, it signs what it pushes, or refuses before claiming", async (t) => {
  const { w, clone, start, run } = await launchPad(t);
  w.rules({ signatures: true, include: ["~ALL"] });
  const issue = w.ready();
  const signer = join(w.tempDir(), "gpg");
  await clone.git("config", "gpg.program", signer);
  assert.equal((await finished(start(), 3)).error.code, "cannot_sign");
  assert.deepEqual(w.refs("refs/swarm/"), {});

  const signature = "-----BEGIN PGP SIGNATURE-----\\n\\nstand-in\\n-----END PGP SIGNATURE-----\\n";
  const program = `#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED D\\n' >&2\nprintf -- '${signature}'\n`;
  writeFileSync(signer, program, { mode: 0o755 });
  w.repo.rulesets[0].conditions.ref_name.exclude.push("refs/heads/swarm/reviews");
  assert.deepEqual((await run()).merged, [issue]);
});

test("an outage at each kind of request neither ends the launcher nor costs an attempt", async (t) => {
  const { w, run } = await launchPad(t);
  const issue = w.ready();
  const outage = { status: 502 };
  w.fault({ operation: "Listing" }, outage, { times: 8 });
  w.fault({ method: "POST", path: "/pulls" }, outage, { times: 5 });
  w.fault({ operation: "push" }, outage, { times: 2 });
  w.fault({ path: "sort=updated" }, outage, { skip: 3, times: 5 });
  // The first claim lands, and neither its answer nor any read of it comes back.
  w.fault({ body: "updateRefs" }, { ...outage, land: true });
  w.fault(({ path }) => path.includes("git/ref/swarm/issues") && Boolean(w.sha(branch(issue))), outage, { times: 4 });
  const counted = [];
  w.on("ref", ({ ref }) => ref === `refs/swarm/issues/${issue}` && counted.push(failures(w, issue)));
  const { merged, runs } = await run();
  assert.deepEqual([merged, runs.map(({ result }) => result)], [[issue], ["submitted", "submitted"]]);
  assert.deepEqual([runs[0].generation, Math.max(...counted)], [2, 0]);
});

test("a sweep that read the ledger before a release does not leave the issue without a label", async (t) => {
  const { w } = await pad(t);
  const issue = w.ready();
  await w.swarm(["claim", issue, "--agent", "a"]);
  const sweepsRead = w.pause({ operation: "Cases" });
  const sweep = w.swarm(["reap"]);
  await sweepsRead.reached;
  assert.equal((await w.swarm(["release", issue, "--generation", 1])).code, 0);
  sweepsRead.release();
  await sweep;
  assert.deepEqual(w.labels(issue), ["status:ready"]);
});

test("a verdict whose push is lost is saved again, and its review is not run twice", async (t) => {
  const { w, agents, run } = await launchPad(t);
  const issue = w.ready();
  const lost = w.fault({ operation: "push", body: "refs/heads/swarm/reviews" }, { reset: true }, { times: 2 });
  assert.deepEqual((await run()).merged, [issue]);
  assert.deepEqual([lost.hits, agents.runs(issue)], [2, ["build by alpha", "review by alpha"]]);
});
