import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertEverywhere, assertHas, guard, lines, manyFiles, measureByApi, measureLocally } from "./support/scope.js";
import { ROOT, world } from "./support/world.ts";

/** A pull request that makes `change` to a repository that holds `base`. */
async function proposal(t, { base = {}, change, labels = ["size:S"] }) {
  const w = await world(t);
  w.commit("main", base, { as: "maintainer" });
  w.commit("topic", change);
  const pr = w.pull("topic");
  if (labels.length > 0) w.label(pr, ...labels);
  return { w, pr };
}

const codes = ({ findings }) => findings.map(({ code }) => code);

const SIZES = {
  "lock files are excluded at any depth, and shown": {
    change: { "a.rs": lines(3), "Cargo.lock": lines(3000), "web/app/package-lock.json": lines(1000) },
    expected: { added: 3, excluded: ["Cargo.lock", "web/app/package-lock.json"], budget: 150, over_budget: false },
  },
  "deleted lines are shown apart": {
    base: { "old.txt": lines(2000) },
    change: { "old.txt": null, "new.txt": lines(5, "new") },
    expected: { added: 5, deleted: 2000, status: "within_budget" },
  },
  "a moved file costs only its edits": {
    base: { "a/big.txt": lines(600) },
    change: { "a/big.txt": null, "b/big.txt": lines(600).replace("line 7\n", "x\n").replace("line 99\n", "y\n") },
    expected: { added: 2, deleted: 2, files: 1 },
  },
  "the 101st file is counted": {
    change: manyFiles(101, (n) => lines(n === 100 ? 900 : 1, `file ${n}`)),
    expected: { added: 1000, files: 101, over_budget: true },
  },
  "binaries are counted as files": {
    change: manyFiles(419, (n) => Buffer.from([0, n >> 8, n & 255]), "img", "png"),
    expected: { added: 0, files: 419, files_without_lines: 419, complete: true },
  },
  "the base's attributes and patterns exclude": {
    base: {
      ".gitattributes": "\ufeff*.pb.go linguist-generated\r\nthird/** linguist-vendored=true\r\n",
      "api/.gitattributes": "own.pb.go -linguist-generated\n/schema.json linguist-generated\n",
      ".github/swarm.toml": '[scope]\nexclude = ["snapshots/"]\n',
    },
    change: {
      "api/own.pb.go": lines(1),
      "api/schema.json": lines(10),
      "api/v1/a.pb.go": lines(20),
      "api/v1/schema.json": lines(2),
      "t/snapshots/a": lines(40),
      "third/x/y.c": lines(80),
    },
    expected: { added: 3, excluded: ["api/schema.json", "api/v1/a.pb.go", "t/snapshots/a", "third/x/y.c"] },
  },
  "a change cannot exclude its own lines": {
    base: { ".gitattributes": "gen/** linguist-generated\n", "src/a.txt": lines(600) },
    change: {
      "src/.gitattributes": "* linguist-generated\n",
      ".github/swarm.toml": 'scope.exclude = ["*"]\n',
      "src/b.txt": lines(100, "b"),
      "src/a.txt": null,
      "gen/a.txt": lines(700),
    },
    expected: { added: 202, excluded: [], over_budget: true },
  },
  "odd names stay names": {
    base: { 'q"uo te/.gitattributes': "* linguist-generated\n" },
    change: { 'q"uo te/é}.txt': lines(9), "tab\there": lines(2), "-x": lines(1) },
    expected: { added: 3, excluded: ['q"uo te/é}.txt'] },
  },
};

for (const [name, { expected, ...change }] of Object.entries(SIZES)) {
  test(name, async (t) => {
    const { w, pr } = await proposal(t, change);
    await assertEverywhere(w, pr, expected, { size: "s" });
  });
}

test("lines that the base gained since the branch point are not counted", async (t) => {
  const { w, pr } = await proposal(t, { base: { "b.txt": lines(50) }, change: { "a.txt": lines(4), "x.gen": "x\n" } });
  w.commit("main", { "b.txt": null, ".gitattributes": "*.gen linguist-generated\n" });
  await assertEverywhere(w, pr, { added: 4, deleted: 0, excluded: ["x.gen"] });
});

