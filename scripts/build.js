// `npm run build`: makes dist/. `--dev` is quick and unoptimized; `--check` only says whether dist/ is current.

import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { capture, Failure, main, root, run, targetDirectory } from "./commands.js";
import { actionNames, checkFingerprint, dist, MODULES, writeFingerprint } from "./fingerprint.js";
import { installNodeModules, installWasmBindgen, installWasmOpt, installWasmTarget, WASM_TARGET } from "./tools.js";

/** @typedef {{ dev: boolean, target: string, out: string }} Build */

/** Node compiles a function at its first call, so large ones stay apart: inlined, they would be compiled unused. */
const WASM_OPT_OPTIONS = [
  "-Oz",
  "--converge",
  "--one-caller-inline-max-function-size",
  "20",
  "--strip-debug",
  "--strip-producers",
];

/** Compiler flags that keep this machine's directories out of the modules' panic messages. */
function anonymousPaths() {
  run(["cargo", "fetch", "--quiet", "--locked", "--target", WASM_TARGET]);
  const registries = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry", "src");
  const prefixes = (existsSync(registries) ? readdirSync(registries) : []).map((name) => join(registries, name));
  prefixes.push(capture(["rustc", "--print", "sysroot"]));
  return { CARGO_ENCODED_RUSTFLAGS: prefixes.map((prefix) => `--remap-path-prefix=${prefix}=/rust`).join("\x1f") };
}

/**
 * Builds `NAME_bg.wasm` and its bindings `NAME.cjs`, and returns the files that went into them.
 * @param {(typeof MODULES)[number]} module
 * @param {Build} build
 */
function buildModule({ name, crate, profile }, { dev, target, out }) {
  // One crate at a time: built together, each module would get the features that the other asks of a shared library.
  const cargo = ["cargo", "build", "--locked", "-p", crate, "--target", WASM_TARGET];
  run([...cargo, "--profile", dev ? "dev" : profile], dev ? {} : anonymousPaths());
  const compiled = join(target, WASM_TARGET, dev ? "debug" : profile, crate.replaceAll("-", "_"));

  const options = ["--target", "nodejs", "--no-typescript", "--out-dir", out, "--out-name", name];
  run([installWasmBindgen(), ...options, `${compiled}.wasm`]);
  renameSync(join(out, `${name}.js`), join(out, `${name}.cjs`));
  const module = join(out, `${name}_bg.wasm`);
  if (!dev) run([...installWasmOpt(), ...WASM_OPT_OPTIONS, module, "-o", module]);

  // Cargo lists the sources as a make rule: `output: source source`, with the spaces in a path escaped.
  const [, ...sources] = readFileSync(`${compiled}.d`, "utf8")
    .trim()
    .split(/(?<!\\) /);
  return sources.map((path) => path.replaceAll("\\ ", " ")).filter((path) => !path.startsWith(target));
}

/**
 * Bundles actions/ into one file, gives each Action an entry point, and returns the files that went into them.
 * @param {Build} build
 */
async function buildEntryPoints({ out }) {
  const esbuild = await import("esbuild");
  const { metafile } = await esbuild.build({
    absWorkingDir: root,
    entryPoints: ["actions/main.cjs"],
    outfile: join(out, "main.cjs"),
    bundle: true,
    platform: "node",
    minify: true,
    metafile: true,
  });
  for (const name of actionNames()) writeFileSync(join(out, `${name}.cjs`), `require("./main.cjs").run("${name}");\n`);
  return Object.keys(metafile.inputs);
}

/** @param {boolean} dev */
async function buildDist(dev) {
  installNodeModules();
  installWasmTarget();
  const target = targetDirectory();
  // Staged, so that a failed build leaves dist/ as it was.
  const build = { dev, target, out: join(target, "dist") };
  rmSync(build.out, { recursive: true, force: true });
  mkdirSync(build.out, { recursive: true });

  const sources = MODULES.flatMap((module) => buildModule(module, build));
  sources.push(...(await buildEntryPoints(build)), "scripts/build.js");

  rmSync(dist, { recursive: true, force: true });
  cpSync(build.out, dist, { recursive: true });
  const paths = sources.map((path) => relative(root, resolve(root, path)).replaceAll(sep, "/"));
  const ours = paths.filter((path) => !path.startsWith("../") && !isAbsolute(path));
  writeFingerprint(dev ? "dev" : "release", ours);
}

await main(async () => {
  const option = process.argv.slice(2).join(" ");
  if (option === "--check") checkFingerprint();
  else if (option === "" || option === "--dev") await buildDist(option === "--dev");
  else throw new Failure("usage: npm run build [-- --dev | --check]");
});
