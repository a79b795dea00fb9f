/** The invariants that bear on single writes. Each yields what is wrong with one step. */
import * as is from "./conditions.ts";
import { branchOf, isSwarm, ledgerOf, type Replay, type Step } from "./replay.ts";

export type Context = { replay: Replay; windows: is.Windows };
export type Rule = (step: Step, context: Context) => Iterable<string>;

export const CAPS = { amends: 1, repairs: 3, failures: 3, dequeues: 3 };
const STALE_AFTER = 90 * is.MINUTE;
/** GitHub's timestamps drop the fraction of a second. */
export const ROUNDING = 2000;

const startsRun = ({ record }: Step) => record?.event === "claim" || record?.event === "take";
const moveOf = (step: Step, ref: string) => step.moves.find((move) => move.ref === ref);
const branchMove = (step: Step) => moveOf(step, branchOf(step.before.number));
/** With a merge queue, putting it in is the last thing that Swarm decides. */
const isOurMerge = ({ change, before }: Step) =>
  isSwarm(change.actor) && (change.type === "enqueued" || (change.type === "merged" && !before.pull?.queued));
const opensGate = ({ change }: Step) => change.type === "status" && change.state === "success";

/** GitHub merges an armed pull request in the name of whoever armed it, but on the word of whoever opened the gate. */
function decider(step: Step, { replay }: Context): Step {
  const opening = (it: Step) => opensGate(it) && it.change.sha === step.change.sha && it.change.seq < step.change.seq;
  const opened = step.before.pull?.armed && replay.steps.findLast(opening);
  return opened ? { ...step, change: { ...step.change, actor: opened.change.actor } } : step;
}

export function* oneWorker(step: Step, { replay }: Context) {
  const { change, record, before, after } = step;
  const ledger = moveOf(step, ledgerOf(before.number));
  if (ledger && (!ledger.after || replay.trace.git.store.commit(ledger.after).parents[0] !== ledger.before)) {
    yield "the ledger was deleted or rewritten";
  }
  if (record && record.generation !== before.record.generation + Number(startsRun(step))) {
    yield `${record.event} took generation ${before.record.generation} to ${record.generation}`;
  }
  if (startsRun(step) && before.record.state === "working") yield "a run started while another held the issue";
  if (record?.event === "claim" && before.branch) yield "it was claimed although its branch existed";
  if (record && after.liveRefs.length !== Number(record.state !== "free")) {
    yield `it is ${record.state} with ${after.liveRefs.length} live refs`;
  }
  if (change.type === "agent_started") {
    const own = replay.steps.filter((it) => it.before.number === before.number);
    const agents = own.filter((it) => it.change.type === change.type && it.change.generation === change.generation);
    const won = own.find((it) => startsRun(it) && it.record?.generation === change.generation);
    if (agents[0] !== step) yield `a second agent started as generation ${change.generation}`;
    else if (won?.change.actor !== change.actor) yield `it started generation ${change.generation} without winning it`;
  }
}

export function* fence(step: Step, { replay }: Context) {
  const { change, record, before } = step;
  const tip = branchMove(step)?.after;
  if (!tip || change.via !== "push" || !isSwarm(change.actor)) return;
  const author = /generation (\d+)/.exec(replay.trace.git.store.commit(tip).message)?.[1];
  const generation = author ? Number(author) : record?.generation;
  if (before.record.state !== "working" || before.record.generation !== generation) {
    yield `generation ${generation} pushed while generation ${before.record.generation} was ${before.record.state}`;
  }
}

export function* nothingLost(step: Step, { replay }: Context) {
  const { change, moves, before } = step;
  const { graph } = replay.trace.git;
  if (moves.some((move) => move.ref.startsWith("refs/swarm/archive/") && move.before)) yield "an archive ref moved";
  const { before: old, after: tip } = branchMove(step) ?? {};
  if (!old || !isSwarm(change.actor) || (tip && graph.isAncestor(old, tip))) return;
  const keepers = [`refs/swarm/archive/${before.number}/${old}`, "refs/heads/main"];
  const keeps = ({ ref, after, transaction, seq }: Step["change"]) =>
    keepers.includes(String(ref)) && after === old && (seq < change.seq || transaction === change.transaction);
  const isMerged = before.pull?.state === "merged" && before.pull.head === old;
  if (!isMerged && !replay.trace.history.some(keeps)) yield `${old} left the branch and was not archived`;
}

export function* approval(step: Step, context: Context) {
  const { change, record, before } = step;
  const { replay, windows } = context;
  if (startsRun(step) && record) {
    const matches: is.Condition = (state) => is.isApproved(state) && is.isUnedited({ ...state, record });
    yield* windows.unmet(step, { "a run started on text that no maintainer approved": matches });
  }
  if (change.type === "agent_started" && change.revision) {
    const shown = replay.timelines.get(before.number)?.filter(({ body }) => body.includes(`${change.revision}.`));
    if (!shown?.some(is.isApproved)) yield `an agent was shown ${change.revision}, which no maintainer approved`;
  }
  if (isOurMerge(step)) yield* windows.unmet(decider(step, context), { "merged after an edit": is.isUnedited });
}

export function* age({ change, record, before }: Step) {
  const silence = change.at - before.workedAt;
  if (record?.event === "reap" && silence < STALE_AFTER - ROUNDING) {
    yield `reaped after ${Math.floor(silence / is.MINUTE)} minutes of silence`;
  }
}

/** A read that was wrongly taken for complete shows as a write, or a pass, that the true state does not justify. */
export function* justification(step: Step, { replay, windows }: Context) {
  const { change, record, before } = step;
  const faults = (what: string, conditions: is.Conditions) =>
    windows.unmet(step, conditions).map((fault) => `${what} although ${fault}`);
  if (startsRun(step)) {
    yield* faults("a run started", { ...is.WORKABLE, "it is handed off": (state) => !is.isHandedOff(state) });
  }
  if (opensGate(step) && before.branch === change.sha) {
    const reviewed = is.greenAndReviewed(replay.trace, String(change.sha));
    yield* faults("the gate opened", { ...is.WORKABLE, ...reviewed, "the issue was edited": is.isUnedited });
  }
  if (record?.event === "finish") {
    const isOver: is.Condition = (state) => !is.hasOpenPull(state) && (!state.open || state.pull !== undefined);
    yield* faults("it was finished", { "its work goes on": isOver });
  }
  if (record && before.branch && !step.after.branch) {
    yield* faults("its branch was deleted", { "its pull request is open": (state) => !is.hasOpenPull(state) });
  }
}

export function* gateAndCaps(step: Step, context: Context) {
  const { change, record, before } = step;
  if (isOurMerge(step)) {
    const conditions = { ...is.WORKABLE, ...is.greenAndReviewed(context.replay.trace, String(change.sha)) };
    yield* context.windows.unmet(decider(step, context), conditions).map((fault) => `merged although ${fault}`);
  }
  if (!startsRun(step)) return;
  const { amends, repairs, agentFailures } = before.spent;
  if (record?.purpose === "amend" && amends >= CAPS.amends) yield `an amend started after ${amends}`;
  if (record?.purpose === "repair" && repairs >= CAPS.repairs) yield `a repair started after ${repairs}`;
  if (agentFailures >= CAPS.failures) yield `a run started after ${agentFailures} had failed`;
}
