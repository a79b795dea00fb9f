/** Builds the `swarm` binary from a copy of its source with some lines changed. */
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "./world.ts";

const TARGET = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
const COPY = join(TARGET, "mutant-source");

/** @typedef {{ file: string, from: string, to: string }} Edit */

/**
 * @param {string} file
 * @param {string} from
 * @param {string} to
 */
function replaceOnce(file, from, to) {
  const pieces = readFileSync(join(COPY, file), "utf8").split(from);
  assert.equal(pieces.length, 2, `${file} must hold this exactly once: ${from}`);
  writeFileSync(join(COPY, file), pieces.join(to));
}

/**
 * Only `mutable` crates are copied. The others are links, which cargo finds already built.
 * @param {string[]} mutable
 */
function copyWorkspace(mutable) {
  rmSync(COPY, { recursive: true, force: true });
  mkdirSync(join(COPY, "crates"), { recursive: true });
  for (const file of ["Cargo.toml", "Cargo.lock"]) cpSync(join(ROOT, file), join(COPY, file));
  const [, version] = readFileSync(join(ROOT, "Cargo.toml"), "utf8").match(/^version = "(.*)"/m) ?? [];
  for (const name of readdirSync(join(ROOT, "crates"))) {
    const [source, copy] = [ROOT, COPY].map((root) => join(root, "crates", name));
    if (mutable.includes(name)) {
      cpSync(source, copy, { recursive: true });
      // Another version, and another name for the binary, so that nothing of the real build is overwritten.
      replaceOnce(`crates/${name}/Cargo.toml`, "\nversion.workspace = true", `\nversion = "${version}+mutant"`);
    } else {
      symlinkSync(source, copy, "junction");
    }
  }
  replaceOnce("crates/cli/Cargo.toml", 'name = "swarm"', 'name = "swarm-mutant"');
  // Building an example turns on the features that the tests' build had, and so reuses its dependencies.
  mkdirSync(join(COPY, "crates/cli/examples"), { recursive: true });
  writeFileSync(join(COPY, "crates/cli/examples/features.rs"), "fn main() {}\n");
}

/**
 * Returns the binary's path, which is good until the next call.
 * @param {Edit[]} edits
 */
export async function buildMutant(...edits) {
  copyWorkspace(["cli", "git", ...edits.map(({ file }) => file.split("/")[1])]);
  for (const { file, from, to } of edits) replaceOnce(file, from, to);
  const crates = ["--workspace", "--exclude", "swarm-wasm", "--exclude", "swarm-syntax-wasm"];
  const targets = ["--bin", "swarm-mutant", "--example", "features", "--target-dir", TARGET];
  await promisify(execFile)("cargo", ["build", "--quiet", "--offline", ...crates, ...targets], { cwd: COPY });
  return join(TARGET, "debug", "swarm-mutant");
}
