/** One soak: a storm of faults while issues arrive, then calm until everything has ended, then the checker. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Env } from "../support/process.ts";
import { world as newWorld, type World } from "../support/world.ts";
import { Agents } from "./agents.ts";
import { check, type Judgement } from "./checker.ts";
import { runChecks } from "./ci.ts";
import { ending } from "./endings.ts";
import { injectFaults, recordReads } from "./faults.ts";
import { Fleet } from "./fleet.ts";
import { People } from "./people.ts";
import { issueOfRef, parseRecord, Replay, type Trace } from "./replay.ts";
import { botReviews, peopleReview } from "./reviewers.ts";
import { Dice, Scene } from "./scene.ts";
import { settingOf } from "./settings.ts";
import { SCHEDULE, Workflows, type Runner } from "./workflows.ts";

export type Size = { issues: number; launchers: number; slots: number; hours: number };
export type NightOptions = Size & {
  seed: number;
  bin: string;
  /** Stops the soak early. It is judged as it stands, so its unfinished issues are faults. */
  signal: AbortSignal;
  /** More requests fail, and more reads are stale. */
  rough?: boolean;
  /** Makes this bug of a mutant binary active. The binary then stands in for the Actions too, which would mend it. */
  mutant?: string;
  /** Is shown the history each hour. It returns true when it has seen enough. */
  onHour?: (hour: number, trace: Trace) => boolean;
};
export type Night = Judgement & {
  setting: string;
  injected: Record<string, number>;
  crashes: string[];
  figures: Record<
    "hours" | "seconds" | "requests" | "agentRuns" | "mostAtOnce" | "actionRuns" | "checkedSweeps",
    number
  >;
  trace: Trace;
  log: string[];
};

export const SIZES = {
  full: { issues: 500, launchers: 5, slots: 10, hours: 44 },
  small: { issues: 30, launchers: 3, slots: 3, hours: 12 },
  short: { issues: 12, launchers: 2, slots: 3, hours: 6 },
} satisfies Record<string, Size>;

const STEP_MINUTES = 10;
/** After the storm, or after the last merge: under a strict rule, a backlog drains at one merge for each CI run. */
const LONGEST_CALM_HOURS = 36;
/** The clock moves on once nothing has been written for this long. */
const QUIET_MS = 120;
/** How long the clock waits for a launcher that has claimed, or whose agent has ended. It may be dead. */
const PATIENCE_MS = 4000;

/** Simulated time follows the work, so that a slow machine makes a soak slower and does not make its workers stale. */
class Pace {
  /** The claims that are held, each with when it was last seen to move, in real time. */
  private readonly held = new Map<number, number>();
  private changedAt = 0;

  constructor(
    world: World,
    private readonly agents: Agents,
    private readonly workflows: Workflows,
  ) {
    world.on("change", ({ ref, after, actor }) => {
      this.changedAt = performance.now();
      if (!String(ref).startsWith("refs/swarm/issues/")) return;
      const isHeld = parseRecord(world.message(String(after))).state === "working" && actor !== "worker";
      if (isHeld) this.held.set(issueOfRef(ref), this.changedAt);
      else this.held.delete(issueOfRef(ref));
    });
  }

  /** Notes which agents are at work now, so that the wait for each one's submission starts when it ends. */
  private isAwaitingLauncher(): boolean {
    const now = performance.now();
    for (const number of this.agents.atWork) if (this.held.has(number)) this.held.set(number, now);
    return [...this.held].some(([number, at]) => !this.agents.atWork.has(number) && now - at < PATIENCE_MS);
  }

  /** A launcher gets two steps of the clock for what it is doing, so that steps also fall in the middle of things. */
  async settled(step: number): Promise<void> {
    const began = performance.now();
    const isQuiet = () => performance.now() - Math.max(this.changedAt, began) >= QUIET_MS;
    const isBusy = () => (this.isAwaitingLauncher() && step % 2 === 0) || !this.workflows.isIdle || !isQuiet();
    while (isBusy() && performance.now() - began < 5 * PATIENCE_MS) await sleep(QUIET_MS / 4);
  }
}

function runnerOf(world: World, { bin, mutant }: NightOptions, env: Env): Runner {
  return ({ action, eventName, event, pull }, onStart) => {
    if (!mutant) return world.action(action, { eventName, event, onStart });
    const args = action === "reaper" ? ["reap"] : ["triage", ...(pull ? ["--pr", pull] : [])];
    const running = world.start(bin, args, { as: "actions", env });
    onStart(running);
    return running.done;
  };
}

