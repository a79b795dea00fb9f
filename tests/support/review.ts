/** An issue whose pull request is submitted, and the verbs that move it through review. */
import assert from "node:assert/strict";
import type { FileChanges } from "../github/git/objects.ts";
import type { SimulatorOptions } from "../github/simulator.ts";
import type { Result } from "./process.ts";
import { world, type World } from "./world.ts";

export const GATE = "swarm/review";
const NEXT_STEP = /^agent:(needs-.*|human)$/;

type Context = Parameters<typeof world>[0];
type Settled = { rounds: number; step: { kind: string; code?: string; message?: string } };

/** Two ends of what repositories ask. */
export const REPOSITORIES = {
  async "no rules and no CI"(t: Context, config = ""): Promise<World> {
    const files = { ".github/swarm.toml": `ci = false\n${config}` };
    return world(t, { files, plan: "free", settings: { private: true } });
  },
  async "required checks, code owners and squash only"(t: Context, config = ""): Promise<World> {
    const w = await world(t, { files: { ".github/swarm.toml": config, ".github/CODEOWNERS": "* @reviewer\n" } });
    w.rules({ checks: [GATE, "ci"], codeOwners: true, methods: ["squash"], adminBypass: true });
    return w;
  },
};

export class Submission {
  readonly issue: number;
  readonly branch: string;
  pr = 0;
  private generation = 0;

  /** With `ci`, every push is followed by a passing check of that name. */
  constructor(
    readonly w: World,
    public ci: boolean,
  ) {
    this.issue = w.ready();
    this.branch = `agent/issue-${this.issue}`;
  }

  get head(): string {
    return this.w.getPull(this.pr).headOid;
  }

  get gate(): string | undefined {
    return this.w.statusOf(this.pr, GATE)?.state;
  }

  get merged(): boolean {
    return this.w.getPull(this.pr).merge !== undefined;
  }

  /** The next-step labels and the hand-off label, without `agent:`. */
  get next(): string[] {
    return this.w.labels(this.issue).flatMap((name) => NEXT_STEP.exec(name)?.[1] ?? []);
  }

  get handoffs(): string[] {
    return this.w.comments(this.issue).filter((body) => body.startsWith("<!-- swarm-handoff"));
  }

  get standing(): string[] {
    return this.w.comments(this.pr).filter((body) => body.startsWith("<!-- swarm-standing"));
  }

  /** Runs a command on the issue, and reports how it ended. */
  attempt(command: string, flags: (string | number)[] = [], as = "agent"): Promise<Result> {
    return this.w.swarm([command, this.issue, ...flags, "--json"], { as });
  }

  async must<T>(command: string, flags: (string | number)[] = [], as = "agent"): Promise<T> {
    return succeeded<T>(await this.attempt(command, flags, as));
  }

  /** Returns the run's purpose. */
  async claim(): Promise<string> {
    const { generation, purpose } = await this.must<{ generation: number; purpose: string }>("claim", [
      "--agent",
      "ada",
    ]);
    this.generation = generation;
    return purpose;
  }

  push(files: FileChanges = { [`src/task${this.issue}.py`]: `limit = ${this.w.history.length}\n` }): string {
    const head = this.w.commit(this.branch, files);
    if (this.ci) this.w.check(head, "ci");
    return head;
  }

  async submit(): Promise<{ pr: number; auto_merge: string }> {
    const flags = ["--generation", this.generation];
    const submitted = await this.must<{ pr: number; auto_merge: string; warning: unknown }>("submit", flags);
    assert.equal(submitted.warning, null);
    this.pr = submitted.pr;
    return submitted;
  }

  async release(): Promise<void> {
    await this.must("release", ["--generation", this.generation]);
  }

  /** A whole run. Returns its purpose. */
  async work(files?: FileChanges): Promise<string> {
    const purpose = await this.claim();
    this.push(files);
    await this.submit();
    return purpose;
  }

  async triage(): Promise<Settled> {
    const result = await this.w.swarm(["triage", "--pr", this.pr, "--json"], { as: "actions" });
    return succeeded<{ issues: Settled[] }>(result).issues[0];
  }

  /** Triages, and checks the gate, the next-step label and the rounds spent. */
  async expect(gate: "open" | "shut", next: string | null, rounds = 0): Promise<Settled> {
    const settled = await this.triage();
    assert.deepEqual(
      { gate: this.gate, next: this.next, rounds: settled.rounds },
      { gate: gate === "open" ? "success" : "pending", next: next ? [next] : [], rounds },
    );
    return settled;
  }
}

function succeeded<T>({ code, stdout, stderr, json }: Result): T {
  assert.equal(code, 0, stdout + stderr);
  return json as T;
}

/** An approved issue, built and submitted. Its pushes pass CI unless the repository says that it has none. */
export async function submitted(w: World, options: { files?: FileChanges; ci?: boolean } = {}): Promise<Submission> {
  const { files, ci = !w.file("main", ".github/swarm.toml")?.includes("ci = false") } = options;
  const submission = new Submission(w, ci);
  await submission.work(files);
  return submission;
}

/** A repository with CI and no rules. */
export function plain(t: Context, config?: string, options: SimulatorOptions = {}): Promise<World> {
  return world(t, { ...(config && { files: { ".github/swarm.toml": config } }), ...options });
}
