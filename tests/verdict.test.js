import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { parse } from "yaml";
import { DEFAULT_REF, POST_REVIEW, PUSH, reviewDesk } from "./support/verdicts.js";
import { world } from "./support/world.ts";

const BODY = "Two things.\n\n- [major] src/retry.rs:12: it never stops\n- [nit] README.md:1: a typo";
const counts = (desk, { issue, pr }) => [desk.records(issue).length, desk.events(pr).length];

async function setUp(t, options) {
  const desk = await reviewDesk(t, options);
  return { desk, w: desk.w, clone: desk.clone, it: desk.proposal() };
}

/** An issue that `alice` has claimed and pushed to from the desk's checkout. */
async function claimed({ w, clone }) {
  const issue = w.ready();
  await clone.swarm(["claim", issue, "--agent", "alice"]);
  await clone.checkout(`agent/issue-${issue}`);
  const head = await clone.commit({ "work.txt": "work\n" });
  assert.equal((await clone.swarm(["push", issue])).code, 0);
  return { issue, head, pr: w.pull(`agent/issue-${issue}`) };
}

describe("a verdict", { concurrency: 2 }, () => {
  test("is a record on the governed ref and a review that points to it", async (t) => {
    const { desk, w, it } = await setUp(t);
    const { json } = await desk.save({ ...it, verdict: "request-changes", body: BODY }, { flags: ["--file", "a: b"] });
    const path = `reviews/issue-${it.issue}/review-cycle-1.md`;
    assert.deepEqual(
      [json.durable, json.cycle, json.path, json.ref, json.commit, json.event, json.draft],
      [true, 1, path, DEFAULT_REF, w.sha(DEFAULT_REF), "posted", null],
    );
    const [, front, body] = w.file(DEFAULT_REF, path).split("---\n");
    const { saved_at, ...fields } = parse(front);
    const affected_files = ["README.md", "a: b", "src/retry.rs"];
    assert.deepEqual(fields, { issue: it.issue, cycle: 1, reviewer: "bob", head: it.head, affected_files });
    assert.ok(Date.parse(saved_at));
    assert.equal(body.trim(), BODY);
    const [event] = desk.events(it.pr);
    assert.deepEqual([event.verdict, event.commit, event.boundTo], ["request_changes", json.commit, it.head]);
    assert.equal(w.sha(it.pr), it.head);
  });

  test("leaves the index, the files, the branches and the hooks alone, even when it fails", async (t) => {
    const { desk, w, clone, it } = await setUp(t);
    clone.write({ "staged.txt": "one" });
    await clone.git("add", "staged.txt");
    clone.write({ "staged.txt": "two", "untracked.txt": "three" });
    for (const hook of ["pre-push", "pre-commit", "post-index-change", "reference-transaction"]) {
      clone.write({ [`.git/hooks/${hook}`]: "#!/bin/sh\ntouch hook-ran\nexit 1\n" });
      chmodSync(join(clone.dir, ".git/hooks", hook), 0o755);
    }
    const look = async () => [
      await clone.git("--no-optional-locks", "status", "--porcelain=v2", "--branch", "--ignored"),
      await clone.git("branch"),
      readFileSync(join(clone.dir, ".git/index")),
    ];
    const before = await look();
    w.fault(PUSH, { status: 500 });
    assert.equal((await desk.save(it)).code, 1);
    assert.deepEqual(await look(), before);
    assert.equal((await desk.save(it)).code, 0);
    assert.deepEqual(await look(), before);
  });

  test("is the same verdict however its file was saved", async (t) => {
    const { desk, it } = await setUp(t);
    const crlf = BODY.replaceAll("\n", "\r\n");
    const bodies = [`\ufeff${crlf}\r\n`, BODY, `${BODY}\n\n`, `\ufeff${BODY}`, BODY.replaceAll("\n", " \r")];
    for (const body of bodies) assert.equal((await desk.save({ ...it, reviewer: " Bob", body })).json.cycle, 1);
    assert.deepEqual(counts(desk, it), [1, 1]);
    assert.doesNotMatch(desk.records(it.issue)[0].text, /[\r\ufeff]/);
  });

  test("with a body that cannot be used writes nothing", async (t) => {
    const { desk, it } = await setUp(t);
    for (const [body, cause] of [
      [Buffer.from(`\ufeff${BODY}`, "utf16le"), /not UTF-8/],
      ["\r\n", /is empty/],
      ["x".repeat(65_500), /longer than GitHub takes/],
    ]) {
      const { code, stderr } = await desk.save({ ...it, verdict: "request-changes", body });
      assert.equal(code, 2);
      assert.match(stderr, cause);
    }
    assert.deepEqual(counts(desk, it), [0, 0]);
  });

  test("can be changed, and changed back", async (t) => {
    const { desk, it } = await setUp(t);
    const verdicts = ["request-changes", "approve", "request-changes", "request-changes"];
    for (const verdict of verdicts) await desk.save({ ...it, verdict, body: verdict });
    const said = desk.events(it.pr).map(({ verdict, cycle }) => `${verdict} ${cycle}`);
    assert.deepEqual(said, ["request_changes 1", "approve 2", "request_changes 1"]);
  });

  test("is posted although an outsider has posted a copy", async (t) => {
    const { desk, w, it } = await setUp(t);
    w.intercept(POST_REVIEW, ({ body }) => w.review(it.pr, "COMMENT", { as: "outsider", body: JSON.parse(body).body }));
    w.fault(POST_REVIEW, { status: 502 });
    assert.equal((await desk.save(it)).code, 1);
    assert.equal((await desk.save(it)).json.event, "posted");
  });

  test("on a branch that has other files keeps them, and their numbers", async (t) => {
    const { desk, w, it } = await setUp(t, { ref: "refs/heads/main" });
    const folder = `reviews/issue-${it.issue}`;
    w.commit("main", { [`${folder}/review-cycle-9.md`]: "Notes.", [`${folder}0/review-cycle-50.md`]: "" });
    assert.equal((await desk.save(it)).json.cycle, 10);
    assert.equal(w.file("main", `${folder}/review-cycle-9.md`), "Notes.");
    assert.match(w.file("main", ".github/swarm.toml"), /verdicts/);
  });

  test("in a dry run writes nothing", async (t) => {
    const { desk, w, clone, it } = await setUp(t);
    const { code, json } = await desk.save(it, { flags: ["--dry-run"] });
    assert.deepEqual([code, json.durable, w.sha(DEFAULT_REF), desk.events(it.pr)], [0, false, undefined, []]);
    assert.ok(!existsSync(join(clone.dir, ".git/swarm")));
  });

  test("with --no-auto-commit is a local file, which a later save adopts", async (t) => {
    const { desk, w, it } = await setUp(t);
    const flags = ["--no-auto-commit"];
    const { code, json } = await desk.save(it, { flags });
    assert.deepEqual([code, json.durable, json.cycle, json.commit], [0, false, 1, null]);
    assert.deepEqual(counts(desk, it), [0, 0]);
    assert.match((await desk.save(it, { flags, json: false })).stdout, /review-cycle-1\.md\nIt is not durable/);
    const draft = readFileSync(json.path, "utf8");
    w.advance(600);
    assert.equal((await desk.save({ ...it, reviewer: "carol" })).json.cycle, 2);
    assert.equal((await desk.save(it)).json.cycle, 1);
    assert.equal(desk.records(it.issue)[0].text, draft);
    assert.ok(!existsSync(json.path));
  });

  test("is in the log, between the submit and the next run", async (t) => {
    const { desk, clone } = await setUp(t);
    const it = await claimed(desk);
    await clone.swarm(["submit", it.issue]);
    await desk.save({ ...it, verdict: "request-changes", body: BODY });
    desk.w.advance(5);
    await clone.swarm(["resume", it.issue], { as: "maintainer" });
    const { json } = await clone.swarm(["log", it.issue, "--json"]);
    const events = json.events.map(({ event }) => event);
    assert.deepEqual(events, ["claim", "push", "submit", "verdict", "resume"]);
    const { stdout } = await clone.swarm(["log", it.issue]);
    assert.match(stdout, /verdict +request_changes by bob at \w{7}; reviews\/issue-\d+\/review-cycle-1\.md/);
  });
});

