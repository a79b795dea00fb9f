// The starting point of the launcher's tests.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Agents, scriptedCi } from "./agents.ts";
import { world } from "./world.ts";

/** A repository with scripted agents and CI, and a clone to launch from. */
export async function launchPad(t, { names = ["alpha"], config = "", ci = {}, files } = {}) {
  const w = await world(t, files && { files });
  const agents = new Agents(w);
  if (ci) scriptedCi(w, ci);
  w.config(`${config}\n${agents.toml(...names)}`);
  const clone = await w.clone();
  const start = (args = [], options = {}) =>
    w.spawn(["run", "--json", ...(args.includes("--poll") ? [] : ["--poll", "200ms"]), ...args], {
      cwd: clone.dir,
      ...options,
    });
  const run = (args, options) => finished(start(args, options));
  return { w, agents, clone, start, run };
}

/** The summary of a launcher that must end with `code`, and what it said on the way. */
export async function finished(launcher, code = 0) {
  const ended = await launcher.done;
  assert.equal(ended.code, code, ended.stderr + ended.stdout);
  return { ...ended.json, said: ended.stderr };
}

/** The archive refs of an issue. */
export function archives(w, issue) {
  return Object.values(w.refs(`refs/swarm/archive/${issue}/`));
}

/** A process that nobody has waited for yet is not running. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
