/** Turns the simulator's history into the true state of each issue after every change. It knows only public formats. */
import { ZERO_OID } from "../github/git/objects.ts";
import type { Repository } from "../github/model/repository.ts";
import type { Change } from "../github/model/types.ts";
import { approvalMarker } from "../support/stage.ts";

/** A query by `actor` that named these issues or pull requests, made when the history had `seq` entries. */
export type Read = { seq: number; actor: string; numbers: number[] };

/**
 * Besides GitHub's own entries, the history holds three that the soak adds: `agent_started` and `agent_failed` (with
 * `number` and `generation`), and `swept`, when a sweep has run with no fault and nothing else running.
 */
export type Trace = { history: Change[]; reads: Read[]; git: Pick<Repository, "store" | "graph"> };

export type LedgerRecord = {
  event: string;
  state: string;
  generation: number;
  purpose?: string;
  agent?: string;
  scope_sha256?: string;
  handoff?: { code: string } | null;
};

export type Pull = {
  number: number;
  state: "open" | "closed" | "merged";
  head: string;
  armed: boolean;
  queued: boolean;
};
export type Review = { reviewer: string; head: string; blocks: boolean };

/** Runs since the issue was last finished or resumed, counted from events and not from the ledger's counters. */
export type Spent = { amends: number; repairs: number; unsubmitted: number; agentFailures: number; dequeues: number };

export type State = {
  number: number;
  seq: number;
  at: number;
  open: boolean;
  body: string;
  /** The approval marker of the text as it is now, and the comments that a maintainer has posted. */
  marker: string;
  approvals: string[];
  labels: string[];
  blockers: number[];
  /** A person has held it back by a label at or since its claim. */
  wasHeldBack: boolean;
  paused: boolean;
  /** CI has failed on the tip of the default branch. */
  redBase: boolean;
  record: LedgerRecord;
  liveRefs: string[];
  branch?: string;
  pull?: Pull;
  reviews: Review[];
  /** CI's conclusion and the gate's state, by commit. */
  checks: Record<string, string>;
  gates: Record<string, string>;
  /** When a worker last claimed or pushed, and when anything last moved the work on. */
  workedAt: number;
  progressedAt: number;
  spent: Spent;
  handoffs: string[];
  merges: number;
};

/** What holds for every issue at once. */
type Shared = Pick<State, "paused" | "redBase">;

export type Move = { ref: string; before?: string; after?: string };

/** One change to one issue. The refs of a transaction make one step. */
export type Step = { change: Change; moves: Move[]; record?: LedgerRecord; before: State; after: State };

export const APPROVER = "maintainer";
export const BOT = "chatgpt-codex-connector[bot]";
export const hasHold = (labels: string[]) => labels.some((name) => /^(needs:|blocked-by:|status:blocked)/.test(name));
export const GATE = "swarm/review";
const NOTHING_SPENT: Spent = { amends: 0, repairs: 0, unsubmitted: 0, agentFailures: 0, dequeues: 0 };
const ISSUE_REF = /^refs\/(?:heads\/agent\/issue-|swarm\/(?:issues|live|archive)\/)(\d+)(\/|$)/;

export const branchOf = (number: number) => `refs/heads/agent/issue-${number}`;
export const ledgerOf = (number: number) => `refs/swarm/issues/${number}`;
export const parseRecord = (message: string): LedgerRecord => JSON.parse(message.slice(message.indexOf("\n")));
export const issueOfRef = (ref: unknown) => Number(ISSUE_REF.exec(String(ref))?.[1]);

/** The data of the `<!-- swarm-KIND {json} -->` that a comment starts with. */
export function markerData(kind: string, body: unknown): Record<string, string> | undefined {
  const json = new RegExp(`^<!-- swarm-${kind} (.*?) -->`).exec(String(body))?.[1];
  return json ? JSON.parse(json) : undefined;
}

function text({ title, body }: Change): Pick<State, "body" | "marker"> {
  return { body: String(body), marker: approvalMarker(String(title), String(body)) };
}

function opened(change: Change, shared: Shared): State {
  const { seq, at } = change;
  return {
    ...{ number: Number(change.number), seq, at, open: true, ...shared, ...text(change) },
    ...{ approvals: [], labels: [], blockers: [], liveRefs: [], reviews: [], checks: {}, gates: {}, handoffs: [] },
    ...{ workedAt: at, progressedAt: at, spent: NOTHING_SPENT, merges: 0, wasHeldBack: false },
    record: { event: "none", state: "free", generation: 0 },
  };
}

