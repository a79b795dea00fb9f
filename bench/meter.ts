/** Runs the product under GNU time, and says what one run cost. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { performance } from "node:perf_hooks";
import { roundTrips, type LoggedRequest } from "../tests/github/http/traffic.ts";
import { Simulator, type SimulatorOptions } from "../tests/github/simulator.ts";
import type { Env, Result } from "../tests/support/process.ts";
import { World } from "../tests/support/world.ts";

export const LATENCY_MS = 100;

/** macOS has GNU time as `gtime`, if at all. Without it, memory is not measured. */
const GNU_TIME = ["time", "gtime"].find((name) => spawnSync(name, ["-f%M", "true"]).status === 0);

export type Cost = {
  /** REST and GraphQL. */
  requests: number;
  gitRequests: number;
  points: number;
  /** Git's included. */
  roundTrips: number;
  wallMs: number;
  /** How long this process, which holds the simulator, was busy meanwhile. */
  simulatorMs: number;
  /** Of the largest single process. */
  peakMb: number;
};

export type Run = () => Promise<Result>;

export function succeeded(result: Result): Result {
  assert.equal(result.code, 0, result.stdout + result.stderr);
  return result;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function medianCost(costs: Cost[]): Cost {
  const keys = Object.keys(costs[0]) as (keyof Cost)[];
  return Object.fromEntries(keys.map((key) => [key, median(costs.map((cost) => cost[key]))])) as Cost;
}

export const pointsOf = (log: LoggedRequest[]) => log.reduce((sum, { points }) => sum + points, 0);

export class MeteredWorld extends World {
  /** Variables that every process gets in place of the usual ones. */
  overrides: Env = {};
  private readonly memoryFile = join(this.dir, "peak-kb");
  private isMetering = false;
  private wallMs = 0;

  /** Lends `use` a new world. Repeating a command would use up the hourly limits, so they are not enforced. */
  static async with<T>(use: (w: MeteredWorld) => Promise<T>, options: SimulatorOptions = {}): Promise<T> {
    const w = new MeteredWorld(await Simulator.start({ switches: { primaryLimits: false }, ...options }));
    try {
      return await use(w);
    } finally {
      w.stop();
    }
  }

  override env(as?: string): Env {
    return { ...super.env(as), ...this.overrides };
  }

  override start(...[program, args, options]: Parameters<World["start"]>) {
    if (!this.isMetering) return super.start(program, args, options);
    const list = typeof args === "string" ? args.split(" ") : args;
    const began = performance.now();
    const running = GNU_TIME
      ? super.start(GNU_TIME, ["-f%M", "-o", this.memoryFile, program, ...list], options)
      : super.start(program, list, options);
    running.child.on("exit", () => (this.wallMs = performance.now() - began));
    return running;
  }

  /** `run` starts one process, which must succeed. */
  async measure(run: Run, latencyMs: number): Promise<Cost> {
    const { traffic } = this.sim;
    const [first, loop] = [traffic.log.length, performance.eventLoopUtilization()];
    this.isMetering = true;
    const { value, requests, points } = await this.count(run, { latencyMs }).finally(() => (this.isMetering = false));
    const simulatorMs = performance.eventLoopUtilization(loop).active;
    succeeded(value);
    const log = traffic.log.slice(first);
    if (process.env.SWARM_BENCH_TRACE && latencyMs > 0) trace(log);
    return {
      requests,
      gitRequests: log.filter(({ kind }) => kind === "git").length,
      points,
      roundTrips: roundTrips(log),
      wallMs: this.wallMs,
      simulatorMs,
      peakMb: GNU_TIME ? (Number(readFileSync(this.memoryFile, "utf8")) * 1024) / 1e6 : NaN,
    };
  }

  /** The median of each figure over `times` runs, each made ready by `prepare`. */
  async repeat(prepare: () => Run | Promise<Run>, latencyMs: number, times: number): Promise<Cost> {
    const costs = [];
    while (costs.length < times) costs.push(await this.measure(await prepare(), latencyMs));
    return medianCost(costs);
  }
}

/** Splits requests where one began after an answer to the group before: each group is a round trip. */
export function waves<T extends Pick<LoggedRequest, "start" | "end">>(log: T[]): T[][] {
  const groups: T[][] = [];
  for (const request of log) {
    const last = groups.at(-1);
    if (last?.every(({ end }) => request.start < (end ?? Infinity))) last.push(request);
    else groups.push([request]);
  }
  return groups;
}

function trace(log: LoggedRequest[]): void {
  const name = ({ operation, method, route, path }: LoggedRequest) =>
    operation ?? `${method} ${(route ?? path).replace(/^.*\{repo\}\//, "")}`;
  console.error(
    `  ${waves(log)
      .map((wave) => wave.map(name).join(" + "))
      .join(" > ")}`,
  );
}