describe("a verdict is refused, before anything is written,", { concurrency: 2 }, () => {
  async function assertRefused(desk, save, options, reason) {
    const { code, json } = await desk.save(save, options);
    assert.deepEqual([code, json.error.code, ...counts(desk, save)], [3, reason, 0, 0]);
  }

  test("on an old head, without an open pull request, or from a reader", async (t) => {
    const { desk, w, it } = await setUp(t);
    const head = w.commit(`agent/issue-${it.issue}`, { "more.txt": "more" });
    for (const old of [it.head, it.head.slice(0, 7), "HEAD"]) {
      await assertRefused(desk, it, { flags: ["--head", old] }, "head_moved");
    }
    await assertRefused(desk, desk.proposal(w.issue()), { as: "outsider" }, "not_a_writer");
    const flags = ["--dry-run", "--head", head.slice(0, 8).toUpperCase()];
    assert.equal((await desk.save(it, { flags })).json.head, head);
    w.close(it.pr);
    await assertRefused(desk, it, {}, "no_open_pr");
  });

  test("from the run that wrote the head, though another agent may share its login and its worktree", async (t) => {
    const { desk, clone } = await setUp(t);
    const it = await claimed(desk);
    await assertRefused(desk, it, {}, "own_work");
    await clone.swarm(["submit", it.issue]);
    await assertRefused(desk, { ...it, reviewer: "Alice" }, {}, "own_work");
    await assertRefused(desk, it, { flags: ["--generation", "1"] }, "own_work");
    await assertRefused(desk, it, { env: { SWARM_ISSUE: `${it.issue}`, SWARM_GENERATION: "1" } }, "own_work");
    assert.equal((await desk.save(it, { env: { SWARM_ISSUE: "999", SWARM_GENERATION: "1" } })).code, 0);
    desk.w.check(it.pr, "test");
    desk.w.settle(it.pr);
    await clone.swarm(["triage", "--pr", it.pr]);
    assert.equal(desk.w.statusOf(it.pr, "swarm/review").state, "success");
  });
});

