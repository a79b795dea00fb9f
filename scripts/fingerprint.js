// The record of what dist/ was built from. Comparing it works on any machine; comparing a rebuild's bytes does not.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { capture, Failure, root } from "./commands.js";
import { WASM_TARGET } from "./tools.js";

export const dist = join(root, "dist");
const FILE = "fingerprint.json";

/** The WASM modules: each one's name in dist/, its crate, and its profile in Cargo.toml. */
export const MODULES = [
  { name: "swarm", crate: "swarm-wasm", profile: "wasm" },
  { name: "syntax", crate: "swarm-syntax-wasm", profile: "wasm-parsers" },
];

/** The Actions, which are the top-level directories with an action.yml. */
export function actionNames() {
  return readdirSync(root)
    .filter((name) => existsSync(join(root, name, "action.yml")))
    .sort();
}

/** @param {string | Buffer} content */
function hash(content) {
  return createHash("sha256").update(content).digest("hex").slice(0, 16);
}

/**
 * A file's text as git stores it, whatever line ends this checkout has.
 * @param {string} path
 */
function readSource(path) {
  return existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8").replaceAll("\r\n", "\n") : "";
}

/**
 * Every crate in a module, with its version and features, and without this checkout's location.
 * @param {string} crate
 */
function dependencies(crate) {
  const options = ["--target", WASM_TARGET, "--edges", "normal,no-proc-macro", "--prefix", "none"];
  const tree = capture(["cargo", "tree", "--quiet", "--locked", "-p", crate, ...options, "--format", "{f} {p}"]);
  return [...new Set(tree.split(/\r?\n/).map((line) => line.replace(/ \(.*/, "").trim()))].sort().join("\n");
}

/**
 * A hash for everything that goes into dist/ or comes out of it.
 * @param {string[]} sources the files that the compilers read; a new one can only come in by a change to one of these
 * @returns {Record<"settings" | "sources" | "outputs", Record<string, string>>}
 */
function measure(sources) {
  const outputs = readdirSync(dist).filter((name) => name !== FILE && !name.startsWith("."));
  const profiles = readSource("Cargo.toml").match(/^\[profile\.(release|wasm).*\n(\w.*\n)*/gm) ?? [];
  return {
    settings: {
      "the list of Actions": hash(actionNames().join()),
      "the profiles in Cargo.toml": hash(profiles.join("")),
      ...Object.fromEntries(MODULES.map(({ crate }) => [`what ${crate} uses`, hash(dependencies(crate))])),
    },
    sources: Object.fromEntries(sources.toSorted().map((path) => [path, hash(readSource(path))])),
    outputs: Object.fromEntries(outputs.sort().map((name) => [`dist/${name}`, hash(readFileSync(join(dist, name)))])),
  };
}

/**
 * @param {"release" | "dev"} build
 * @param {string[]} sources relative to the root, with forward slashes
 */
export function writeFingerprint(build, sources) {
  writeFileSync(join(dist, FILE), `${JSON.stringify({ build, ...measure(sources) }, null, 2)}\n`);
}

/** Fails unless dist/ is an untouched release build of the sources as they are now. */
export function checkFingerprint() {
  /** @param {string} problem */
  const failure = (problem) => new Failure(`dist/ ${problem}. Run \`npm run build\` and commit dist/.`);
  if (!existsSync(join(dist, FILE))) throw failure("has not been built");
  const recorded = JSON.parse(readFileSync(join(dist, FILE), "utf8"));
  if (recorded.build !== "release") throw failure("is a development build");
  const changed = Object.entries(measure(Object.keys(recorded.sources))).flatMap(([part, now]) =>
    Object.keys({ ...now, ...recorded[part] }).filter((name) => now[name] !== recorded[part][name]),
  );
  if (changed.length > 0) throw failure(`is out of date. Changed since it was built: ${changed.join(", ")}`);
}
