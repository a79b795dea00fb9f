// `swarm init`.
import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { findTool, skipWithout } from "../scripts/tools.js";
import { CI, newcomer } from "./support/newcomer.ts";
import { world } from "./support/world.ts";

const CONFIG = ".github/swarm.toml";
const read = (clone, path) => readFileSync(join(clone.dir, path), "utf8");
const workflow = (clone, name) => parse(read(clone, `.github/workflows/${name}.yml`));
const labels = async (w) => (await w.rest("GET /labels?per_page=100")).json;
const outcomes = ({ json }) => Object.fromEntries(json.files.map(({ path, outcome }) => [path, outcome]));

const ODD_WORKFLOWS = {
  ".github/workflows/ci.yml": CI,
  ".github/workflows/cpp.yaml": `\ufeff${CI.replace("CI", `'C++ "fast", [x]'`).replaceAll("\n", "\r\n")}`,
  ".github/workflows/unnamed.yml": CI.replace("name: CI\n", ""),
  ".github/workflows/release.yml": CI.replace("CI", "Release").replace("[push, pull_request]", "{push: {tags: [v*]}}"),
};

test("init writes everything once, follows the CI workflows, and a second run changes nothing", async (t) => {
  const w = await world(t, { files: ODD_WORKFLOWS, defaultBranch: "trunk" });
  const { clone, swarm } = await newcomer(w);

  const planned = await w.count(() => swarm("init --dry-run --json"), { latencyMs: 0 });
  assert.deepEqual([planned.writes, await clone.git("status", "--porcelain")], [0, ""]);
  const first = await swarm("init --json");
  assert.deepEqual([first.code, first.json.files], [0, planned.value.json.files]);
  assert.match(first.json.to_do[0].message, /onto trunk/);

  assert.deepEqual(workflow(clone, "agent-triage").on.workflow_run.workflows, [
    ".github/workflows/unnamed.yml",
    "CI",
    String.raw`C\+\+ "fast", \[x\]`,
    "scope-guard",
  ]);
  assert.doesNotMatch(read(clone, CONFIG), /^ci =/m);
  assert.equal(parse(read(clone, ".github/ISSUE_TEMPLATE/agent-task.yml")).labels, undefined);
  const created = (await labels(w)).filter(({ name }) => first.json.labels_created.includes(name));
  assert.ok(created.length === 20 && created.every(({ description }) => description));
  // A token is about four characters of English.
  const skill = read(clone, ".agents/skills/swarm/SKILL.md");
  assert.ok(skill.length + read(clone, "AGENTS.md").length <= 400 * 3 && parse(skill.split("---")[1]).name === "swarm");

  await clone.commit();
  const second = await w.count(() => swarm("init --json"), { latencyMs: 0 });
  assert.deepEqual([second.writes, await clone.git("status", "--porcelain")], [0, ""]);
  assert.deepEqual(new Set(Object.values(outcomes(second.value))), new Set(["unchanged"]));
});

