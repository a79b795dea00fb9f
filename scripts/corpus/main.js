// `npm run corpus -- [--files N] [--part 0|1|2] [--keep] [LANGUAGE…]`: measures the canonical forms on other people's
// code. A file that its formatter rewrote should be equivalent; a file with one token changed must not be.

import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { parseArgs } from "node:util";
import { capture, Failure, main } from "../commands.js";
import { installNodeModules } from "../tools.js";

/** @import { Language } from "./languages.js" */

/** Files fall into parts by the hash of their path, so that rules tuned on one part can be measured on another. */
const PARTS = 3;
const MIN_BYTES = 500;
const MAX_BYTES = 200_000;
const REQUIRED_SHARE = 0.98;

/** Directories that are compared byte for byte by design, or that hold broken files on purpose. */
const EXCLUDED = /[\\/](testdata|_*fixtures_*|_*snapshots_*|test_data)[\\/]/i;

/** @param {string} text */
function hash(text) {
  return createHash("sha256").update(text).digest().readUInt32BE();
}

/**
 * The files of one part, in an order that has nothing to do with their contents.
 * @param {Language} language
 * @param {number} part
 */
function candidates(language, part) {
  const files = language.roots().flatMap((root) =>
    readdirSync(root, { recursive: true, encoding: "utf8" })
      .filter((name) => language.names.test(name))
      .map((name) => join(root, name))
      .map((path) => ({ path, seed: hash(relative(dirname(root), path)) })),
  );
  return files
    .filter(({ path, seed }) => seed % PARTS === part && !EXCLUDED.test(path))
    .filter(
      ({ path }) => statSync(path).isFile() && statSync(path).size >= MIN_BYTES && statSync(path).size <= MAX_BYTES,
    )
    .sort((a, b) => a.seed - b.seed);
}

/**
 * Whether each pair of files is equivalent.
 * @param {string[][]} pairs
 */
function compare(pairs) {
  const command = ["cargo", "run", "--quiet", "--package", "swarm-syntax", "--example", "equivalent"];
  const answers = [];
  for (let start = 0; start < pairs.length; start += 100) {
    answers.push(...capture([...command, ...pairs.slice(start, start + 100).flat()]).split("\n"));
  }
  return answers.map((answer) => answer.trim() === "true");
}

/**
 * Writes reformatted and mutated copies of up to `count` files, and returns the pairs to compare.
 * @param {Language} language
 * @param {{ count: number, part: number, directory: string }} sample
 */
async function makePairs(language, { count, part, directory }) {
  const { mutants } = await import("./mutants.js");
  const reformatted = [];
  const mutated = [];
  const seen = new Set();
  for (const { path, seed } of candidates(language, part)) {
    if (reformatted.length === count) break;
    const source = readFileSync(path, "utf8");
    const text = seen.has(source) ? undefined : await language.reformat(source, path);
    seen.add(source);
    // A file that the formatter rejects or leaves alone shows nothing.
    if (text === undefined || text === source) continue;
    const copy = join(directory, `${seed}-${basename(path)}`);
    writeFileSync(copy, text);
    reformatted.push([path, copy]);
    const parses = async (/** @type {string} */ mutant) => (await language.reformat(mutant, path)) !== undefined;
    for await (const mutant of mutants(text, language.grammar, seed, parses)) {
      writeFileSync(`${copy}.${mutant.kind}`, mutant.text);
      mutated.push([copy, `${copy}.${mutant.kind}`]);
    }
  }
  return { reformatted, mutated };
}

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      files: { type: "string", default: "300" },
      part: { type: "string", default: "2" },
      keep: { type: "boolean", default: false },
    },
  });
  installNodeModules();
  const { LANGUAGES } = await import("./languages.js");
  const directory = mkdtempSync(join(tmpdir(), "swarm-corpus-"));
  const sample = { count: Number(values.files), part: Number(values.part), directory };
  const missed = [];
  try {
    for (const name of positionals.length > 0 ? positionals : Object.keys(LANGUAGES)) {
      if (!(name in LANGUAGES)) throw new Failure(`choose languages from ${Object.keys(LANGUAGES).join(", ")}`);
      const { reformatted, mutated } = await makePairs(LANGUAGES[name], sample);
      if (reformatted.length === 0) throw new Failure(`no ${name} files; check --files and --part (0 to ${PARTS - 1})`);
      const [same, alsoSame] = [compare(reformatted), compare(mutated)];
      const material = reformatted.filter((_, index) => !same[index]);
      const overlooked = mutated.filter((_, index) => alsoSame[index]);
      for (const pair of material) console.error(`material after reformatting: ${pair.join(" ")}`);
      for (const pair of overlooked) console.error(`NOT MATERIAL after a change: ${pair.join(" ")}`);
      const share = 1 - material.length / reformatted.length;
      console.log(
        `${name}: ${reformatted.length - material.length} of ${reformatted.length} reformatted files are equivalent ` +
          `(${(100 * share).toFixed(1)}%); ${mutated.length - overlooked.length} of ${mutated.length} mutants are not`,
      );
      if (share < REQUIRED_SHARE || overlooked.length > 0) missed.push(name);
    }
  } finally {
    if (!values.keep) rmSync(directory, { recursive: true });
  }
  if (missed.length > 0) throw new Failure(`below target: ${missed.join(", ")}; add --keep to look at the copies`);
});