function spend({ spent, record: old }: State, record: LedgerRecord): Spent {
  if (["finish", "resume"].includes(record.event)) return NOTHING_SPENT;
  const submitted = (purpose: string) => Number(record.event === "submit" && old.purpose === purpose);
  return {
    ...spent,
    amends: spent.amends + submitted("amend"),
    repairs: spent.repairs + submitted("repair"),
    unsubmitted: spent.unsubmitted + Number(["release", "reap"].includes(record.event) && old.state === "working"),
  };
}

/** A person's review says it in its state. A bot or a scripted agent says it in words, whatever Swarm makes of them. */
function reviewOf({ actor, state, sha, body }: Change): Review | undefined {
  const [, said, head] = /I find it (clean|faulty) at ([0-9a-f]{40})/.exec(String(body)) ?? [];
  const reviewer = actor === BOT ? actor : markerData("verdict", body)?.reviewer;
  if (said && reviewer) return { reviewer, head, blocks: said === "faulty" };
  const counts = actor.startsWith("reviewer") && (state === "APPROVED" || state === "CHANGES_REQUESTED");
  return counts ? { reviewer: actor, head: String(sha), blocks: state === "CHANGES_REQUESTED" } : undefined;
}

function issueChange(state: State, change: Change): Partial<State> | undefined {
  const label = String(change.label);
  switch (change.type) {
    case "edited":
      return text(change);
    case "closed":
    case "reopened":
      return { open: change.type === "reopened" };
    case "labeled":
      return { labels: [...state.labels, label], wasHeldBack: state.wasHeldBack || hasHold([label]) };
    case "unlabeled":
      return { labels: state.labels.filter((name) => name !== label) };
    case "blocked":
      return { blockers: [...state.blockers, Number(change.blocker)] };
    case "comment": {
      if (change.actor === APPROVER) return { approvals: [...state.approvals, String(change.body)] };
      const handoff = isSwarm(change.actor) && markerData("handoff", change.body);
      return handoff ? { handoffs: [...state.handoffs, handoff.code] } : undefined;
    }
    case "agent_started":
      return {};
    case "agent_failed": {
      const isCurrent = state.record.state === "working" && state.record.generation === change.generation;
      return { spent: { ...state.spent, agentFailures: state.spent.agentFailures + Number(isCurrent) } };
    }
  }
}

function pullChange(state: State, pull: Pull, change: Change): Partial<State> | undefined {
  switch (change.type) {
    case "pull_head":
      return { pull: { ...pull, head: String(change.after) } };
    case "auto_merge":
      return { pull: { ...pull, armed: change.armed === true } };
    case "enqueued":
      return { pull: { ...pull, queued: true } };
    case "dequeued": {
      const dequeues = state.spent.dequeues + Number(!["manual", "merged"].includes(String(change.reason)));
      return { pull: { ...pull, queued: false }, spent: { ...state.spent, dequeues } };
    }
    case "merged":
      return { pull: { ...pull, state: "merged" }, merges: state.merges + 1 };
    case "closed":
      return pull.state === "open" ? { pull: { ...pull, state: "closed" } } : undefined;
    case "review": {
      const review = reviewOf(change);
      return review && { reviews: [...state.reviews, review], progressedAt: change.at };
    }
  }
}

/** Whether the product is what acts under this login. */
export const isSwarm = (actor: string) => /^(launcher-\d+|worker|resumer|github-actions\[bot\])$/.test(actor);

export class Replay {
  readonly steps: Step[] = [];
  /** Every state of each issue, oldest first. */
  readonly timelines = new Map<number, State[]>();
  /** The state of every issue at each `swept` entry. */
  readonly sweeps: { change: Change; states: State[] }[] = [];
  private readonly issueOfPull = new Map<number, number>();
  private readonly issueOfCommit = new Map<unknown, number>();
  private shared: Shared = { paused: false, redBase: false };
  private baseTip?: string;

  constructor(readonly trace: Trace) {
    const transactions = new Map<unknown, Change[]>();
    for (const change of trace.history.filter(({ type }) => type === "ref")) {
      transactions.set(change.transaction, [...(transactions.get(change.transaction) ?? []), change]);
    }
    for (const change of trace.history) {
      const together = transactions.get(change.transaction);
      if (!together) this.apply(change);
      else if (together[0] === change) this.moveRefs(together);
    }
  }

  get latest(): State[] {
    return [...this.timelines.values()].map((states) => states[states.length - 1]);
  }

