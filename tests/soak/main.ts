/** `npm run soak`. docs/resilience.md describes it. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { Failure, main, run } from "../../scripts/commands.js";
import { checkFingerprint } from "../../scripts/fingerprint.js";
import { installTool } from "../../scripts/tools.js";
import { ROOT, SWARM_BIN } from "../support/world.ts";
import { buildMutants, MUTANTS } from "./mutants.ts";
import { night, SIZES, type Night, type NightOptions } from "./night.ts";

const USAGE = `usage: npm run soak -- [--size full|small|short] [--seeds 1,4-6] [--mutants]
       [--issues N] [--launchers N] [--slots N] [--hours N] [--limit SECONDS]`;
const RECORDS = join(ROOT, "target", "soak");
const MAX_SEEDS = 1000;

function whole(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text.trim())) throw new Failure(`"${text}" is not a number from 1 to 999999\n${USAGE}`);
  return Number(text);
}

function seedsOf(text: string): number[] {
  return text.split(",").flatMap((range) => {
    const [first, last = first] = range.split("-").map(whole);
    if (last < first || last - first >= MAX_SEEDS) throw new Failure(`${range} must span 1 to ${MAX_SEEDS} seeds`);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

function readArguments() {
  const text = { type: "string" } as const;
  const numbers = { issues: text, launchers: text, slots: text, hours: text, limit: text };
  try {
    return parseArgs({ options: { size: text, seeds: text, mutants: { type: "boolean" }, ...numbers } }).values;
  } catch (error) {
    throw new Failure(`${(error as Error).message}\n${USAGE}`);
  }
}

/** Keeps the result, and the history and the launchers' words that a violation's `seq` points into. */
function keep(name: string, { trace, log, ...result }: Night): string {
  const folder = join(RECORDS, name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "result.json"), JSON.stringify(result, null, 2));
  writeFileSync(join(folder, "history.jsonl"), trace.history.map((change) => JSON.stringify(change)).join("\n"));
  writeFileSync(join(folder, "launchers.log"), log.join(""));
  return relative(process.cwd(), folder);
}

const listed = (counts: Record<string, number>) =>
  Object.entries(counts)
    .map(([name, count]) => `${name} ${count}`)
    .sort()
    .join(", ");

async function soak(options: NightOptions): Promise<boolean> {
  const result = await night(options);
  const faults = result.violations.map((it) => `#${it.issue} at ${it.seq}, rule ${it.rule}: ${it.message}`);
  faults.push(...result.crashes);
  const folder = keep(`${options.issues}-issues-seed-${options.seed}`, result);
  console.log(`Seed ${options.seed} (${result.setting}): ${faults.length} faults. Kept in ${folder}.`);
  for (const part of ["figures", "injected", "endings"] as const) console.log(`  ${part}: ${listed(result[part])}`);
  for (const fault of faults) console.log(`  FAULT ${fault}`);
  return faults.length === 0;
}

/** A planted bug needs its occasion, so each gets seeds until one brings it. */
async function hunt(mutant: string, seeds: number[], options: Omit<NightOptions, "seed">): Promise<boolean> {
  const { rule } = MUTANTS[mutant];
  for (const seed of seeds) {
    const caught = (await night({ ...options, seed, mutant })).violations.find((it) => it.rule === rule);
    if (!caught) continue;
    console.log(`Caught "${mutant}" by rule ${rule} with seed ${seed}: #${caught.issue}: ${caught.message}`);
    return true;
  }
  console.log(`MISSED "${mutant}": rule ${rule} found nothing with seeds ${seeds.join(", ")}`);
  return false;
}

function releaseBinary(): string {
  checkFingerprint();
  run(["cargo", "build", "--quiet", "--locked", "--release", "-p", "swarm-cli"]);
  return join(ROOT, "target", "release", "swarm");
}

await main(async () => {
  const {
    mutants,
    size = mutants ? "small" : "full",
    seeds = mutants ? "3-8" : "1",
    limit = "3600",
    ...more
  } = readArguments();
  if (!Object.hasOwn(SIZES, size)) throw new Failure(`there is no size "${size}"\n${USAGE}`);
  const sizes = Object.fromEntries(Object.entries(more).map(([name, text]) => [name, whole(text)]));
  const [options, chosen] = [{ ...SIZES[size as keyof typeof SIZES], ...sizes, limitS: whole(limit) }, seedsOf(seeds)];
  if (!installTool("faketime")) throw new Failure("the soak needs Linux and libfaketime; micromamba can install that");
  const bin = mutants ? await buildMutants() : process.env.SWARM_BIN ? SWARM_BIN : releaseBinary();
  const passed = [];
  if (mutants) for (const name of Object.keys(MUTANTS)) passed.push(await hunt(name, chosen, { ...options, bin }));
  else for (const seed of chosen) passed.push(await soak({ ...options, seed, bin }));
  if (passed.includes(false)) throw new Failure(`${passed.filter((it) => !it).length} of ${passed.length} failed`);
});
