/** What a process costs apart from waiting: our Actions beside a conventional one, the CLI's start, the modules' sizes. */
import assert from "node:assert/strict";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import type { ActionResult } from "../tests/support/action.ts";
import { ROOT, SWARM_BIN } from "../tests/support/world.ts";
import type { Script } from "./conventional.ts";
import { LATENCY_MS, medianCost, MeteredWorld, waves, type Cost, type Run } from "./meter.ts";
import { Recording } from "./recording.ts";
import { figure, table, verdict, type Cell } from "./table.ts";
import { ACTIONS, scene } from "./work.ts";

const RUNS = 15;
const METADATA = 'inputs: { token: { default: "${{ github.token }}" } }\nruns: { using: node24, main: index.cjs }\n';

async function bundleConventional(folder: string): Promise<void> {
  writeFileSync(join(folder, "action.yml"), METADATA);
  const entryPoints = [join(ROOT, "bench/conventional.ts")];
  await build({ entryPoints, outfile: join(folder, "index.cjs"), bundle: true, minify: true, platform: "node" });
}

/** Runs ours and the conventional Action in turn, against a recording of the simulator's answers. */
async function sideBySide(w: MeteredWorld, ours: () => Promise<ActionResult>, folder: string): Promise<Cost[]> {
  const recording = await Recording.of(w.url);
  w.overrides = recording.env;
  try {
    const { log, value } = await w.count(ours, { latencyMs: LATENCY_MS });
    recording.isSealed = true;
    const calls = waves(log).map((wave) =>
      wave.map(({ method, path, body, headers }) => ({ method, path, body, accept: headers.accept })),
    );
    const script = join(folder, "script.json");
    writeFileSync(
      script,
      JSON.stringify({ waves: calls, outputs: value.outputs, summary: value.summary } satisfies Script),
    );
    const contenders: Run[] = [ours, () => w.action(folder, { inputs: { script } })];
    const costs: Cost[][] = [[], []];
    for (let turn = 0; turn < 2 * RUNS; turn++) {
      recording.served = 0;
      costs[turn % 2].push(await w.measure(contenders[turn % 2], 0));
      assert.equal(recording.served, log.length);
    }
    return costs.map(medianCost);
  } finally {
    w.overrides = {};
    recording.close();
  }
}

async function actions(w: MeteredWorld): Promise<string> {
  const [set, folder, rows] = [await scene(w, 1), w.tempDir(), [] as Cell[][]];
  await bundleConventional(folder);
  for (const [name, work] of Object.entries(ACTIONS)) {
    console.error(name);
    const [ours, theirs] = await sideBySide(w, await work(set), folder);
    const share = ours.wallMs / theirs.wallMs;
    const isMet = share <= 0.5 && !(ours.peakMb >= theirs.peakMb);
    rows.push([
      name,
      ours.wallMs,
      theirs.wallMs,
      `${figure(100 * share)}%`,
      ours.peakMb,
      theirs.peakMb,
      verdict(isMet),
    ]);
  }
  const header = [
    "Work",
    "ms",
    "Conventional, ms",
    "Share",
    "Peak MB",
    "Conventional, MB",
    "Half the time, less memory",
  ];
  return table("Against a conventional Action, at 0 ms", header, rows);
}

async function starts(w: MeteredWorld): Promise<string> {
  const empty = join(w.tempDir(), "empty.cjs");
  writeFileSync(empty, "");
  const ms = async (program: string, argument: string) =>
    (await w.repeat(() => () => w.run(program, [argument]), 0, RUNS)).wallMs;
  const mb = (path: string) => statSync(path).size / 1e6;
  const [start, module] = [await ms(SWARM_BIN, "--version"), mb(join(ROOT, "dist/swarm_bg.wasm"))];
  return table(
    "Start and size",
    ["What", "Figure", "Target"],
    [
      ["`swarm --version`", `${figure(start)} ms`, `under 10 ms: ${verdict(start < 10)}`],
      ["`true`, started the same way", `${figure(await ms("true", ""))} ms`, ""],
      ["Node with an empty script", `${figure(await ms(process.env.SWARM_NODE ?? process.execPath, empty))} ms`, ""],
      ["Main WASM module", `${module.toFixed(2)} MB`, `under 1.2 MB: ${verdict(module < 1.2)}`],
      ["Parsers' WASM module, loaded on demand", `${mb(join(ROOT, "dist/syntax_bg.wasm")).toFixed(2)} MB`, ""],
      ["The binary", `${figure(mb(SWARM_BIN))} MB`, ""],
    ],
  );
}

export async function processes(): Promise<string> {
  return `${await MeteredWorld.with(actions)}\n${await MeteredWorld.with(starts)}`;
}
