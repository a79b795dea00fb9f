// Running other programs from the repository's root, the same way on every platform.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** A failure that a person can act on, shown without a stack trace. */
export class Failure extends Error {}

/**
 * Runs a program, with its output going where ours does.
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} [env] added to ours
 */
export function run(command, env) {
  start(command, env, "inherit");
}

/**
 * Runs a program and returns its standard output.
 * @param {string[]} command
 */
export function capture(command) {
  return start(command, undefined, "pipe").trim();
}

/**
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv | undefined} env
 * @param {"inherit" | "pipe"} stdout
 */
function start([program, ...args], env, stdout) {
  const result = spawnSync(program, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ["ignore", stdout, "inherit"],
    encoding: "utf8",
  });
  if (result.error) throw new Failure(`cannot run ${program} (${result.error.message}); install it and try again`);
  if (result.status !== 0) throw new Failure(`${[program, ...args].join(" ")} failed`);
  return result.stdout ?? "";
}

/**
 * The command that runs npm. On Windows `npm` is a batch file, so prefer the script that started us.
 * @param {string[]} args
 */
export function npm(...args) {
  const script = process.env.npm_execpath;
  return script?.endsWith("npm-cli.js") ? [process.execPath, script, ...args] : ["npm", ...args];
}

/**
 * Where Cargo builds, which its configuration can change.
 * @returns {string}
 */
export function targetDirectory() {
  return JSON.parse(capture(["cargo", "metadata", "--no-deps", "--format-version", "1"])).target_directory;
}

/** Builds `swarm` as it is released, and returns its path. */
export function releaseBinary() {
  run(["cargo", "build", "--locked", "--release", "-p", "swarm-cli"]);
  return join(targetDirectory(), "release", "swarm");
}

/**
 * Runs a script's body, and turns a {@link Failure} into one line and exit status 1.
 * @param {() => void | Promise<void>} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
}
