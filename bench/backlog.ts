/** A repository in use: required checks, history, a queue, claims and pull requests. */
import { record, seedClaim, STALE_S } from "../tests/support/worker.js";
import type { World } from "../tests/support/world.ts";
import { succeeded } from "./meter.ts";

export const BODY = "The client should retry a failed request, and say what it did. See the acceptance list.\n".repeat(
  12,
);
const FILE_LINES = 120;

export type Claims = { working?: number; submitted?: number; dead?: number };
export type Submission = { issue: number; pr: number };

export const times = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, n) => make(n));
const branch = (issue: number) => `agent/issue-${issue}`;

export class Backlog {
  /** The real claim that seeded ones copy. */
  private model?: number;

  constructor(readonly w: World) {
    w.rules({ checks: ["swarm/review", "ci"] });
    w.repo.settings.allow_auto_merge = false;
  }

  /** Runs a command that must succeed. */
  async must(args: (string | number)[], as = "agent"): Promise<void> {
    succeeded(await this.w.swarm(args, { as }));
  }

  ready(): number {
    return this.w.ready({ title: "Add retry", body: BODY, labels: ["size:M"] });
  }

  async claimed(): Promise<number> {
    const issue = this.ready();
    await this.must(["claim", issue, "--agent", "a"]);
    return issue;
  }

  /** A claim with work on its branch. */
  async pushed(): Promise<number> {
    const issue = await this.claimed();
    this.w.commit(branch(issue), { [`src/task${issue}.py`]: `limit = ${issue}\n` });
    return issue;
  }

  /** A green pull request, with this review if one is given. */
  async submitted(review?: "APPROVE" | "REQUEST_CHANGES"): Promise<Submission> {
    const issue = await this.pushed();
    await this.must(["submit", issue, "--generation", 1]);
    const pr: number = record(this.w, issue).pr;
    this.w.check(pr, "ci");
    if (review) this.w.review(pr, review);
    await this.must(["triage", "--pr", pr], "actions");
    return { issue, pr };
  }

  /** Claims whose labels, gates and comments are as a sweep leaves them. The dead ones have work to archive. */
  async claims({ working = 0, submitted = 0, dead = 0 }: Claims): Promise<void> {
    const { w } = this;
    const isFirst = this.model === undefined;
    const model = (this.model ??= await this.claimed());
    const seed = (count: number, options?: { submitted: boolean }) =>
      times(count, (): number => seedClaim(w, model, options));
    for (const issue of seed(submitted, { submitted: true })) w.check(record(w, issue).pr, "ci");
    for (const issue of seed(dead)) w.commit(branch(issue), { [`${issue}.txt`]: "half of it\n" });
    await this.must(["reap"], "actions");
    if (dead > 0) {
      w.advance(STALE_S);
      w.comment(model, w.comments(model).at(-1) ?? "", { as: "agent" });
    }
    seed(working - Number(isFirst));
  }

  /** Merged pull requests, for `audit` to read. */
  merged(count: number): void {
    const { w } = this;
    times(count, (n) => {
      const head = w.commit(`done-${n}`, { [`src/done${n}.py`]: "step()\n".repeat(10 + n) });
      const pr = w.pull(`done-${n}`);
      w.check(head, "ci");
      w.status(head, "swarm/review", "success");
      w.merge(pr);
      w.setRef(`done-${n}`, null);
    });
  }

  /** Closed issues, with all that Swarm leaves behind: a stamp and a ledger. */
  async finished(count: number): Promise<void> {
    const { w } = this;
    const model = await this.claimed();
    w.close(model);
    await this.must(["reap"], "actions");
    const [ledger, stamp] = [record(w, model), w.comments(model).at(-1) ?? ""];
    times(count, () => {
      const issue = w.issue({ body: BODY });
      w.comment(issue, stamp, { as: "agent" });
      w.setRef(`refs/swarm/issues/${issue}`, w.emptyCommit(`finish\n\n${JSON.stringify({ ...ledger, issue })}\n`));
      w.close(issue);
    });
  }

  /** A pull request that changes `count` Python files, and then a push that adds a comment to each. */
  commentedPush(count: number): { pr: number; since: string } {
    const { w } = this;
    const topic = `topic-${w.repo.issues.length}`;
    const rest = (file: number) =>
      times(FILE_LINES / 3, (n) => `\ndef step_${n}(value):\n    return value + ${file}\n`);
    const version = (first: string) =>
      Object.fromEntries(
        times(count, (n) => [`${topic}/pkg${n % 10}/m${n}.py`, `limit = ${first}\n${rest(n).join("")}`]),
      );
    w.commit("main", version("0"));
    const since = w.commit(topic, version("1"));
    const pr = w.pull(topic);
    w.commit(topic, version("1  # One is enough."));
    return { pr, since };
  }
}