describe("after a failure, the draft is kept and the same command finishes the job:", { concurrency: 2 }, () => {
  const always = { times: Infinity };
  const failures = {
    "git is down": (w) => w.fault({ kind: "git" }, { status: 503 }, always),
    "the push is dropped": (w) => w.fault(PUSH, { reset: true }, always),
    "the read-back fails": (w) => {
      const down = ({ kind }) => kind === "git" && w.sha(DEFAULT_REF) !== undefined;
      return w.fault(down, { status: 503 }, always);
    },
    "the pushed record is gone": (w) => w.intercept(PUSH, () => w.setRef(DEFAULT_REF, null), { when: "after" }),
    "the event fails": (w) => w.fault(POST_REVIEW, { status: 502 }, always),
  };
  for (const [name, breakIt] of Object.entries(failures)) {
    test(name, async (t) => {
      const { desk, w, it } = await setUp(t);
      const fault = breakIt(w);
      const { code, json, stderr } = await desk.save(it);
      assert.deepEqual([code, json.durable, desk.events(it.pr)], [1, name === "the event fails", []]);
      assert.ok(stderr.includes(json.draft) && existsSync(json.draft), stderr);
      assert.ok(!stderr.includes(w.token("agent")));
      fault.remove();
      const again = await desk.save(it);
      assert.deepEqual([again.json.cycle, desk.judge([again])], [1, []]);
    });
  }
});