test("a list that ends at 3,000 files is incomplete, never within budget", async (t) => {
  const change = manyFiles(3453, (n) => (n < 3000 ? "" : "x\n"));
  const { w, pr } = await proposal(t, { change, labels: ["size:L"] });
  const ended = await w.swarm(["scope", "--pr", pr, "--fail-over-budget"]);
  assert.equal(ended.code, 1);
  assert.match(ended.stdout, /incomplete.*only 3000 of the 3453/is);
  assert.doesNotMatch(ended.stdout, /within/i);
  assertHas((await guard(w, pr)).result, { status: "incomplete", over_budget: null, files: 3453 });
  assertHas(await measureLocally(w, pr, { size: "L" }), { status: "within_budget", added: 453 });
});

test("a missing, doubled or unknown size is a finding", async (t) => {
  const { w, pr } = await proposal(t, { change: { a: lines(200) }, labels: [] });
  const unlabelled = await measureByApi(w, pr);
  assert.deepEqual([codes(unlabelled), unlabelled.budget], [["no_size"], null]);
  assert.match((await guard(w, pr)).summary, /no size label and no default size/);
  assert.deepEqual(codes(await measureLocally(w, pr)), ["no_size"]);

  w.label(pr, "Size: L", "size:s", "size:XXL");
  const doubled = await measureByApi(w, pr);
  assert.deepEqual([codes(doubled), doubled.budget], [["unknown_size", "several_sizes"], 150]);
  assert.match((await guard(w, pr)).summary, /2 size labels/);
});

test("the size is the pull request's, else its issue's, else the default", async (t) => {
  const w = await world(t);
  w.config('[scope]\ndefault_size = "xs"\nbudgets = { M = 500 }\n');
  const issue = w.issue({ labels: ["SIZE:M"] });
  const open = (branch, body) => (w.commit(branch, { [branch]: lines(60) }), w.pull(branch, { body }));
  const [plain, closing, work] = [open("plain"), open("closing", `Closes #${issue}`), open(`agent/issue-${issue}`)];

  assertHas(await measureByApi(w, plain), { budget: 50, size_source: "default", over_budget: true });
  assertHas(await measureByApi(w, closing), { budget: 500, size_source: "issue" });
  assertHas(await measureByApi(w, work), { budget: 500, size_source: "issue" });
  w.label(work, "size:exempt");
  assertHas(await measureByApi(w, work), { status: "exempt", budget: null, size_source: "pull_request" });
});

test("over budget is advice, unless it is asked to fail", async (t) => {
  const { w, pr } = await proposal(t, { change: { "a|@b.txt": lines(151), "yarn.lock": lines(9) } });
  const advised = await w.swarm(["scope", "--pr", pr]);
  assert.equal(advised.code, 0);
  assert.match(advised.stdout, /Over budget: 151 added lines.*150.*a\|@b\.txt.*yarn\.lock.*lock file/s);
  const failed = await w.swarm(["scope", "--pr", pr, "--fail-over-budget", "--json"]);
  assert.deepEqual([failed.code, failed.json.added, failed.json.over_budget], [3, 151, true]);

  assert.equal((await guard(w, pr)).code, 0);
  const step = await guard(w, pr, { inputs: { "fail-over-budget": true } });
  assert.deepEqual([step.code === 0, step.result.over_budget], [false, true]);
  assert.ok(step.summary.includes("a\\|@\u200bb.txt"), step.summary);
  assert.equal((await w.swarm(["scope", "--pr", pr, "--fail-over-budget", "--size", "M"])).code, 0);
});

test("a fork's read-only token gets the same outcome and summary, in two requests", async (t) => {
  const w = await world(t);
  const issue = w.issue({ labels: ["size:exempt"] });
  const fork = w.fork();
  w.commit(`agent/issue-${issue}`, { a: lines(60) }, { as: "outsider", repo: fork });
  const pr = w.pull(`agent/issue-${issue}`, { as: "outsider", repo: fork });
  assert.equal((await measureByApi(w, pr)).status, "no_budget", "a fork's branch name gives it no issue");

  w.label(pr, "size:XS");
  w.user("reader[bot]", { permissions: { contents: "read", pull_requests: "read" } });
  const full = await guard(w, pr);
  const { value, requests, writes } = await w.count(() => guard(w, pr, { as: "reader[bot]" }));
  assert.deepEqual([value.code, value.result, value.summary], [0, full.result, full.summary]);
  assert.deepEqual([value.result.over_budget, requests, writes], [true, 2, 0]);
});

