/** GitHub's side of the shipped workflows: events that come late, twice or never, and a schedule that misses. */
import { ACTIONS_LOGIN } from "../github/model/hub.ts";
import type { Change } from "../github/model/types.ts";
import type { Result, Running } from "../support/process.ts";
import { isSwarm } from "./replay.ts";
import type { Scene } from "./scene.ts";

export type Job = { action: "triage" | "reaper"; eventName: string; event: object; pull?: number };
/** Runs a job, and shows its process to `onStart`. */
export type Runner = (job: Job, onStart: (running: Running) => void) => Promise<Result>;

const RUNNERS = 4;
export const SCHEDULE: Job = { action: "reaper", eventName: "schedule", event: {} };

export class Workflows {
  runs = 0;
  isHalted = false;
  /** By concurrency group. As on GitHub, a group has one job running and one waiting, which a newer one replaces. */
  private readonly waiting = new Map<string, Job>();
  private readonly running = new Map<string, Running | undefined>();

  constructor(
    private readonly scene: Scene,
    private readonly runner: Runner,
  ) {
    const { world } = scene;
    world.on("change", (change) => {
      // What `GITHUB_TOKEN` does starts no workflow. CI's check runs have its login too, but end in `workflow_run`.
      const job = (change.actor !== ACTIONS_LOGIN || change.type === "check_run") && this.jobFor(change);
      if (job) this.deliver(job);
    });
    const cancel = () => [...this.running.values()].at(-1)?.kill();
    const isCancelled = ({ write, login }: { write: boolean; login: string | null }) =>
      write && login === ACTIONS_LOGIN && scene.strikes("Actions killed", 0.03);
    world.intercept(isCancelled, cancel, { when: "after", times: Infinity });
  }

  get isIdle(): boolean {
    return this.running.size === 0;
  }

  hourly(): void {
    if (!this.scene.strikes("missed schedules", 0.25)) this.enqueue(SCHEDULE);
  }

  halt(): void {
    this.isHalted = true;
    this.waiting.clear();
    for (const running of this.running.values()) running?.kill();
  }

  private jobFor({ type, actor, number, sha, status, body }: Change): Job | undefined {
    const subject = this.scene.world.repo.issues[Number(number) - 1];
    const triage = (eventName: string, event: object, pull?: number): Job => ({
      action: "triage",
      eventName,
      event,
      pull,
    });
    if (type === "merge_group") return triage(type, { merge_group: { head_sha: sha } });
    if (type === "check_run") {
      return status === "completed" ? triage("workflow_run", { workflow_run: { head_sha: sha } }) : undefined;
    }
    if (subject?.kind === "PullRequest") {
      // After a merge it is the issue's close that starts the job, which looks at the same claim.
      if (type === "closed")
        return triage("pull_request", this.scene.world.pullEvent(subject.number, type), subject.number);
      // Neither a new pull request nor a review run's verdict starts a job: `swarm submit` triages after each.
      if (/^<!-- swarm-verdict.*"generation":/s.test(String(body))) return undefined;
      const eventName = { pull_head: "pull_request", review: "pull_request_review" }[type];
      return eventName ? triage(eventName, this.scene.world.pullEvent(subject.number), subject.number) : undefined;
    }
    const labels = subject?.labels.map(({ name }) => ({ name })) ?? [];
    const matters = !isSwarm(actor) && labels.some(({ name }) => /in-progress|paused/.test(name));
    const isListened = ["edited", "closed", "reopened", "labeled", "unlabeled"].includes(type);
    return matters && isListened ? triage("issues", { action: type, issue: { number, labels } }) : undefined;
  }

  private deliver(job: Job): void {
    const { scene } = this;
    const later = () => scene.after(scene.dice.between("event delay", 10, 90), () => this.enqueue(job));
    if (scene.strikes("dropped events", 0.1)) return;
    if (scene.strikes("late events", 0.1)) return later();
    if (scene.strikes("doubled events", 0.1)) later();
    this.enqueue(job);
  }

  private enqueue(job: Job): void {
    if (this.isHalted) return;
    this.waiting.set(job.action === "reaper" ? job.action : String(job.pull ?? JSON.stringify(job.event)), job);
    setImmediate(() => this.startWaiting());
  }

  private startWaiting(): void {
    for (const [group, job] of this.waiting) {
      if (this.running.size >= RUNNERS || this.running.has(group)) continue;
      this.waiting.delete(group);
      this.running.set(group, undefined);
      this.runs++;
      void this.runner(job, (running) => this.running.set(group, running)).then((ended) => {
        this.scene.watchForCrash(job.action, ended);
        this.running.delete(group);
        this.startWaiting();
      });
    }
  }
}