  private update(number: number | undefined, change: Change, edit: (state: State) => Partial<State> | undefined) {
    const states = this.timelines.get(number ?? 0) ?? [];
    const before = states.at(-1);
    const changed = before && edit(before);
    if (!changed) return undefined;
    const step: Step = { change, moves: [], before, after: { ...before, ...changed, seq: change.seq, at: change.at } };
    states.push(step.after);
    this.steps.push(step);
    return step;
  }

  private apply(change: Change): void {
    const { type, at } = change;
    const [number, sha] = [Number(change.number), String(change.sha)];
    if (type === "issue_opened") {
      this.timelines.set(number, [opened(change, this.shared)]);
    } else if (type === "swept") {
      this.sweeps.push({ change, states: this.latest });
    } else if (type === "pull_opened") {
      const issue = issueOfRef(`refs/heads/${change.head}`);
      this.issueOfPull.set(number, issue);
      const pull: Pull = { number, state: "open", head: sha, armed: false, queued: false };
      this.update(issue, change, () => ({ pull, reviews: [], progressedAt: at }));
    } else if (type === "check_run" && sha === this.baseTip) {
      this.spread(change, { redBase: change.conclusion === "failure" });
    } else if (type === "check_run") {
      const checks = (state: State) => ({ ...state.checks, [sha]: String(change.conclusion ?? "pending") });
      this.update(this.issueOfCommit.get(sha), change, (state) => ({ checks: checks(state), progressedAt: at }));
    } else if (type === "status" && change.context === GATE) {
      const gates = (state: State) => ({ ...state.gates, [sha]: String(change.state) });
      this.update(this.issueOfCommit.get(sha), change, (state) => ({ gates: gates(state) }));
    } else if (this.issueOfPull.has(number)) {
      this.update(this.issueOfPull.get(number), change, (state) =>
        state.pull?.number === number ? pullChange(state, state.pull, change) : undefined,
      );
    } else {
      this.update(number, change, (state) => issueChange(state, change));
      const pauses = ({ open, labels }: State) => open && labels.includes("swarm:paused");
      if (type === "closed" || change.label === "swarm:paused")
        this.spread(change, { paused: this.latest.some(pauses) });
    }
  }

  /** A pause or a red default branch bears on every issue, and a finished issue on those that it blocked. */
  private spread(change: Change, news: Partial<Shared>): void {
    const { paused, redBase } = (this.shared = { ...this.shared, ...news });
    const isDone = change.type === "closed" && change.reason !== "not_planned";
    for (const state of this.latest) {
      const blockers = state.blockers.filter((it) => !isDone || it !== change.number);
      const isSame = state.paused === paused && state.redBase === redBase;
      if (isSame && blockers.length === state.blockers.length) continue;
      this.update(state.number, { ...change, type: "elsewhere" }, () => ({ paused, redBase, blockers }));
    }
  }

  private moveRefs(changes: Change[]): void {
    const oid = (value: unknown) => (value === ZERO_OID ? undefined : String(value));
    const moves = changes.map(({ ref, before, after }) => ({
      ref: String(ref),
      before: oid(before),
      after: oid(after),
    }));
    const [change, number] = [changes[0], issueOfRef(moves[0].ref)];
    if (change.ref === "refs/heads/main") {
      this.baseTip = moves[0].after;
      this.spread(change, { redBase: false });
    }
    const written = moves.find(({ ref }) => ref === ledgerOf(number))?.after;
    const record = written ? parseRecord(this.trace.git.store.commit(written).message) : undefined;
    const branch = moves.find(({ ref }) => ref === branchOf(number));
    if (branch?.after && record?.event !== "claim") this.issueOfCommit.set(branch.after, number);
    const step = this.update(number, change, (state) => {
      const live = moves.filter(({ ref }) => ref.startsWith("refs/swarm/live/"));
      const kept = state.liveRefs.filter((name) => !live.some(({ ref }) => ref === name));
      const worked = branch?.after || record?.event === "take";
      return {
        liveRefs: [...kept, ...live.filter(({ after }) => after).map(({ ref }) => ref)],
        ...(branch && { branch: branch.after }),
        ...(record && { record, spent: spend(state, record) }),
        ...(record?.event === "claim" && { pull: undefined, reviews: [], wasHeldBack: hasHold(state.labels) }),
        ...(worked && { workedAt: change.at }),
        ...((worked || record?.event === "resume") && { progressedAt: change.at }),
      };
    });
    if (step) Object.assign(step, { moves, record });
  }
}
