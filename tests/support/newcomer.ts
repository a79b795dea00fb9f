/** Somebody who is setting Swarm up: a maintainer's clone, and a PATH that holds no real agent and no `gh`. */
import { execFileSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CommandOptions, World } from "./world.ts";

/** Stand-in programs: shell scripts by name. */
type Scripts = Record<string, string>;

export const CI =
  "name: CI\non: [push, pull_request]\njobs: { test: { runs-on: ubuntu-latest, steps: [run: make] } }\n";

/** A folder to use as the whole PATH. */
export function sealedPath(w: World, scripts: Scripts = {}): string {
  const bin = w.tempDir();
  for (const name of ["git", "sh", "cat"]) {
    symlinkSync(execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim(), join(bin, name));
  }
  for (const [name, script] of Object.entries(scripts)) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return bin;
}

export async function newcomer(w: World, scripts?: Scripts) {
  const clone = await w.clone({ as: "maintainer" });
  const PATH = sealedPath(w, scripts);
  const swarm = (args: string | string[], options: CommandOptions = {}) =>
    clone.swarm(args, { ...options, env: { PATH, ...options.env } });
  const publish = async () => {
    await clone.commit({}, "Set Swarm up");
    await clone.git("push", "--quiet");
  };
  return { clone, swarm, publish, PATH };
}
