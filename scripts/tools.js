// Finds the programs that building and testing need, and installs the missing ones in a cache that all clones share.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { capture, Failure, npm, root, run } from "./commands.js";

export const WASM_TARGET = "wasm32-unknown-unknown";

/** Programs from conda-forge, by the name that we call them. */
const CONDA = {
  act: { package: "act", version: "0.2.87", program: "act" },
  actionlint: { package: "actionlint", version: "1.7.12", program: "actionlint" },
  faketime: { package: "libfaketime", version: "0.9.8", program: "faketime" },
  gh: { package: "gh", version: "2.102", program: "gh" },
  go: { package: "go-nocgo", version: "1.26", program: "go" },
  node24: { package: "nodejs", version: "24", program: "node" },
  python3: { package: "python", version: "3.15", program: "python3" },
  ruff: { package: "ruff", version: "0.16.9", program: "ruff" },
  "wasm-opt": { package: "binaryen", version: "121", program: "wasm-opt" },
  "wasm-pack": { package: "wasm-pack", version: "0.14.0", program: "wasm-pack" },
  zizmor: { package: "zizmor", version: "1.23.1", program: "zizmor" },
};

/** @typedef {keyof typeof CONDA} Tool */

/** @type {Tool[]} Only some tests need these, and those tests skip without them. */
export const TEST_TOOLS = ["act", "actionlint", "faketime", "gh", "zizmor"];

const { SWARM_TOOLS, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
const cache = SWARM_TOOLS || join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), ".cache"), "swarm-tools");

/**
 * @param {string} program
 * @param {string[]} directories
 */
function findIn(program, directories) {
  const file = process.platform === "win32" ? `${program}.exe` : program;
  return directories.map((directory) => join(directory, file)).find(existsSync);
}

/** @param {string} program */
function onPath(program) {
  return findIn(program, (process.env.PATH ?? "").split(delimiter).filter(Boolean));
}

/**
 * @param {string} program
 * @param {string} prefix
 */
function under(program, prefix) {
  return findIn(program, [join(prefix, "bin"), join(prefix, "Library", "bin"), prefix]);
}

/** @param {Tool} tool */
function prefixOf(tool) {
  return join(cache, `${CONDA[tool].package}-${CONDA[tool].version}`);
}

/**
 * A tool's path, if it is in the cache or on PATH.
 * @param {Tool} tool
 */
export function findTool(tool) {
  if (tool === "node24" && process.versions.node.startsWith("24.")) return process.execPath;
  const cached = under(CONDA[tool].program, prefixOf(tool));
  // An older wasm-opt rejects what current compilers emit, so only our own will do.
  return cached ?? (tool === "wasm-opt" ? undefined : onPath(tool));
}

/**
 * A tool's path, after installing it if it is missing and micromamba is there.
 * @param {Tool} tool
 */
export function installTool(tool) {
  const micromamba = onPath("micromamba");
  if (!findTool(tool) && micromamba) {
    const wanted = `${CONDA[tool].package}=${CONDA[tool].version}`;
    console.error(`Installing ${wanted} in ${cache}`);
    try {
      run([micromamba, "create", "--quiet", "--yes", "--prefix", prefixOf(tool), "--channel", "conda-forge", wanted]);
    } catch {
      console.error(`conda-forge did not supply ${wanted}`);
    }
  }
  return findTool(tool);
}

/**
 * The `skip` option of a test that needs something. Where SWARM_REQUIRE_TOOLS is set, as in CI, nothing may be missing.
 * @param {unknown} present
 * @param {string} reason what is missing
 * @returns {string | false}
 */
export function skipUnless(present, reason) {
  if (!present && process.env.SWARM_REQUIRE_TOOLS) throw new Failure(`${reason}, and SWARM_REQUIRE_TOOLS is set`);
  return present ? false : reason;
}

/**
 * The `skip` option of a test that runs `tool`.
 * @param {Tool} tool
 */