test("init overwrites nothing of the user's, and writes nothing outside the checkout", async (t) => {
  const theirs = {
    [CONFIG]: "[scope.budgets]\nXL = 2000\n",
    ".github/workflows/sweep.yaml": "name: agent-reaper\non: workflow_dispatch\n",
    "AGENTS.md": "# Rules\r\nBe kind.",
  };
  const w = await world(t, { files: theirs });
  await w.rest("POST /labels", { name: "Status: Ready", color: "123456", description: "Ours" });
  const { clone, swarm } = await newcomer(w);
  const shared = w.tempDir();
  symlinkSync(shared, join(clone.dir, ".claude"));

  const run = await swarm("init --json");
  assert.deepEqual([outcomes(run)[CONFIG], read(clone, CONFIG)], ["kept", theirs[CONFIG]]);
  assert.ok(!existsSync(join(clone.dir, ".github/workflows/agent-reaper.yml")));
  assert.match(read(clone, "AGENTS.md"), /^# Rules\r\nBe kind\.\r\n\r\n<!-- swarm -->\r\n(.*\r\n)+$/);
  assert.deepEqual(readdirSync(shared), []);
  const ready = (await labels(w)).filter(({ name }) => /ready/i.test(name));
  assert.deepEqual(
    ready.map(({ description }) => description),
    ["Ours"],
  );
  assert.ok(run.json.labels_created.includes("size:XL"));
  assert.equal(run.json.to_do[0].next, "To match, set `ci = false`.");
});

test("init requires a regular review bot, trusts an occasional one, and notices when there is no CI", async (t) => {
  const w = await world(t);
  const pulls = ["a", "b", "c"].map((name) => (w.commit(name, { [name]: "x\n" }, { from: "main" }), w.pull(name)));
  for (const pr of pulls.slice(1)) w.review(pr, "COMMENT", { as: "coderabbitai[bot]", body: "Looks fine." });
  w.status(pulls[1], "CodeRabbit", "success", { as: "coderabbitai[bot]" });
  w.comment(pulls[0], "Codex Review", { as: "chatgpt-codex-connector[bot]" });
  w.user("cursor");
  w.comment(pulls[0], "A person with a bot's name.", { as: "cursor" });
  const { clone, swarm } = await newcomer(w);

  assert.match((await swarm("init")).stdout, /Review bots +coderabbit \(required\), codex \(optional\)\n/);
  assert.match(read(clone, CONFIG), /^reviewers = \["coderabbit"\]$[^]*^ci = false$[^]*^\[profiles\.codex\]$/m);

  rmSync(join(clone.dir, CONFIG));
  w.status(pulls[0], "ci/elsewhere", "success");
  await swarm("init");
  assert.doesNotMatch(read(clone, CONFIG), /^ci =/m);
});

test("the reaper's schedule fits a private repository's free minutes", async (t) => {
  const w = await world(t, { settings: { private: true }, plan: "free" });
  const { clone, swarm } = await newcomer(w);
  assert.match((await swarm("init")).stdout, /every 120 minutes: 372 of the 2000 free minutes a month, or \$2\.23/);
  assert.deepEqual(workflow(clone, "agent-reaper").on.schedule, [{ cron: "23 */2 * * *" }]);
  assert.match((await swarm("init --workers")).stdout, /1116 more minutes a month/);
});

test("--only scope-guard installs that alone, from where --actions-ref says", async (t) => {
  const w = await world(t);
  const { clone, swarm } = await newcomer(w);
  const commit = "a".repeat(40);
  const { json } = await swarm(["init", "--only", "scope-guard", "--actions-ref", `me/fork@${commit}`, "--json"]);
  assert.equal(await clone.git("status", "--porcelain", "-uall"), "?? .github/workflows/scope-guard.yml");
  assert.ok(json.labels_created.every((name) => name.startsWith("size:")));
  assert.match(read(clone, ".github/workflows/scope-guard.yml"), new RegExp(`uses: me/fork/scope-guard@${commit}\n`));
  assert.equal((await swarm(["init", "--actions-ref", "me/fork@v1\n      run: x"])).code, 2);
});

test("a token that cannot make labels still gets the files, and is told what it lacks", async (t) => {
  const w = await world(t);
  w.user("reader", { permissions: { contents: "read" } });
  const { clone, swarm } = await newcomer(w);
  const { code, stderr } = await swarm("init", { as: "reader" });
  assert.deepEqual([code, existsSync(join(clone.dir, CONFIG))], [1, true]);
  assert.match(stderr, /^error: the files are written, but not all the labels: .*\n.*issues.*again\.\n$/);
});

for (const [tool, args] of [
  ["actionlint", []],
  ["zizmor", ["--offline", "--no-progress", "--strict-collection", "."]],
]) {
  test(`${tool} accepts what init writes`, { skip: skipWithout(tool) }, async (t) => {
    const w = await world(t, { files: ODD_WORKFLOWS });
    const { clone, swarm } = await newcomer(w);
    assert.equal((await swarm("init --workers --actions-ref me/fork@v2")).code, 0);
    assert.match(read(clone, ".github/workflows/agent-workers.yml"), /me\/fork\/dispatch@v2 [^]*me\/fork --tag v2 /);
    for (const path of Object.keys(ODD_WORKFLOWS)) rmSync(join(clone.dir, path));
    const { code, stdout, stderr } = await w.run(findTool(tool), args, {
      cwd: clone.dir,
      env: { GH_TOKEN: undefined },
    });
    assert.equal(code, 0, stdout + stderr);
  });
}
