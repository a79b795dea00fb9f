/**
 * Scripted agents and scripted CI, for `swarm run` against the simulator.
 *
 *     const agents = new Agents(w);
 *     scriptedCi(w);
 *     w.config(agents.toml("alpha", "beta"));
 *     w.ready({ body: script({ build: "crash,ok", review: "changes,approve" }) });
 *     await clone.swarm(["run", "--poll", "200ms"]);        // or: ["run", "--", ...agents.command()]
 *
 * An issue's body says what its agents do: for each purpose, steps that are taken in turn, of which the last repeats.
 *
 *   ok (the default)  commits; a repair also mends `red` and `conflict`      dirty    edits and does not commit
 *   red       commits a file that fails CI        conflict  commits to shared.txt, as every other `conflict` does
 *   crash     commits and is killed               nothing   exits with 0     quota    dies on its usage limit
 *   hang      commits, edits, and never ends      wait      the same, until `agents.resume(issue)`
 *   approve (a review's default), changes         echo      prints its brief
 */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { World } from "./world.ts";

const SCRIPT = fileURLToPath(new URL("agent.sh", import.meta.url));

export type Purpose = "build" | "amend" | "repair" | "review";
/** `detail` is a start's step, or a commit's id. An `overlap` is a start while the issue's last agent still ran. */
export type AgentEvent = {
  kind: "start" | "commit" | "waiting" | "overlap";
  issue: number;
  generation: number;
  purpose: Purpose;
  agent: string;
  detail: string;
  pid: number;
};

/** The line of an issue's body that scripts its agents. */
export function script(steps: Partial<Record<Purpose, string>>): string {
  return ["Script:", ...Object.entries(steps).map((entry) => entry.join("="))].join(" ");
}

export class Agents {
  private readonly journal: string;

  constructor(world: World) {
    this.journal = world.tempDir();
  }

  command(name = "scripted"): string[] {
    return ["sh", SCRIPT, this.journal, name];
  }

  /** The `[agents.NAME]` tables of the configuration. */
  toml(...names: string[]): string {
    return names.map((name) => `[agents.${name}]\ncommand = ${JSON.stringify(this.command(name))}\n`).join("");
  }

  /** What the agents themselves say that they did, oldest first. */
  events(kind: AgentEvent["kind"], issue?: number): AgentEvent[] {
    const path = join(this.journal, "events");
    const lines = existsSync(path) ? readFileSync(path, "utf8").trimEnd().split("\n") : [];
    return lines
      .map((line) => line.split(" "))
      .filter(([word, number]) => word === kind && (issue === undefined || Number(number) === issue))
      .map(([, number, generation, purpose, agent, detail, pid]) => ({
        kind,
        issue: Number(number),
        generation: Number(generation),
        purpose: purpose as Purpose,
        agent,
        detail,
        pid: Number(pid),
      }));
  }

  /** An issue's runs, as `build by alpha`. */
  runs(issue: number): string[] {
    return this.events("start", issue).map(({ purpose, agent }) => `${purpose} by ${agent}`);
  }

  brief(issue: number, generation: number): string {
    return readFileSync(join(this.journal, `${issue}-${generation}.brief`), "utf8");
  }

  /** Resolves once the issue's agent is in a `hang` or a `wait`. */
  waiting(issue: number): Promise<AgentEvent> {
    return until(() => this.events("waiting", issue).at(-1), `an agent to wait on #${issue}`);
  }

  resume(issue: number): void {
    writeFileSync(join(this.journal, `${issue}.go`), "");
  }
}

/** Polls for something that another process does and that raises no event. */
export async function until<T>(find: () => T, what = String(find)): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 180_000; Date.now() < deadline; await sleep(25)) {
    const found = find();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** Runs a check named `test` on every head of every pull request. It fails where a `red` step left its file. */
export function scriptedCi(w: World, { delayMs = 0 } = {}): void {
  const run = ({ number }: Record<string, unknown>) => {
    const pull = w.getPull(Number(number));
    const broken = `broken-${pull.head.replace("agent/issue-", "")}.txt`;
    const fails = w.file(pull.number, broken) !== undefined;
    const log = fails ? `${broken} must not exist\n##[error]Process completed with exit code 1.\nCleaning up\n` : "";
    const check = w.check(pull.number, "test", "in_progress", { log });
    setTimeout(() => w.finishCheck(check, fails ? "failure" : "success"), delayMs).unref();
  };
  w.on("pull_opened", run);
  w.on("pull_head", run);
  w.on("merge_group", ({ sha }) => setTimeout(() => w.check(String(sha), "test"), delayMs).unref());
}
