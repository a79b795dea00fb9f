/** `npm run soak`. docs/resilience.md describes it. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { parseArgs } from "node:util";
import { Failure, main, releaseBinary } from "../../scripts/commands.js";
import { checkFingerprint } from "../../scripts/fingerprint.js";
import { installTool } from "../../scripts/tools.js";
import { ROOT, SWARM_BIN } from "../support/world.ts";
import { check, type Judgement } from "./checker.ts";
import { buildMutants, MUTANTS } from "./mutants.ts";
import { night, SIZES, type Night, type NightOptions } from "./night.ts";
import type { Trace } from "./replay.ts";

const USAGE = `usage: npm run soak -- [--size full|small|short] [--seeds 1,4-6] [--rough] [--mutants [--rules 6,ending]]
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
  const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
  const numbers = { issues: text, launchers: text, slots: text, hours: text, limit: text };
  try {
    return parseArgs({ options: { size: text, seeds: text, rules: text, rough: flag, mutants: flag, ...numbers } })
      .values;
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

type Options = Omit<NightOptions, "signal"> & { limitS: number };

/** One night, which ends at its limit or at Ctrl-C and leaves no process behind. */
async function bounded(options: Options): Promise<Night> {
  const cut = new AbortController();
  const timer = setTimeout(() => cut.abort(`stopped at its limit of ${options.limitS} seconds`), options.limitS * 1000);
  const interrupt = () => cut.abort(new Failure("interrupted"));
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  const result = await night({ ...options, signal: cut.signal }).finally(() => clearTimeout(timer));
  process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  if (cut.signal.reason instanceof Failure) throw cut.signal.reason;
  if (cut.signal.aborted) console.log(`Seed ${options.seed} was ${cut.signal.reason}.`);
  return result;
}

async function soak(options: Options): Promise<boolean> {
  const onHour = (hour: number) => {
    if (hour % 4 === 0) console.error(`Seed ${options.seed}: hour ${hour}`);
    return false;
  };
  const result = await bounded({ ...options, onHour });
  const faults = result.violations.map((it) => `#${it.issue} at ${it.seq}, rule ${it.rule}: ${it.message}`);
  faults.push(...result.crashes);
  const folder = keep(`${options.issues}-issues-seed-${options.seed}`, result);
  console.log(`Seed ${options.seed} (${result.setting}): ${faults.length} faults. Kept in ${folder}.`);
  for (const part of ["figures", "injected", "endings"] as const) console.log(`  ${part}: ${listed(result[part])}`);
  for (const fault of faults) console.log(`  FAULT ${fault}`);
  return faults.length === 0;
}

/** A planted bug needs its occasion, so each gets seeds until one brings it. */
async function hunt(mutant: string, seeds: number[], options: Omit<Options, "seed">): Promise<boolean> {
  const { rule } = MUTANTS[mutant];
  // Any night that is cut short leaves issues unfinished, which proves nothing.
  const evidence = ({ violations }: Judgement) =>
    violations.find((it) => it.rule === rule && !it.message.startsWith("it is left"));
  for (const seed of seeds) {
    const onHour = (_: number, trace: Trace) => evidence(check(trace)) !== undefined;
    const caught = evidence(await bounded({ ...options, seed, mutant, onHour }));
    if (!caught) continue;
    console.log(`Caught "${mutant}" by rule ${rule} with seed ${seed}: #${caught.issue}: ${caught.message}`);
    return true;
  }
  console.log(`MISSED "${mutant}": rule ${rule} found nothing with seeds ${seeds.join(", ")}`);
  return false;
}

function planted(rules?: string): string[] {
  const isChosen = (name: string) => rules?.split(/ *, */).includes(String(MUTANTS[name].rule)) ?? true;
  const names = Object.keys(MUTANTS).filter(isChosen);
  if (names.length === 0) throw new Failure(`no bug is planted for "${rules}"; the rules are 1 to 8, and ending`);
  return names;
}

await main(async () => {
  const {
    mutants,
    rough,
    rules,
    size = mutants ? "small" : "full",
    seeds = mutants ? "3-8" : "1",
    limit = "3600",
    ...more
  } = readArguments();
  if (!Object.hasOwn(SIZES, size)) throw new Failure(`there is no size "${size}"\n${USAGE}`);
  const sizes = Object.fromEntries(Object.entries(more).map(([name, text]) => [name, whole(text)]));
  const [options, chosen] = [
    { ...SIZES[size as keyof typeof SIZES], ...sizes, rough, limitS: whole(limit) },
    seedsOf(seeds),
  ];
  if (!installTool("faketime")) throw new Failure("the soak needs Linux and libfaketime; micromamba can install that");
  if (!process.env.SWARM_BIN && !mutants) checkFingerprint();
  const bin = process.env.SWARM_BIN ? SWARM_BIN : mutants ? await buildMutants() : releaseBinary();
  const passed = [];
  if (mutants) for (const name of planted(rules)) passed.push(await hunt(name, chosen, { ...options, bin }));
  else for (const seed of chosen) passed.push(await soak({ ...options, seed, bin }));
  if (passed.includes(false)) throw new Failure(`${passed.filter((it) => !it).length} of ${passed.length} failed`);
});
