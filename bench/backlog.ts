/** A repository in use: required checks, history, a queue, claims and pull requests. */
import { pullFiles } from "../tests/github/model/pulls.ts";
import { GATE } from "../tests/support/review.ts";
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
    w.rules({ checks: [GATE, "ci"] });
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
    await this.triaged(seed(submitted, { submitted: true }));
    for (const issue of seed(dead)) w.commit(branch(issue), { [`${issue}.txt`]: "half of it\n" });
    if (dead > 0) {
      w.advance(STALE_S);
      w.comment(model, w.comments(model).at(-1) ?? "", { as: "agent" });
    }
    seed(working - Number(isFirst));
  }

  /** Triages the first, and copies what that wrote to the rest: a sweep would keep to GitHub's 80 comments a minute. */
  private async triaged([first, ...rest]: number[]): Promise<void> {
    const { w } = this;
    const green = (issue: number) => {
      const pr: number = record(w, issue).pr;
      w.check(pr, "ci");
      // The simulator runs git for a first diff, which would hold a request up.
      pullFiles(w.getPull(pr));
      w.settle(pr);
      return { pr, head: w.getPull(pr).headOid };
    };
    if (first === undefined) return;
    const model = green(first);
    await this.must(["triage", "--pr", model.pr], "actions");
    const [[standing], gate] = [w.comments(model.pr), w.statusOf(model.pr, GATE)];
    for (const issue of rest) {
      const { pr, head } = green(issue);
      const sameLength = (sha: string) => head.slice(0, sha.length);
      w.comment(pr, standing.replace(new RegExp(`${model.head.slice(0, 7)}\\w*`, "g"), sameLength), { as: "actions" });
      w.status(pr, GATE, "pending", { description: gate?.description ?? undefined });
      w.label(issue, ...w.labels(first));
    }
  }

  /** Merged pull requests, for `audit` to read. */
  merged(count: number): void {
    const { w } = this;
    times(count, (n) => {
      const head = w.commit(`done-${n}`, { [`src/done${n}.py`]: "step()\n".repeat(10 + n) });
      const pr = w.pull(`done-${n}`);
      w.check(head, "ci");
      w.status(head, GATE, "success");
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

  /** A pull request that changes `count` source files, and then a push that adds a comment to each. */
  commentedPush(count: number): { pr: number; since: string } {
    const { w } = this;
    const topic = `topic-${w.repo.issues.length}`;
    const version = (limit: number, note?: string) =>
      Object.fromEntries(times(count, (n) => sourceFile(n, limit, note)));
    w.commit("main", version(0));
    const since = w.commit(topic, version(1));
    const pr = w.pull(topic);
    w.commit(topic, version(1, "One is enough."));
    return { pr, since };
  }
}

/** The path and text of a file: Python and TypeScript in turn. */
function sourceFile(index: number, limit: number, note?: string): [string, string] {
  const isPython = index % 2 === 0;
  const comment = note ? `${isPython ? "#" : "//"} ${note}\n` : "";
  const step = (n: number) =>
    isPython
      ? `\ndef step_${n}(value):\n    return min(value + ${index}, limit)\n`
      : `\nexport const step${n} = (value: number) =>\n  Math.min(value + ${index}, limit);\n`;
  const text = `${comment}${isPython ? "" : "const "}limit = ${limit}\n${times(FILE_LINES / 3, step).join("")}`;
  return [`lib/pkg${index % 10}/m${index}.${isPython ? "py" : "ts"}`, text];
}
