// @ts-nocheck: test code needs no types, and this is checked only because bench/ imports it.
/** Scenarios for `swarm verdict`, and an oracle that judges them by the simulator's state alone. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { SWARM_BIN, world } from "./world.ts";

export const DEFAULT_REF = "refs/heads/swarm/reviews";
/** The default, and a configured one that is not a branch. */
export const REFS = [DEFAULT_REF, "refs/audit/reviews"];
export const POST_REVIEW = { method: "POST", path: "/reviews" };
export const PUSH = { kind: "git", operation: "push" };
export const QUEUE_WAIT_MS = 10_000;

/** A world with one checkout and its linked worktrees. */
export async function reviewDesk(t, { ref = DEFAULT_REF, worktrees = 0, bin = SWARM_BIN } = {}) {
  const w = await world(t);
  if (ref !== DEFAULT_REF) w.config(`[verdicts]\nref = "${ref}"\n`);
  const clone = await w.clone();
  const dirs = Array.from({ length: worktrees }, () => w.tempDir());
  for (const dir of dirs) await clone.git("worktree", "add", "--quiet", "--detach", dir);
  return new Desk(w, { clone, dirs, ref, bin });
}

class Desk {
  constructor(w, { clone, dirs, ref, bin }) {
    Object.assign(this, { w, clone, dirs, ref, bin });
  }

  /** An issue with an open pull request. */
  proposal(issue = this.w.ready()) {
    const head = this.w.commit(`agent/issue-${issue}`, { [`issue-${issue}.txt`]: "work\n" });
    return { issue, head, pr: this.w.pull(`agent/issue-${issue}`) };
  }

  /** Starts the command. `done` gives its result, with `save` and how long it took. */
  start(save, { flags = [], json = true, bin = this.bin, ...options } = {}) {
    const { issue, reviewer = "bob", verdict = "approve", body = "Looks right." } = save;
    const file = join(this.w.tempDir(), "review.md");
    writeFileSync(file, body);
    const args = ["verdict", issue, `--${verdict}`, "--reviewer", reviewer, "--body-file", file, ...flags];
    const began = performance.now();
    const running = this.w.start(bin, json ? [...args, "--json"] : args, { cwd: this.clone.dir, ...options });
    const whole = { ...save, reviewer, body };
    return { ...running, done: running.done.then((end) => ({ ...end, save: whole, ms: performance.now() - began })) };
  }

  save(save, options) {
    return this.start(save, options).done;
  }

  /** Each save in a worktree of its own, all at once. */
  saveAll(saves) {
    return Promise.all(saves.map((save, index) => this.save(save, { cwd: this.dirs[index] })));
  }

  /** An issue's files on the governed ref. */
  records(issue) {
    const { store } = this.w.repo;
    const tip = this.w.sha(this.ref);
    const folder = tip && store.entryAt(tip, `reviews/issue-${issue}`);
    return (folder ? store.tree(folder.oid) : []).map(({ name }) => {
      const path = `reviews/issue-${issue}/${name}`;
      return { path, text: this.w.file(tip, path) };
    });
  }

  events(pr) {
    return this.w.getPull(pr).reviews.map(({ body, commit }) => {
      return { ...JSON.parse(body.match(/^<!-- swarm-verdict (.*) -->/)[1]), boundTo: commit };
    });
  }

  /** Everything that is wrong with how these saves ended. What they printed plays no part. */
  judge(results) {
    const faults = results.flatMap((result) => this.#faults(result));
    if (!results.some(({ code }) => code === 0)) faults.push("no save succeeded");
    return faults;
  }

  #faults({ save, code, ms }) {
    const { w } = this;
    const isOurs = (text) => [`"${save.reviewer}"`, save.head, `\n${save.body}\n`].every((it) => text.includes(it));
    const records = this.records(save.issue).filter(({ text }) => isOurs(text));
    const events = this.events(save.pr).filter(({ reviewer }) => reviewer === save.reviewer);
    const who = `${save.reviewer} on #${save.issue}, exit ${code}`;
    if (records.length > 1 || events.length > 1) return [`${who}: ${records.length} records, ${events.length} events`];
    const [[record], [event]] = [records, events];
    if (event) {
      const isBound = event.head === save.head && event.boundTo === save.head;
      const isBacked =
        record && w.reachable(event.commit, this.ref) && w.file(event.commit, event.path) === record.text;
      if (!isBound || !isBacked) return [`${who}: an event that no record on the governed ref backs`];
    }
    const timedOut = code === 6 && ms >= QUEUE_WAIT_MS;
    const refused = code === 3 && (w.sha(save.pr) !== save.head || w.get(save.pr).state !== "open");
    return (code === 0 && event) || timedOut || refused ? [] : [`${who}: not saved, and no valid reason`];
  }
}

/** Keeps an event in flight for a while, so that a save that does not wait for it has time to miss it. */
const slowEvent = () => new Promise((resolve) => setTimeout(resolve, 250));

const PAIRS = [
  function identical(desk, first) {
    desk.w.intercept(POST_REVIEW, slowEvent);
    return [first, first];
  },
  function twoReviewers(_, first) {
    return [first, { ...first, reviewer: "carol", verdict: "request-changes", body: "- [major] a.txt:1: wrong" }];
  },
  function twoIssues(desk, first) {
    return [first, desk.proposal()];
  },
  function headMovesBetweenTheEvents(desk, first) {
    desk.w.intercept(POST_REVIEW, () => desk.w.commit(`agent/issue-${first.issue}`, { "more.txt": "more" }));
    return [first, { ...first, reviewer: "carol" }];
  },
];

/** Races two saves, `rounds` times over, and stops at the first round that the oracle finds fault with. */
export async function racePairs(desk, rounds = 50) {
  const all = [];
  for (let round = 0; round < rounds; round++) {
    // GitHub limits how much one user may post in a minute.
    desk.w.advance(60);
    const saves = PAIRS[round % PAIRS.length](desk, desk.proposal());
    const start = (save, index) => desk.save(save, { cwd: desk.dirs[index], flags: ["--head", save.head] });
    const results = await Promise.all(saves.map(start));
    all.push(...results);
    const faults = desk.judge(results);
    if (faults.length > 0) return { faults, results };
  }
  // Once more, in case a later round destroyed an earlier one's record.
  return { faults: desk.judge(all), results: all };
}

/** Sixteen reviewers save at once from one checkout, about one issue. `latencyMs` delays git's requests too. */
export async function concurrentSaves({ saves = 16, latencyMs = 100, bin } = {}) {
  const desk = await reviewDesk(null, { worktrees: saves, bin });
  try {
    const proposal = desk.proposal();
    const { traffic } = desk.w.sim;
    const before = traffic.log.length;
    traffic.latencyMs = latencyMs;
    const results = await desk.saveAll(desk.dirs.map((_, index) => ({ ...proposal, reviewer: `reviewer-${index}` })));
    const log = traffic.log.slice(before);
    return {
      succeeded: results.filter(({ code }) => code === 0).length,
      faults: desk.judge(results),
      slowestMs: Math.round(Math.max(...results.map(({ ms }) => ms))),
      pushes: log.filter(({ operation }) => operation === "push").length,
      apiRequests: log.filter(({ kind }) => kind !== "git").length,
      gitRequests: log.filter(({ kind }) => kind === "git").length,
    };
  } finally {
    desk.w.stop();
  }
}
