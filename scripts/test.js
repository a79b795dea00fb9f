// `npm test [-- STAGE…]`: installs what is missing, then runs the named stages, or all that a laptop needs.

import { readdirSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { Failure, main, root, run } from "./commands.js";
import { checkFingerprint } from "./fingerprint.js";
import * as tools from "./tools.js";

/** Each test file starts servers and many processes, so more at once only makes them all slow. */
const FILES_AT_ONCE = 2;
/** The tests that run the Actions' own runtime. */
const ACTION_TESTS = ["tests/actions.test.js", "tests/client.test.js", "tests/workflows.test.js"];
/** The WASM crates are tested as WASM. */
const NATIVE_CRATES = ["--workspace", "--exclude", "swarm-wasm", "--exclude", "swarm-syntax-wasm"];

/**
 * A PATH on which these programs come first.
 * @param {string[]} programs
 */
function pathWith(...programs) {
  return { PATH: [...programs.map((program) => dirname(program)), process.env.PATH].join(delimiter) };
}

/**
 * @param {string[]} files
 * @param {NodeJS.ProcessEnv} [env]
 */
function runNodeTests(files, env) {
  tools.installNodeModules();
  for (const tool of tools.TEST_TOOLS) tools.installTool(tool);
  // With the tests' targets, so that the binary shares their compiled dependencies.
  run(["cargo", "build", "--locked", ...NATIVE_CRATES, "--bins", "--tests"]);
  const options = ["--test", `--test-concurrency=${FILES_AT_ONCE}`, "--test-reporter=spec"];
  run([process.execPath, "--import", "tsx", ...options, ...files], env);
}

/** @type {Record<string, () => void>} */
const STAGES = {
  rust() {
    run(["cargo", "test", "--quiet", "--locked", ...NATIVE_CRATES]);
  },
  wasm() {
    tools.installWasmTarget();
    const command = [tools.installWasmPack(), "test", "--node", "--mode", "no-install", "crates/wasm", "--locked"];
    run(command, pathWith(tools.installWasmBindgen()));
  },
  scenarios() {
    const files = readdirSync(join(root, "tests"), { recursive: true, encoding: "utf8" });
    runNodeTests(files.filter((file) => /\.test\.[jt]s$/.test(file)).map((file) => join("tests", file)));
  },
  dist: checkFingerprint,
  node24() {
    const node = tools.installTool("node24");
    if (!node) throw new Failure("this stage needs Node 24: run it with that version, or put micromamba on PATH");
    runNodeTests(ACTION_TESTS, { SWARM_NODE: node });
  },
};

await main(() => {
  const asked = process.argv.slice(2);
  const unknown = asked.find((stage) => !Object.hasOwn(STAGES, stage));
  if (unknown) throw new Failure(`there is no stage "${unknown}"; choose from ${Object.keys(STAGES).join(", ")}`);
  // dist/ is checked before the scenarios, which would otherwise spend minutes testing old code.
  for (const stage of asked.length > 0 ? asked : ["rust", "wasm", "dist", "scenarios"]) {
    console.error(`\n== ${stage}`);
    STAGES[stage]();
  }
});
