/** The launchers, each with its own checkout, token and wrong clock, and a worker who uses the commands by hand. */
import { once } from "node:events";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { findTool } from "../../scripts/tools.js";
import type { Clone } from "../support/clone.ts";
import type { Env, Running } from "../support/process.ts";
import { commitCommand, type Agents } from "./agents.ts";
import type { Scene } from "./scene.ts";

/** A client paces its writes and its retries by its own clock, which at true speed would make a soak take hours. */
const CLOCK_SPEED = 4;
const SKEWS = ["+0d", "-3d", "+400d", "-7h", "+3h"];

export type FleetOptions = { bin: string; env: Env; launchers: number; slots: number };

function fakeClock(skew: string): Env {
  const faketime = findTool("faketime");
  if (!faketime) throw new Error("the soak needs libfaketime: put micromamba on PATH and run npm run setup");
  const folders = ["lib/faketime", "lib/x86_64-linux-gnu/faketime", "lib/aarch64-linux-gnu/faketime"];
  const library = folders.map((folder) => join(dirname(faketime), "..", folder, "libfaketimeMT.so.1")).find(existsSync);
  if (!library) throw new Error(`libfaketimeMT.so.1 is not in the usual place for ${faketime}`);
  return { LD_PRELOAD: library, FAKETIME: `${skew} x${CLOCK_SPEED}`, NO_FAKE_STAT: "1" };
}

/** libfaketime leaves files behind a killed process or its orphans, and then fails in the next one that gets the id. */
function removeDeadClocks(): void {
  for (const name of readdirSync("/dev/shm")) {
    const [path, pid] = [join("/dev/shm", name), /^(?:faketime_shm|sem\.faketime_sem)_(\d+)$/.exec(name)?.[1]];
    const isOurs = pid && statSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.();
    if (isOurs && !existsSync(`/proc/${pid}`)) rmSync(path, { force: true });
  }
}

export class Fleet {
  /** What the launchers have printed. */
  readonly log: string[] = [];
  private readonly running = new Map<string, Running>();
  private readonly clones = new Map<string, Clone>();
  /** Logins whose process is killed as soon as one more of its writes has landed. */
  private readonly doomed = new Set<string>();
  private isHalted = false;
  private isWorkerBusy = false;

  constructor(
    private readonly scene: Scene,
    private readonly agents: Agents,
    private readonly options: FleetOptions,
  ) {
    const isLastWrite = ({ write, login }: { write: boolean; login: string | null }) =>
      write && this.doomed.delete(login ?? "");
    scene.world.intercept(isLastWrite, ({ login }) => this.kill(login ?? ""), { when: "after", times: Infinity });
  }

  private get launchers(): string[] {
    return Array.from({ length: this.options.launchers }, (_, index) => `launcher-${index + 1}`);
  }

  async prepare(): Promise<void> {
    removeDeadClocks();
    this.scene.world.user("zombie");
    for (const login of [...this.launchers, "worker"]) {
      this.scene.world.user(login);
      this.clones.set(login, await this.scene.world.clone({ as: login }));
    }
  }

  launchAll(): void {
    this.isHalted = false;
    this.launchers.forEach((login) => this.launch(login));
  }

  /** Kills everything at once, and starts nothing until `launchAll`. */
  async halt(): Promise<void> {
    this.isHalted = true;
    const ends = [...this.running.values()].map(({ child }) => once(child, "exit"));
    [...this.running.keys()].forEach((login) => this.kill(login));
    await Promise.all(ends);
  }

  /** Called for each step of the clock. `share` is the step's part of the whole storm. */
  misbehave(share: number): void {
    const { scene } = this;
    const login = scene.dice.pick("victim", this.launchers);
    if (scene.stormy && scene.dice.chance("kill", 2 * this.launchers.length * share)) this.doomed.add(login);
    const sleeper = this.running.get(login);
    if (sleeper && scene.strikes("launchers frozen for hours", 0.6 * this.launchers.length * share)) {
      sleeper.kill("SIGSTOP");
      scene.after(scene.dice.between("freeze", 60, 200), () => sleeper.kill("SIGCONT"));
    }
  }

  private kill(login: string): void {
    if (this.scene.stormy) this.scene.count("processes killed");
    this.running.get(login)?.kill();
  }

  private start(login: string, args: (string | number)[]): Running {
    const { world, dice } = this.scene;
    const env = { ...this.options.env, ...fakeClock(dice.pick("skew", SKEWS)) };
    const running = world.start(this.options.bin, args, { as: login, cwd: this.clones.get(login)?.dir, env });
    this.running.set(login, running);
    running.child.stderr?.on("data", (text) => this.log.push(`${world.history.length} ${login}: ${text}`));
    running.child.on("exit", (_, signal) => {
      this.running.delete(login);
      this.scene.watchForCrash(login, { ...running.output, signal });
      removeDeadClocks();
    });
    return running;
  }

  private launch(login: string): void {
    if (this.isHalted || this.running.has(login)) return;
    const { scene } = this;
    const options = ["--watch", "--slots", this.options.slots, "--poll", "5s", "--agent", "scripted"];
    this.start(login, ["run", ...options, "--", ...this.agents.command(login)]).child.on("exit", () => {
      // Some stay down until their claims have been reaped.
      const minutes = scene.stormy ? scene.dice.pick("downtime", [0, 0, 150]) : 0;
      scene.after(minutes, () => this.launch(login));
    });
  }

  /** One issue by `claim`, `push` and `submit`. Half the time the worker oversleeps, and pushes as a zombie. */
  async workByHand(number: number): Promise<void> {
    const { scene } = this;
    const cwd = this.clones.get("worker")?.dir;
    if (this.isWorkerBusy) return;
    this.isWorkerBusy = true;
    const swarm = (...args: (string | number)[]) => {
      if (scene.stormy && scene.dice.chance("kill worker", 0.1)) this.doomed.add("worker");
      return this.isHalted ? undefined : this.start("worker", [...args, "--json"]).done;
    };
    try {
      const claimed = await swarm("claim", number, "--agent", "hand");
      if (claimed?.code !== 0) return;
      const { generation, branch } = claimed.json as { generation: number; branch: string };
      const run = (command: string) => scene.world.run("sh", ["-c", command], { cwd });
      if ((await run(`git fetch -q origin ${branch} && git checkout -qf --detach FETCH_HEAD`)).code !== 0) return;
      const oversleeps = scene.strikes("zombies that push", 0.5);
      for (const minutes of [10, oversleeps ? 240 : 10]) {
        await scene.wait(minutes);
        await run(commitCommand(scene, number, generation));
        await swarm("push", number, "--generation", generation);
      }
      await swarm("submit", number, "--generation", generation);
      if (oversleeps) await run(`git push -q ${scene.world.sim.gitUrl("zombie")} HEAD:refs/heads/${branch}`);
    } finally {
      this.isWorkerBusy = false;
    }
  }
}