test("an issue that the token may not read matters only when the pull request has no size", async (t) => {
  const { w, pr } = await proposal(t, { change: { a: lines(1) }, labels: [] });
  w.fault({ operation: "Size" }, { partial: { path: /closingIssues/, type: "FORBIDDEN" } }, { times: 9 });
  const ended = await w.swarm(["scope", "--pr", pr]);
  assert.equal(ended.code, 1);
  assert.match(ended.stderr, /`issues: read`/);
  w.label(pr, "size:M");
  assertHas(await measureByApi(w, pr), { budget: 400 });
});

test("a failed read is an error, not a smaller count", async (t) => {
  const { w, pr } = await proposal(t, { change: { a: lines(1) } });
  w.fault({ operation: "Files" }, { status: 403 }, { times: 9 });
  const ended = await w.swarm(["scope", "--pr", pr, "--json"]);
  assert.deepEqual([ended.code, ended.json.added], [1, undefined]);
});

test("a checkout's own settings and attributes do not change the count", async (t) => {
  const w = await world(t, { files: { "a.txt": lines(100) } });
  const clone = await w.clone();
  await clone.git("config", "diff.renames", "false");
  await clone.commit({ ".gitattributes": "* -diff\n", "a.txt": null, "sub/b.txt": lines(103) });
  const ended = await clone.swarm("scope --base origin/main --json", { cwd: join(clone.dir, "sub") });
  assertHas(ended.json, { added: 4, deleted: 0 });
});

test("bad arguments name their cause", async (t) => {
  const w = await world(t);
  const clone = await w.clone();
  await clone.git("checkout", "--quiet", "--orphan", "unrelated");
  await clone.commit({ a: "a" });
  for (const [args, code, message, cwd] of [
    ["scope", 2, /--pr|--base/],
    ["scope --pr 1 --base main", 2, /cannot be used with/],
    ["scope --base nope", 2, /nope.* not a commit/],
    ["scope --base main --head main --since nope", 2, /nope.* not a commit/],
    ["scope --base main --head main --size huge", 2, /huge.*XS, S, M, L, exempt/],
    ["scope --base main", 1, /no common ancestor.*unshallow/s],
    ["scope --base main", 2, /checkout/, w.tempDir()],
    ["scope --pr 99", 3, /no pull request #99/],
  ]) {
    const ended = await clone.swarm(args, cwd && { cwd });
    assert.equal(ended.code, code, args);
    assert.match(ended.stderr, message);
  }
});

test("every commit of this project measures as `git diff --numstat` does", async (t) => {
  if (!existsSync(join(ROOT, ".git"))) return t.skip("this copy has no history");
  const w = await world(t);
  // The checkout may belong to another user, which git accepts only when told to.
  await w.run("git", ["config", "--global", "safe.directory", "*"]);
  const git = async (...args) => (await w.run("git", args, { cwd: ROOT })).stdout;
  const history = (await git("rev-list", "--parents", "--min-parents=1", "HEAD")).match(/^\w+ \w+/gm) ?? [];
  if (history.length === 0) return t.skip("this clone is shallow");

  for (const [commit, parent] of history.map((pair) => pair.split(" "))) {
    const [{ json }, numstat] = await Promise.all([
      w.swarm(["scope", "--base", parent, "--head", commit, "--json"], { cwd: ROOT }),
      w.run("git", ["diff", "--numstat", parent, commit], { cwd: ROOT, env: { GIT_ATTR_SOURCE: parent } }),
    ]);
    const rows = numstat.stdout.match(/.+/g)?.map((row) => row.split("\t")) ?? [];
    const byGit = (column) => rows.reduce((sum, row) => sum + (Number(row[column]) || 0), 0);
    const ours = (key) => json.exclusions.reduce((sum, file) => sum + file[key], json[key]);
    assert.deepEqual([json.files, ours("added"), ours("deleted")], [rows.length, byGit(0), byGit(1)], commit);
  }
});
