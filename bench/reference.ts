/**
 * The count targets, beside the reference: Python scripts that did the same work with one request after another. Its
 * counts were read from its source. It is not run here: its time is modelled as its count times the latency.
 */
import assert from "node:assert/strict";
import { Backlog, times } from "./backlog.ts";
import { LATENCY_MS, MeteredWorld, type Cost, type Run } from "./meter.ts";
import { figure, table, verdict } from "./table.ts";
import { scene, WORK, type Work } from "./work.ts";

type Limits = Partial<Pick<Cost, "requests" | "roundTrips" | "points" | "peakMb">> & { speedUp?: number };
type Target = {
  name: string;
  reference?: number;
  limits: Limits;
  /** Sets an empty world up for one run. */
  prepare(w: MeteredWorld): Promise<Run>;
};

const usual = (work: Work) => async (w: MeteredWorld) => work(await scene(w, 1));

/** A run of the reaper Action that must reap so many claims. A dry run warms the simulator up. */
async function reaping(w: MeteredWorld, count: number): Promise<Run> {
  await w.action("reaper", { inputs: { "dry-run": true } });
  return async () => {
    const ended = await w.action("reaper");
    assert.equal(JSON.parse(ended.outputs.reaped).length, count);
    return ended;
  };
}

/** For work that writes nothing: a first run warms the simulator up. */
const warmed = (work: Work) => async (w: MeteredWorld) => {
  const run = await usual(work)(w);
  await run();
  return run;
};

const TARGETS: Target[] = [
  { name: "Won claim", reference: 9, limits: { requests: 6, roundTrips: 4 }, prepare: usual(WORK["claim N"]) },
  {
    name: "Won claim, with a ledger",
    reference: 9,
    limits: { requests: 7, roundTrips: 5 },
    prepare: usual(WORK["claim N (with a ledger)"]),
  },
  { name: "Fence check", reference: 2, limits: { roundTrips: 1 }, prepare: usual(WORK.check) },
  {
    name: "Triage Action, nothing to change",
    reference: 5,
    limits: { requests: 3, roundTrips: 2 },
    prepare: warmed(WORK["triage Action"]),
  },
  {
    name: "Reaper Action: 100 claims (50 PRs, 45 young, 5 dead)",
    reference: 481,
    limits: { requests: 35, speedUp: 20 },
    async prepare(w) {
      await new Backlog(w).claims({ submitted: 50, working: 45, dead: 5 });
      return reaping(w, 5);
    },
  },
  {
    name: "Reaper Action: 1,000 healthy claims (500 PRs)",
    reference: 4001,
    limits: { requests: 60, points: 400, peakMb: 150 },
    async prepare(w) {
      await new Backlog(w).claims({ submitted: 500, working: 500 });
      return reaping(w, 0);
    },
  },
  {
    name: "Scope guard Action, with materiality: 50 files",
    reference: 106,
    limits: { requests: 8, speedUp: 15 },
    prepare: warmed(WORK["scope-guard Action"]),
  },
  {
    name: "Planning 1,000 ready issues",
    limits: { requests: 15 },
    async prepare(w) {
      const backlog = new Backlog(w);
      times(1000, () => backlog.ready());
      return () => w.swarm("run --dry-run");
    },
  },
];

const UNITS = { requests: " requests", roundTrips: " round trips", points: " points", peakMb: " MB", speedUp: "x" };

export async function reference(): Promise<string> {
  const rows = [];
  for (const { name, reference = NaN, limits, prepare } of TARGETS) {
    console.error(name);
    const cost = await MeteredWorld.with(async (w) => w.measure(await prepare(w), LATENCY_MS));
    const found = { ...cost, speedUp: (reference * LATENCY_MS) / cost.wallMs };
    const entries = Object.entries(limits) as [keyof Limits, number][];
    const isMet = entries.every(([key, limit]) => (key === "speedUp" ? found[key] >= limit : found[key] <= limit));
    const target = entries
      .map(([key, limit]) => limit + UNITS[key])
      .join(", ")
      .replace(/^1 round trips/, "1 round trip");
    const { requests, roundTrips, points, wallMs, simulatorMs, peakMb, speedUp } = found;
    const time = `${figure(wallMs)} (${figure(simulatorMs)})`;
    rows.push([name, reference, requests, roundTrips, points, time, speedUp, peakMb, `${target}: ${verdict(isMet)}`]);
  }
  const header = [
    "Work",
    "Reference's requests",
    "Requests",
    "Round trips",
    "Points",
    "ms (simulator's)",
    "Times faster",
    "Peak MB",
    "Target",
  ];
  return table("Against the reference, at 100 ms", header, rows);
}