describe("a save", { concurrency: 2 }, () => {
  test("finds out that its push or its event arrived when the answer is lost", async (t) => {
    const { desk, w, it } = await setUp(t);
    const faults = [PUSH, POST_REVIEW].map((request) => w.fault(request, { status: 502, land: true }));
    assert.deepEqual(desk.judge([await desk.save(it)]), []);
    assert.ok(faults.every(({ hits }) => hits === 1));
  });

  test("that a rule forbids is sent once, and says what to do", async (t) => {
    const { desk, w, it } = await setUp(t);
    w.rules({ include: ["~ALL"], more: [{ type: "creation" }] });
    const { code, stderr } = await desk.save(it);
    assert.deepEqual([code, ...counts(desk, it)], [1, 0, 0]);
    assert.match(stderr, /rule violations.*\[verdicts\].*kept at/s);
    assert.equal(w.sim.traffic.log.filter(({ operation }) => operation === "push").length, 1);
  });

  test("posts nothing if the pull request closes while the record is pushed", async (t) => {
    const { desk, w, it } = await setUp(t);
    w.intercept(PUSH, () => w.close(it.pr));
    const { code, json } = await desk.save(it);
    assert.deepEqual([code, json.durable, json.event, ...counts(desk, it)], [3, true, "none", 1, 0]);
  });

  test("pushes with the user's credentials, and else with the token, which git never stores", async (t) => {
    const { desk, w, clone, it } = await setUp(t);
    const pusher = () => w.sim.traffic.log.findLast(({ operation }) => operation === "push").login;
    const save = async (body) => assert.equal((await desk.save({ ...it, body }, { as: "reviewer" })).code, 0);
    await save("in the URL");
    assert.equal(pusher(), "agent");

    await clone.git("remote", "set-url", "origin", `${w.repo.htmlUrl}.git`);
    const header = `Authorization: Basic ${btoa(`x:${w.token("maintainer")}`)}`;
    await clone.git("config", `http.${w.url}/.extraHeader`, header);
    await save("in a header");
    assert.equal(pusher(), "maintainer");

    const stored = join(w.tempDir(), "credentials");
    writeFileSync(stored, "");
    await clone.git("config", `http.${w.url}/.extraHeader`, `Authorization: Basic ${btoa("x:expired")}`);
    await clone.git("config", "credential.helper", `store --file=${stored}`);
    await save("with none that work");
    assert.deepEqual([pusher(), readFileSync(stored, "utf8")], ["reviewer", ""]);
  });

  test("works from a subfolder of a shallow, sparse or partial clone that knows no user", async (t) => {
    const { desk, w, it } = await setUp(t);
    w.commit("main", { "src/a.txt": "a" });
    await desk.save(it);
    writeFileSync(join(w.home, ".gitconfig"), "[commit]\ngpgSign = true\n[user]\nuseConfigOnly = true\n");
    for (const option of ["--depth=1", "--sparse", "--filter=blob:none"]) {
      const dir = w.tempDir();
      await w.run("git", ["clone", option, w.sim.gitUrl(), dir]);
      mkdirSync(join(dir, "sub"));
      const result = await desk.save({ ...it, reviewer: option.match(/\w+/)[0] }, { cwd: join(dir, "sub") });
      assert.deepEqual(desk.judge([result]), [], result.stderr);
    }
    assert.deepEqual(counts(desk, it), [4, 4]);
  });

  test("never follows a redirect with the token", async (t) => {
    const { desk, w, clone, it } = await setUp(t);
    const elsewhere = await world(t);
    await clone.git("remote", "remove", "origin");
    const location = `${elsewhere.repo.htmlUrl}.git/info/refs?service=git-receive-pack`;
    const signedIn = ({ kind, headers }) => kind === "git" && headers.authorization !== undefined;
    const redirect = w.fault(signedIn, { status: 301, headers: { location } });
    assert.deepEqual([(await desk.save(it)).code, redirect.hits, elsewhere.sim.traffic.log], [1, 1, []]);
  });

  test("goes to the repository, not to the fork that origin pushes to", async (t) => {
    const { desk, w, clone, it } = await setUp(t);
    const fork = w.fork("agent");
    await clone.git("remote", "set-url", "--push", "origin", w.sim.gitUrl("agent", fork));
    assert.deepEqual(desk.judge([await desk.save(it)]), []);
    assert.equal(fork.resolve(DEFAULT_REF), undefined);
  });
});

test("a push that falls back to the token runs the user's hook once, without the token", async (t) => {
  const { w, clone } = await reviewDesk(t);
  const { issue } = await claimed({ w, clone });
  await clone.commit({ "more.txt": "more" });
  await clone.git("remote", "set-url", "origin", `${w.repo.htmlUrl}.git`);
  clone.write({ ".git/hooks/pre-push": "#!/bin/sh\n{ cat; env; } >> .git/seen\n" });
  chmodSync(join(clone.dir, ".git/hooks/pre-push"), 0o755);
  assert.equal((await clone.swarm(["push", issue])).code, 0);
  const seen = readFileSync(join(clone.dir, ".git/seen"), "utf8");
  assert.equal(seen.match(/ refs\/\S+/g).join(), ` refs/heads/agent/issue-${issue}`);
  assert.ok(!seen.includes(w.token("agent")) && !seen.includes("Authorization"));
});