export async function night(options: NightOptions): Promise<Night> {
  const { seed, issues, hours, bin } = options;
  const setting = settingOf(seed);
  const world = await newWorld(null, {
    files: { ".github/swarm.toml": `reviewers = ["${setting.reviewer}"]\n`, "shared.txt": "0\n" },
    settings: { allow_auto_merge: setting.autoMerge ?? false, delete_branch_on_merge: setting.autoMerge ?? false },
  });
  if (setting.rules) world.rules(setting.rules);
  const [scene, env, began] = [new Scene(world, new Dice(seed)), { SWARM_MUTANT: options.mutant }, performance.now()];
  const seconds = () => (performance.now() - began) / 1000;
  const agents = new Agents(scene);
  const fleet = new Fleet(scene, agents, { ...options, env });
  const runner = runnerOf(world, options, env);
  const workflows = new Workflows(scene, runner);
  world.user("resumer", { role: "maintain" });
  const resumes = new Set<Promise<unknown>>();
  const resume = (number: number) => {
    const running = world.run(bin, ["resume", number], { as: "resumer", env }).finally(() => resumes.delete(running));
    resumes.add(running);
  };
  const people = new People(scene, resume);
  runChecks(scene);
  if (setting.reviewer === "person") peopleReview(scene);
  if (setting.reviewer === "codex") botReviews(scene);
  const pace = new Pace(world, agents, workflows);
  const trace: Trace = { history: world.history, reads: recordReads(scene), git: world.repo };
  let [steps, requests, hasSeenEnough] = [0, 0, false];
  const goesOn = () => !hasSeenEnough && !options.signal.aborted;

  async function step() {
    await pace.settled(++steps);
    // A resume is dated by its read and judged by its write, so one that times out must not span hours.
    await Promise.all(resumes);
    scene.advance(STEP_MINUTES);
    // The more memory this process holds, the longer it takes to start each git.
    requests += world.sim.traffic.log.splice(0).length;
    if ((steps * STEP_MINUTES) % 60 !== 0) return;
    workflows.hourly();
    hasSeenEnough = options.onHour?.((steps * STEP_MINUTES) / 60, trace) ?? false;
  }

  /** Kills everything in mid-stride, and lets one sweep show that it can mend whatever that left. */
  async function blackout() {
    const wasStormy = scene.stormy;
    workflows.halt();
    await Promise.all([fleet.halt(), ...resumes]);
    scene.stormy = false;
    await pace.settled(1);
    world.sim.limits.setBudget(world.sim.user("actions"), "core", 1000);
    world.sim.limits.setBudget(world.sim.user("actions"), "graphql", 1000);
    for (let isAlone = false; !isAlone;) {
      const from = world.history.length;
      const swept = await runner(SCHEDULE, () => {});
      if (swept.code !== 0) scene.crashes.push(`a sweep with no faults failed: ${swept.stdout}${swept.stderr}`);
      // A gate that it opens can set off an auto-merge, and a killed launcher's push can still arrive.
      isAlone = !world.history.slice(from).some(({ type, via }) => type === "merged" || via === "push");
    }
    scene.note("swept", "sweeper");
    [scene.stormy, workflows.isHalted] = [wasStormy, false];
  }

  try {
    await agents.listen();
    await fleet.prepare();
    injectFaults(scene, options.rough);
    const stormSteps = (hours * 60) / STEP_MINUTES;
    // A third of the backlog is there at the start, which fills every slot.
    for (let filed = 0; filed < issues; filed++) {
      const file = () => {
        const number = people.file();
        if (scene.dice.chance("by hand", 0.15)) void fleet.workByHand(number);
      };
      if (filed < issues / 3) file();
      else scene.after(scene.dice.between("arrival", 0, hours * 45), file);
    }
    scene.after(scene.dice.between("pause", 60, hours * 50), () => people.pause());
    const blackouts = [0.3, 0.7].map((share) => Math.floor(share * stormSteps));
    fleet.launchAll();
    while (steps < stormSteps && goesOn()) {
      await step();
      fleet.misbehave(1 / stormSteps);
      if (!blackouts.includes(steps)) continue;
      await sleep(scene.dice.between("blackout", 0, 600));
      await blackout();
      fleet.launchAll();
    }

    scene.stormy = false;
    const peopleAreDone = () => !scene.hasPlans && resumes.size === 0;
    const hasEnded = () => steps % 6 === 0 && peopleAreDone() && new Replay(trace).latest.every(ending);
    let calmSince = steps;
    world.on("merged", () => (calmSince = steps));
    while ((steps - calmSince) * STEP_MINUTES < LONGEST_CALM_HOURS * 60 && goesOn() && !hasEnded()) await step();
    await blackout();

    const count = (type: string) => world.history.filter((change) => change.type === type).length;
    const figures = {
      ...{ hours: Math.round((steps * STEP_MINUTES) / 60), seconds: Math.round(seconds()) },
      ...{
        requests: requests + world.sim.traffic.log.length,
        agentRuns: count("agent_started"),
        mostAtOnce: agents.mostAtOnce,
      },
      ...{ actionRuns: workflows.runs, checkedSweeps: count("swept") },
    };
    const { injected, crashes } = scene;
    return { ...check(trace), setting: setting.name, injected, crashes, figures, trace, log: fleet.log };
  } finally {
    workflows.halt();
    await fleet.halt();
    agents.close();
    world.stop();
  }
}
