/** What must be true of an issue before Swarm may act on it, and how recently the actor can have known. */
import { hasHold, type Read, type Replay, type State, type Step, type Trace } from "./replay.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** A launcher may read an issue for its plan while one of its jobs acts on an earlier read. */
const READS_IN_WINDOW = 3;
/** Every Action has the same login, so theirs cannot be told apart. The clock moves in steps while they run. */
const SHORTEST_WINDOW = 30 * MINUTE;

export type Condition = (state: State) => boolean;
/** Conditions, by what it means when they do not hold. */
export type Conditions = Record<string, Condition>;

export const isApproved: Condition = ({ marker, approvals }) => approvals.some((body) => body.startsWith(marker));
export const isUnedited: Condition = ({ marker, record }) => marker.includes(`"${record.scope_sha256}"`);
export const isHeldBack: Condition = ({ labels, blockers }) => blockers.length > 0 || hasHold(labels);
export const isHandedOff: Condition = ({ labels }) => labels.includes("agent:human");
export const hasOpenPull: Condition = ({ pull }) => pull?.state === "open";

/** Each reviewer's last word. */
export const standingReviews = ({ reviews }: State) => [...new Map(reviews.map((it) => [it.reviewer, it])).values()];

export const WORKABLE: Conditions = {
  "the issue is closed": ({ open }) => open,
  "the issue is blocked": (state) => !isHeldBack(state),
  "the swarm is paused": ({ paused }) => !paused,
};

/** Agents make only material changes, so a review outlives nothing but GitHub's own merges of the base. */
export function greenAndReviewed({ git }: Trace, head: string): Conditions {
  const sameChange = [head];
  for (let commit = git.store.commit(head); commit.committer.name === "GitHub" && commit.parents.length === 2;) {
    commit = git.store.commit(commit.parents[0]);
    sameChange.push(commit.oid);
  }
  return {
    "CI is not green": ({ checks }) => checks[head] === "success",
    "nobody approved this change, or a review blocks it": (state) =>
      state.reviews.some((it) => !it.blocks && sameChange.includes(it.head)) &&
      !standingReviews(state).some(({ blocks }) => blocks),
    "the default branch is red": ({ redBase }) => !redBase,
    "a worker holds it": ({ record }) => record.state !== "working",
  };
}

/** No client can see a change that comes between its read and its write, so a write is judged by that whole window. */
export class Windows {
  private readonly reads = new Map<string, Read[]>();

  constructor(private readonly replay: Replay) {
    for (const read of replay.trace.reads) {
      for (const key of read.numbers.map((number) => `${read.actor} ${number}`)) {
        if (!this.reads.get(key)?.push(read)) this.reads.set(key, [read]);
      }
    }
  }

  /** The states that the step's actor can have seen. */
  before({ change, before }: Step): State[] {
    const reads = (this.reads.get(`${change.actor} ${before.number}`) ?? []).filter(({ seq }) => seq <= change.seq);
    const readAt = reads.slice(-READS_IN_WINDOW)[0]?.seq ?? change.seq;
    const states = (this.replay.timelines.get(before.number) ?? []).filter(({ seq }) => seq < change.seq);
    const first = states.findLastIndex(({ seq, at }) => seq < readAt && at < change.at - SHORTEST_WINDOW);
    return states.slice(Math.max(first, 0));
  }

  /** The conditions that held at no moment of the window. */
  unmet(step: Step, conditions: Conditions): string[] {
    const states = this.before(step);
    return Object.keys(conditions).filter((fault) => !states.some(conditions[fault]));
  }
}
