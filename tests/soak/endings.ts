/** What must be true once things have settled: labels that mirror state, and an ending for every issue. */
import * as is from "./conditions.ts";
import { CAPS, ROUNDING, type Context } from "./invariants.ts";
import type { State, Step, Trace } from "./replay.ts";

const IDLE_AFTER = 6 * is.HOUR;
const NEXT_STEPS = ["agent:needs-amend", "agent:needs-review", "agent:needs-merge"];
const OF_A_PULL = [...NEXT_STEPS, "agent:conflicted", "agent:round-1", "agent:review-capped"];

/** What is wrong with an issue's labels and gate just after a sweep. */
export function* mirrorFaults(state: State, trace: Trace) {
  const { labels, record, pull, open } = state;
  if (record.generation === 0) return;
  const isLive = record.state !== "free";
  const has = (name: string) => labels.includes(name);
  const wrong = (fault: string) => `it is ${record.state} ${fault}: [${labels.join(", ")}]`;
  const agents = labels.filter((name) => /^agent:(?!human)/.test(name) && !OF_A_PULL.includes(name));
  if (has("status:in-progress") !== (isLive && !has("status:blocked"))) yield wrong("with the wrong status");
  if (isLive && has("status:ready")) yield wrong("and ready");
  const isOwedARun = !isLive && open && !record.handoff && record.event !== "finish" && !state.wasHeldBack;
  if (isOwedARun && !has("status:ready") && !is.isHandedOff(state) && is.isApproved(state))
    yield wrong("and not ready");
  if (agents.join() !== (isLive ? `agent:${record.agent}` : "")) yield wrong("with the wrong agent");
  if (NEXT_STEPS.filter(has).length > Number(record.state !== "working")) yield wrong("with too many next steps");
  if (!is.hasOpenPull(state) && OF_A_PULL.some(has)) yield wrong("with the labels of a pull request that is gone");
  if (record.handoff && open && !is.isHandedOff(state)) yield wrong("with a hand-off that no label shows");
  if (isLive && !is.hasOpenPull(state) && (pull || !open)) yield wrong("although its work has ended");
  if (pull?.state === "open" && pull.queued && state.gates[pull.head] !== "success")
    yield "it is queued with its gate shut";
  if (pull?.state === "open" && state.gates[pull.head] === "success") {
    const conditions = Object.entries({ ...is.WORKABLE, ...is.greenAndReviewed(trace, pull.head) });
    yield* conditions.filter(([, holds]) => !holds(state)).map(([fault]) => `the gate is open although ${fault}`);
  }
}

/** What an idle hand-off may give as its cause, and when that is so. */
const IDLE_CAUSES: [RegExp, is.Condition][] = [
  [/is closed/, ({ open }) => !open],
  [/is labelled|waits on/, is.isHeldBack],
  [
    /waiting for test|no check has run/,
    ({ checks, pull }) => [undefined, "pending"].includes(checks[pull?.head ?? ""]),
  ],
  [/default branch is red/, ({ redBase }) => redBase],
  [/in the merge queue/, ({ pull }) => pull?.queued === true],
  [/after a repair at this head/, ({ spent }) => spent.repairs > 0],
  [/needs a review/, (state) => !is.standingReviews(state).some((it) => it.head === state.pull?.head && !it.blocks)],
  [/needs a review from/, (state) => is.standingReviews(state).some(({ blocks }) => blocks)],
];

function causes({ change }: Step): Record<string, is.Condition> {
  const named = IDLE_CAUSES.filter(([words]) => words.test(String(change.body)));
  return {
    failure_cap: ({ spent }) => spent.unsubmitted >= CAPS.failures,
    repair_cap: ({ spent }) => spent.repairs >= CAPS.repairs,
    queue_cap: ({ spent }) => spent.dequeues >= CAPS.dequeues,
    review_cap: (state) => {
      const rounds = new Set(state.reviews.filter(({ blocks }) => blocks).map(({ head }) => head)).size;
      return is.standingReviews(state).some(({ blocks }) => blocks) && (rounds >= 2 || state.spent.amends > 0);
    },
    edited: (state) => !is.isUnedited(state) || state.record.handoff?.code === "edited",
    pr_closed: ({ pull }) => pull?.state === "closed",
    idle: (state) => change.at - state.progressedAt >= IDLE_AFTER - ROUNDING && named.some(([, holds]) => holds(state)),
  };
}

/** A hand-off must be announced, and for a reason that is true. Nothing in the soak justifies any other code. */
export function* trueHandoff(step: Step, { replay, windows }: Context) {
  const { change, before, after } = step;
  const code = after.handoffs[before.handoffs.length];
  if (code)
    yield* windows.unmet(step, { [`the hand-off is untrue: ${change.body}`]: causes(step)[code] ?? (() => false) });
  if (step.record?.handoff?.code === "edited" && before.record.handoff?.code !== "edited") {
    const wasEdited = replay.timelines.get(before.number)?.some((it) => it.seq < change.seq && it.body !== before.body);
    if (!wasEdited) yield "it is handed off as edited, and never was";
  }
}

/** How an issue has ended, or nothing if Swarm still owes it something. */
export function ending(state: State): string | undefined {
  const { open, record, merges, handoffs } = state;
  if (is.isHandedOff(state) && handoffs.length > 0 && merges === 0) return `handed off: ${handoffs.at(-1)}`;
  if (record.state !== "free" || state.branch) return undefined;
  if (merges > 0) return merges === 1 && !open ? "merged" : undefined;
  if (!open) return "closed by a person";
  // Swarm does not make an issue ready again that it frees while a person holds it back.
  if (is.isHeldBack(state) || (state.wasHeldBack && !state.labels.includes("status:ready")))
    return "blocked by a person";
  return is.isApproved(state) ? undefined : "never approved as it stands";
}
