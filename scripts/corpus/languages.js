// Where each language's third-party files are, and how its formatter is run.

import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { format } from "prettier";
import { capture, Failure, root } from "../commands.js";
import { installTool } from "../tools.js";
import { tokens } from "./mutants.js";

/**
 * @typedef {object} Language
 * @property {RegExp} names matches the names of its files
 * @property {string} grammar Prism's name for it
 * @property {() => string[]} roots the directories to read
 * @property {(source: string, path: string) => Promise<string | undefined>} reformat nothing if the source is rejected
 */

/** @param {"go" | "python3" | "ruff"} name */
function tool(name) {
  const path = installTool(name);
  if (!path) throw new Failure(`${name} is not installed; put it, or micromamba, on PATH`);
  return path;
}

/**
 * Pipes `input` through a formatter.
 * @param {string[]} command
 * @param {string} input
 */
function pipe([program, ...args], input) {
  const result = spawnSync(program, args, { input, encoding: "utf8", maxBuffer: Infinity });
  if (!result.pid) throw new Failure(`cannot run ${program}; install it and try again`);
  return result.status === 0 ? result.stdout : undefined;
}

/** The source directories of the crates that this workspace depends on. */
function crates() {
  /** @type {{ packages: { source: string | null, manifest_path: string }[] }} */
  const metadata = JSON.parse(pipe(["cargo", "metadata", "--format-version", "1"], "") ?? '{"packages":[]}');
  return metadata.packages.filter((crate) => crate.source).map((crate) => dirname(crate.manifest_path));
}

/** @type {string | undefined} */
let knownGoRoot;

function goRoot() {
  return (knownGoRoot ??= capture([tool("go"), "env", "GOROOT"]));
}

/**
 * gofmt has no settings, and keeps the line breaks that it finds. So this breaks each line over 60 columns at its
 * commas, and leaves the indentation, alignment and spacing to gofmt.
 * @param {string} source
 */
function narrowGo(source) {
  let column = 0;
  let narrow = "";
  const all = tokens(source, "go");
  for (const [index, { text }] of all.entries()) {
    column = text.includes("\n") ? text.length - text.lastIndexOf("\n") : column + text.length;
    const breaks = text === "," && column > 60 && all[index + 1]?.text.startsWith(" ");
    narrow += breaks && all[index + 2]?.type !== "comment" ? ",\n" : text;
    if (breaks) column = 0;
  }
  return narrow;
}

/**
 * The files in node_modules, reformatted by Prettier with single quotes.
 * @param {RegExp} names
 * @param {string} grammar
 * @param {number} printWidth
 * @returns {Language}
 */
function fromNpm(names, grammar, printWidth) {
  return {
    names,
    grammar,
    roots: () => [join(root, "node_modules")],
    reformat: (source, filepath) => format(source, { filepath, printWidth, singleQuote: true }).catch(() => undefined),
  };
}

/** @type {Record<string, Language>} */
export const LANGUAGES = {
  rust: {
    names: /\.rs$/,
    grammar: "rust",
    roots: crates,
    reformat: async (source) => pipe(["rustfmt", "--edition", "2021", "--config", "max_width=80"], source),
  },
  python: {
    names: /\.py$/,
    grammar: "python",
    roots: () => [capture([tool("python3"), "-c", "import sysconfig; print(sysconfig.get_path('stdlib'))"])],
    async reformat(source) {
      return pipe([tool("ruff"), "format", "--isolated", "--line-length", "100", "-"], source);
    },
  },
  javascript: fromNpm(/\.[cm]?jsx?$/, "jsx", 80),
  typescript: fromNpm(/\.[cm]?ts$/, "typescript", 100),
  go: {
    names: /\.go$/,
    grammar: "go",
    roots: () => [join(goRoot(), "src")],
    reformat: async (source) => pipe([join(dirname(tool("go")), "gofmt")], narrowGo(source)),
  },
};
