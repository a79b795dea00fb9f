/** A real launcher, whose agents end when they are told to. */
import { readdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { until, type Purpose } from "../tests/support/agents.ts";
import type { Running } from "../tests/support/process.ts";
import type { World } from "../tests/support/world.ts";

const AGENT = fileURLToPath(new URL("agent.sh", import.meta.url));

export type AgentRun = { name: string; issue: number; generation: number; purpose: Purpose };

export class Shift {
  private readonly ended = new Set<string>();

  private constructor(
    readonly launcher: Running,
    private readonly pipes: string,
  ) {}

  /** Lends `use` a launcher that watches, and then stops it and its agents. */
  static async with<T>(w: World, flags: (string | number)[], use: (shift: Shift) => Promise<T>): Promise<T> {
    const [pipes, { dir }] = [w.tempDir(), await w.clone()];
    const launcher = w.spawn(["run", "--watch", ...flags, "--", "sh", AGENT, pipes], { cwd: dir });
    const abandon = () => launcher.kill("SIGTERM");
    process.on("exit", abandon);
    try {
      return await use(new Shift(launcher, pipes));
    } finally {
      w.sim.traffic.latencyMs = 0;
      process.off("exit", abandon);
      abandon();
      await launcher.done;
    }
  }

  /** The agents that are at work, once there are `count` of them. */
  running(count: number): Promise<AgentRun[]> {
    return until(() => {
      if (this.launcher.child.exitCode !== null) throw new Error(this.launcher.output.stderr);
      const names = readdirSync(this.pipes).filter((name) => !this.ended.has(name));
      return names.length >= count ? names.map(parse) : undefined;
    }, `${count} agents`);
  }

  /** Makes an agent exit. A review's `objection` requests changes. */
  async end({ name, purpose }: AgentRun, objection?: string): Promise<void> {
    const review = objection ? `- [major] ${objection}\n\nVERDICT: request-changes\n` : "Good.\n\nVERDICT: approve\n";
    this.ended.add(name);
    await writeFile(join(this.pipes, name), purpose === "review" ? review : "Done.\n");
  }
}

function parse(name: string): AgentRun {
  const [issue, generation, purpose] = name.split("-");
  return { name, issue: Number(issue), generation: Number(generation), purpose: purpose as Purpose };
}
