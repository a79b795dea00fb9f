// The workflows that Swarm ships: linted, and run under act.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { root as ROOT } from "../scripts/commands.js";
import { actionNames } from "../scripts/fingerprint.js";
import { findTool, skipUnless, skipWithout } from "../scripts/tools.js";

const TEMPLATES = join(ROOT, "crates/cli/templates/workflows");

/** Arguments for `unshare` that run a command with loopback as its only network. act looks for a route at start-up. */
const offline = (...command) => [
  "--net",
  "--map-root-user",
  "sh",
  "-c",
  'ip link set lo up && exec "$@"',
  "sh",
  ...command,
];
const noNamespace = skipUnless(
  spawnSync("unshare", offline("true")).status === 0,
  "this needs Linux, with unshare, ip and user namespaces",
);

function assertPasses(program, args, options) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", ...options });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

/** A repository with the shipped workflows and the Actions. */
function repository(t) {
  const dir = mkdtempSync(join(tmpdir(), "swarm-workflows-"));
  t.after(() => rmSync(dir, { recursive: true }));
  for (const name of actionNames()) cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  cpSync(TEMPLATES, join(dir, ".github/workflows"), { recursive: true });
  assertPasses("git", ["init", "--quiet", dir]);
  return dir;
}

test("actionlint accepts the workflows", { skip: skipWithout("actionlint") }, (t) => {
  assertPasses(findTool("actionlint"), [], { cwd: repository(t) });
});

test("zizmor finds nothing in the workflows or the Actions", { skip: skipWithout("zizmor") }, (t) => {
  assertPasses(findTool("zizmor"), ["--offline", "--no-progress", "--strict-collection", repository(t)]);
});

test("the workflows run under act", { skip: skipWithout("act") || noNamespace }, () => {
  const command = offline(process.execPath, "--import", "tsx", "--test-reporter=tap", "tests/workflows/under-act.js");
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  assert.match(assertPasses("unshare", command, { cwd: ROOT, env }), /^# pass [1-9]/m);
});
