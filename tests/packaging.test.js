// Each way in which Swarm is shipped does its main job, away from this checkout.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { actionNames } from "../scripts/fingerprint.js";
import { findTool, skipWithout } from "../scripts/tools.js";
import { followGuide } from "./support/guide.ts";
import { sealedPath } from "./support/newcomer.ts";
import { ROOT, world } from "./support/world.ts";

const TARGET = join(ROOT, "target");
/** Always the same place, so that each run replaces the last one's build and does not add to it. */
const SCRATCH = join(TARGET, "packaging");
const SOURCE = join(SCRATCH, "source");

function run(program, args, cwd = ROOT, env = {}) {
  return execFileSync(program, args, { cwd, env: { ...process.env, ...env }, encoding: "utf8", stdio: "pipe" });
}

/** Installs with a `node` and an `npm` that only fail. It shares this checkout's compiled dependencies. */
function install(w, args) {
  const prefix = w.tempDir();
  const PATH = sealedPath(w, { node: "exit 1", npm: "exit 1" }) + delimiter + process.env.PATH;
  const env = { PATH, CARGO_BUILD_BUILD_DIR: TARGET, CARGO_TARGET_DIR: join(SCRATCH, "out"), CARGO_INCREMENTAL: "0" };
  run("cargo", ["install", "--quiet", "--debug", "--locked", "--root", prefix, ...args], ROOT, env);
  return join(prefix, "bin", "swarm");
}

// A repository of the working tree as it is, committed or not.
before(() => {
  rmSync(SCRATCH, { recursive: true, force: true });
  const files = run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split("\0");
  for (const path of [...files, "dist"].filter((path) => path && existsSync(join(ROOT, path)))) {
    cpSync(join(ROOT, path), join(SOURCE, path), { recursive: true });
  }
  const git = (...args) => run("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], SOURCE);
  git("init", "--quiet");
  git("add", "--all");
  // With fixed dates the same files are the same commit, which cargo has already built.
  process.env.GIT_AUTHOR_DATE = process.env.GIT_COMMITTER_DATE = "2000-01-01T00:00:00Z";
  git("commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Snapshot");
});

test("the command installs from a git URL, with no Node", async (t) => {
  await followGuide(t, install(await world(t), ["--git", pathToFileURL(SOURCE).href, "swarm-cli"]));
});

test("the command installs from its packages, templates included", async (t) => {
  const unpublished = ["--exclude", "swarm-wasm", "--exclude", "swarm-syntax-wasm"];
  const options = ["--quiet", "--offline", "--no-verify", "--exclude-lockfile", "--target-dir", SCRATCH];
  run("cargo", ["package", "--workspace", ...unpublished, ...options], SOURCE);
  const crates = join(SCRATCH, "crates");
  mkdirSync(crates);
  for (const file of readdirSync(join(SCRATCH, "package")).filter((name) => name.endsWith(".crate"))) {
    // With the packages' fixed times, cargo would take changed files for those that it built last time.
    run("tar", ["-xmzf", join(SCRATCH, "package", file)], crates);
  }
  // This stands in for a registry that holds them.
  const folders = readdirSync(crates);
  const patches = folders.map((folder) => `${folder.replace(/-\d.*/, "")} = { path = "${folder}" }`).join("\n");
  const workspace = `[workspace]\nresolver = "3"\nmembers = ${JSON.stringify(folders)}\n[profile.dev]\ndebug = false`;
  writeFileSync(join(crates, "Cargo.toml"), `${workspace}\n[patch.crates-io]\n${patches}\n`);
  cpSync(join(ROOT, "Cargo.lock"), join(crates, "Cargo.lock"));
  run("cargo", ["update", "--quiet", "--offline", "--workspace"], crates);

  const cli = folders.find((folder) => folder.startsWith("swarm-cli"));
  await followGuide(t, install(await world(t), ["--offline", "--path", join(crates, cli)]));
});

test("the archive that a runner downloads holds the Actions and nothing else, and they run from it", async (t) => {
  const w = await world(t);
  const archive = w.tempDir();
  run("git", ["archive", "--output", join(SCRATCH, "archive.tar"), "HEAD"], SOURCE);
  run("tar", ["-xf", join(SCRATCH, "archive.tar")], archive);
  assert.deepEqual(readdirSync(archive).sort(), ["LICENSE", "dist", ...actionNames()].sort());
  const action = async (name, options) => (await w.action(join(archive, name), options)).outputs;

  const [dead, alive] = [w.ready(), w.ready()];
  await w.swarm(["claim", dead, "--agent", "a"]);
  w.advance(91 * 60);
  assert.equal((await action("reaper")).reaped, `[${dead}]`);

  await w.swarm(["claim", alive, "--agent", "a"]);
  const reviewed = w.commit(`agent/issue-${alive}`, { "a.py": "x = 1\n" });
  const { pr } = (await w.swarm(["submit", alive, "--generation", 1, "--json"])).json;
  w.review(pr, "APPROVE");
  w.commit(`agent/issue-${alive}`, { "a.py": "# One.\nx = 1\n" });
  w.check(pr, "test");
  const measured = await action("scope-guard", { inputs: { pr, since: reviewed } });
  assert.deepEqual([measured.added, measured.material], ["2", "false"]);
  assert.equal((await action("triage", { inputs: { pr } })).gate, "open");
  assert.match((await action("dispatch", { as: "agent" })).matrix, new RegExp(`"issue":${dead}\\b`));
});

for (const [tool, args] of [
  ["actionlint", []],
  ["zizmor", ["--offline", "--no-progress", "--strict-collection", ".github"]],
]) {
  test(`${tool} accepts this repository's own workflows`, { skip: skipWithout(tool) }, () => {
    assert.doesNotThrow(() => run(findTool(tool), args, SOURCE));
  });
}
