/** An hour of a real launcher with 30 busy slots, and of the Actions that it sets off, by the simulator's clock. */
import { setTimeout as sleep } from "node:timers/promises";
import type { LoggedRequest } from "../tests/github/http/traffic.ts";
import type { Purpose } from "../tests/support/agents.ts";
import { Backlog, times } from "./backlog.ts";
import { MeteredWorld, pointsOf } from "./meter.ts";
import { drain } from "./runner.ts";
import { Shift, type AgentRun } from "./shift.ts";
import { table, verdict, type Cell } from "./table.ts";
import { webhookFor, workflowRun, type Webhook } from "./webhooks.ts";

const WORKERS = 30;
const RUN_MINUTES: Record<Purpose, number> = { build: 30, review: 5, amend: 10, repair: 10 };
const CI_MINUTES = 5;
/** One first review in so many requests changes. */
const OBJECTS_TO_ONE_IN = 3;
/** Not counted: the first pull requests are on their way to a merge. */
const WARM_UP_MINUTES = 15;
/** The schedule that `swarm init` gives a public repository. */
const REAPER_EVERY_MINUTES = 15;
/** A minute is over when the launcher has had no news for this long. */
const QUIET_MS = 350;

const isCharged = ({ kind, status }: LoggedRequest) => kind !== "git" && status !== null && status !== 304;

class Hour {
  minute = 0;
  /** How often each Action ran for each event, and what it spent. */
  readonly jobs = new Map<string, { runs: number; log: LoggedRequest[] }>();
  private readonly hooks: Webhook[] = [];
  private readonly due = new Map<number, (() => unknown)[]>();
  private readonly seen = new Set<string>();
  private firstReviews = 0;

  constructor(private readonly w: MeteredWorld) {
    w.on("change", (change) => {
      const hook = webhookFor(w, change);
      if (hook) this.hooks.push(hook);
    });
    for (const type of ["pull_opened", "pull_head"])
      w.on(type, ({ number }) => this.startCi(w.getPull(Number(number)).head));
    w.on("merged", () => this.startCi("main"));
  }

  private after(minutes: number, step: () => unknown): void {
    this.due.set(this.minute + minutes, [...(this.due.get(this.minute + minutes) ?? []), step]);
  }

  private startCi(branch: string): void {
    const { w } = this;
    const sha = w.sha(branch) ?? "";
    const check = w.check(sha, "ci", "in_progress", { event: branch === "main" ? "push" : "pull_request" });
    this.after(CI_MINUTES, () => {
      w.finishCheck(check, "success");
      this.hooks.push(workflowRun(w, "CI", branch, sha));
    });
  }

  /** The first builds end a minute apart, as if they had begun before. */
  private schedule(shift: Shift, run: AgentRun): void {
    const objects = run.purpose === "review" && run.generation === 2 && ++this.firstReviews % OBJECTS_TO_ONE_IN === 0;
    const minutes = this.seen.add(run.name).size <= WORKERS ? this.seen.size : RUN_MINUTES[run.purpose];
    this.after(minutes, () => shift.end(run, objects ? `task${run.issue}.py:1: it misses a case` : undefined));
  }

  private async runActions(): Promise<void> {
    const { log } = this.w.sim.traffic;
    let first = log.length;
    await drain(this.w, this.hooks, (action, { name, payload }) => {
      const run = payload.workflow_run as { name: string; head_branch: string } | undefined;
      const event = [name, run ? run.name + (run.head_branch === "main" ? " on main" : "") : payload.action];
      const key = `${action}: ${event.filter(Boolean).join(", ")}`;
      const job = this.jobs.get(key) ?? { runs: 0, log: [] };
      this.jobs.set(key, {
        runs: job.runs + 1,
        log: [...job.log, ...log.slice(first).filter(({ login }) => login !== "agent")],
      });
      first = log.length;
    });
  }

  async passMinute(shift: Shift): Promise<void> {
    const { log } = this.w.sim.traffic;
    const began = performance.now();
    for (let first = 0; log.slice(first).some(isCharged); await sleep(QUIET_MS)) {
      await this.runActions();
      for (const run of await shift.running(WORKERS)) if (!this.seen.has(run.name)) this.schedule(shift, run);
      first = log.length;
    }
    if (this.minute % 15 === 0) console.error(`minute ${this.minute}`);
    this.w.advance(Math.max(0, 60 - (performance.now() - began) / 1000));
    if (this.minute % REAPER_EVERY_MINUTES === 0)
      this.hooks.push({ name: "schedule", actor: "maintainer", payload: {} });
    for (const step of this.due.get(++this.minute) ?? []) await step();
  }
}

/** REST requests, GraphQL points and content writes: the three that GitHub limits by the hour. */
function spending(log: LoggedRequest[]): number[] {
  const charged = log.filter(isCharged);
  return [
    charged.filter(({ kind }) => kind === "rest").length,
    pointsOf(charged),
    log.reduce((sum, { content }) => sum + content, 0),
  ];
}

function tally(log: LoggedRequest[]): Record<string, number> {
  const spent: Record<string, number> = {};
  for (const { operation, route = "", points } of log)
    spent[operation ?? route] = (spent[operation ?? route] ?? 0) + (points || 1);
  return spent;
}

async function measure(w: MeteredWorld): Promise<string> {
  const backlog = new Backlog(w);
  times(4 * WORKERS, () => backlog.ready());
  const hour = new Hour(w);
  let firstChange = 0;
  const { log } = await Shift.with(w, ["--slots", WORKERS, "--poll", "250ms"], async (shift) => {
    const passUntil = async (minute: number) => {
      while (hour.minute < minute) await hour.passMinute(shift);
    };
    await shift.running(WORKERS);
    await passUntil(WARM_UP_MINUTES);
    hour.jobs.clear();
    firstChange = w.history.length;
    return w.count(() => passUntil(WARM_UP_MINUTES + 60), { latencyMs: 0 });
  });
  const count = (type: string) =>
    w.history.slice(firstChange).filter((it) => it.type === type && it.at <= (log.at(-1)?.at ?? 0)).length;
  const row = (name: string, runs: Cell, spent: LoggedRequest[], limits: number[]) => {
    const isMet = spending(spent).every((amount, index) => amount <= limits[index]);
    return [name, runs, ...spending(spent), `${limits.join(", ")}: ${verdict(isMet)}`];
  };
  const jobs = [...hour.jobs].sort(([a], [b]) => a.localeCompare(b));
  if (process.env.SWARM_BENCH_TRACE)
    for (const [name, job] of jobs) console.error(name, tally(job.log.filter(isCharged)));
  const runs = jobs.reduce((sum, [, job]) => sum + job.runs, 0);
  const title = `An hour with ${WORKERS} busy workers: ${count("pull_opened")} pull requests opened, ${count("merged")} merged`;
  return table(
    title,
    ["Who", "Jobs", "REST requests", "Points", "Content writes", "Target"],
    [
      row(
        "**`GITHUB_TOKEN`**",
        runs,
        jobs.flatMap(([, job]) => job.log),
        [500, 500, 500],
      ),
      ...jobs.map(([name, job]) => [name, job.runs, ...spending(job.log), ""]),
      row(
        "**The launcher's token**",
        "",
        log.filter(({ login }) => login === "agent"),
        [5000, 5000, 500],
      ),
    ],
  );
}

export const hour = () => MeteredWorld.with(measure);
