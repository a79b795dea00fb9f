/** The launcher's turn-over and its idle cost, and many verdicts saved at once. */
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedCi, until } from "../tests/support/agents.ts";
import { concurrentSaves, QUEUE_WAIT_MS } from "../tests/support/verdicts.js";
import { BODY, Backlog, times } from "./backlog.ts";
import { LATENCY_MS, median, MeteredWorld, pointsOf } from "./meter.ts";
import { Shift } from "./shift.ts";
import { figure, table, verdict, type Cell } from "./table.ts";

const TURNS = 12;
/** Long enough for the launcher to finish what the last run left. */
const RUN_MS = 2500;
const IDLE_MINUTES = 60;

/** With one slot, the time from an agent's exit until the next is at work, over builds and reviews. */
async function turnOver(w: MeteredWorld): Promise<Cell[]> {
  scriptedCi(w);
  times(TURNS, () => w.ready({ body: BODY }));
  w.sim.traffic.latencyMs = 0;
  const gaps = await Shift.with(w, ["--slots", 1], async (shift) => {
    const gaps = [];
    w.sim.traffic.latencyMs = LATENCY_MS;
    while (gaps.length < TURNS) {
      const [run] = await shift.running(1);
      await sleep(RUN_MS);
      await shift.end(run);
      const endedAt = performance.now();
      const [next] = await shift.running(1);
      gaps.push(performance.now() - endedAt);
      if (process.env.SWARM_BENCH_TRACE) console.error(`  ${run.name} > ${next.name}: ${gaps.at(-1)}`);
    }
    return gaps;
  });
  const slowest = Math.max(...gaps);
  const found = `median ${figure(median(gaps))} ms, slowest ${figure(slowest)} ms`;
  return [`An agent's exit to the next one's start, ${TURNS} times`, found, `under 2 s: ${verdict(slowest < 2000)}`];
}

/** The simulator's clock moves a minute for each look, so an hour has as many resyncs as a real one. */
async function idleHour(w: MeteredWorld): Promise<Cell[]> {
  await new Backlog(w).finished(20);
  w.advance(60);
  const { log } = await Shift.with(w, ["--poll", "50ms"], async ({ launcher }) => {
    await launcher.printed(/Watching for work/);
    const passTheHour = async () => {
      for (let minute = 0; minute < IDLE_MINUTES; minute++) {
        const seen = w.sim.requests.length;
        w.advance(60);
        await until(() => w.sim.requests.length >= seen + 4);
      }
    };
    return w.count(passTheHour, { latencyMs: 0 });
  });
  const charged = log.filter(({ status }) => status && status !== 304);
  const rest = charged.filter(({ kind }) => kind === "rest").length;
  return [
    "An idle hour of `run --watch`",
    `${rest} REST requests and ${pointsOf(charged)} points of quota`,
    "resyncs only",
  ];
}

async function saves(): Promise<Cell[]> {
  const { succeeded, faults, slowestMs, pushes } = await concurrentSaves({ saves: 16, latencyMs: LATENCY_MS });
  assert.deepEqual(faults, []);
  const found = `${succeeded} saved in ${pushes} pushes, the last after ${figure(slowestMs)} ms`;
  return [
    "16 verdicts saved at once",
    found,
    `all, inside 10 s: ${verdict(succeeded === 16 && slowestMs < QUEUE_WAIT_MS)}`,
  ];
}

export async function launcher(): Promise<string> {
  const rows = [await MeteredWorld.with(turnOver), await MeteredWorld.with(idleHour), await saves()];
  return table("The launcher and verdicts, at 100 ms", ["What", "Figure", "Target"], rows);
}