export function skipWithout(tool) {
  return skipUnless(findTool(tool), `${tool} is not installed (put it, or micromamba, on PATH and run npm run setup)`);
}

/** Runs `npm ci` unless every direct dependency is there at its locked version. */
export function installNodeModules() {
  /** @param {string} path */
  const read = (path) => (existsSync(join(root, path)) ? JSON.parse(readFileSync(join(root, path), "utf8")) : {});
  const locked = read("package-lock.json").packages;
  const paths = Object.keys(read("package.json").devDependencies).map((name) => `node_modules/${name}`);
  if (paths.some((path) => read(`${path}/package.json`).version !== locked[path]?.version)) {
    run(npm("ci", "--no-audit", "--no-fund"));
  }
}

export function installWasmTarget() {
  if (!existsSync(capture(["rustc", "--print", "target-libdir", "--target", WASM_TARGET]))) {
    run(["rustup", "target", "add", WASM_TARGET]);
  }
}

/** The path of wasm-bindgen, whose version must be the library's. Its test runner is beside it. */
export function installWasmBindgen() {
  const version = /name = "wasm-bindgen"\s+version = "(.+)"/.exec(readFileSync(join(root, "Cargo.lock"), "utf8"))?.[1];
  if (!version) throw new Failure("Cargo.lock does not name wasm-bindgen; restore it from git");
  const prefix = join(cache, `wasm-bindgen-${version}`);
  const candidates = [under("wasm-bindgen", prefix), onPath("wasm-bindgen")];
  const found = candidates.find((path) => path && capture([path, "--version"]).split(" ").includes(version));
  return found ?? cargoInstall("wasm-bindgen-cli", version, prefix, "wasm-bindgen");
}

export function installWasmPack() {
  const prefix = prefixOf("wasm-pack");
  const path = installTool("wasm-pack") ?? cargoInstall("wasm-pack", CONDA["wasm-pack"].version, prefix, "wasm-pack");
  // Without this file beside it, wasm-pack asks the network for its own latest version.
  if (path.startsWith(prefix)) writeFileSync(`${path.replace(/\.exe$/, "")}.stamp`, "no update check\n");
  return path;
}

/** The command that runs wasm-opt: conda-forge's native build, or else the slower one on npm. */
export function installWasmOpt() {
  const native = installTool("wasm-opt");
  if (native) return [native];
  const prefix = `${prefixOf("wasm-opt")}-npm`;
  const script = join(prefix, "node_modules", "binaryen", "bin", "wasm-opt");
  if (!existsSync(script))
    run(npm("install", "--no-audit", "--prefix", prefix, `binaryen@${CONDA["wasm-opt"].version}`));
  return [process.execPath, script];
}

/** Node's own build, which GitHub's runners have. conda-forge's takes twice as long to start. */
export function installOfficialNode24() {
  const prefix = `${prefixOf("node24")}-npm`;
  const name = `node-${process.platform === "darwin" && process.arch === "arm64" ? "bin-" : ""}${process.platform}-${process.arch}`;
  const program = join(prefix, "node_modules", name, "bin", "node");
  if (!existsSync(program)) run(npm("install", "--no-audit", "--prefix", prefix, `${name}@${CONDA.node24.version}`));
  return program;
}

/**
 * @param {string} crate
 * @param {string} version
 * @param {string} prefix
 * @param {string} program
 */
function cargoInstall(crate, version, prefix, program) {
  console.error(`Compiling ${crate} ${version} into ${prefix}. This happens once, and takes a minute or two.`);
  // Optimizing these tools takes longer than it would ever save.
  run(["cargo", "install", "--quiet", "--locked", crate, "--version", version, "--root", prefix], {
    CARGO_PROFILE_RELEASE_OPT_LEVEL: "0",
    CARGO_PROFILE_RELEASE_LTO: "off",
  });
  const path = under(program, prefix);
  if (!path) throw new Failure(`${crate} did not install ${program}; delete ${prefix} and try again`);
  return path;
}
