/** Judges a history. It shares no code with the product, and believes none of the ledger's own counts. */
import { Windows } from "./conditions.ts";
import { ending, mirrorFaults, trueHandoff } from "./endings.ts";
import * as invariants from "./invariants.ts";
import { Replay, type Trace } from "./replay.ts";

/** An invariant by its number in docs/resilience.md, or the rule that every issue ends, and for a true reason. */
export type RuleName = 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | "ending";
export type Violation = { rule: RuleName; issue: number; seq: number; message: string };
export type Judgement = { violations: Violation[]; endings: Record<string, number> };

const RULES: [RuleName, invariants.Rule][] = [
  [1, invariants.oneWorker],
  [2, invariants.fence],
  [3, invariants.nothingLost],
  [4, invariants.approval],
  [5, invariants.age],
  [6, invariants.justification],
  [7, invariants.gateAndCaps],
  ["ending", trueHandoff],
];

export function check(trace: Trace): Judgement {
  const replay = new Replay(trace);
  const context = { replay, windows: new Windows(replay) };
  const { violations, endings }: Judgement = { violations: [], endings: {} };
  const report = (rule: RuleName, issue: number, seq: number, messages: Iterable<string>) =>
    violations.push(...Array.from(messages, (message) => ({ rule, issue, seq, message })));

  for (const step of replay.steps) {
    for (const [name, rule] of RULES) report(name, step.before.number, step.change.seq, rule(step, context));
  }
  for (const { change, states } of replay.sweeps) {
    for (const state of states) report(8, state.number, change.seq, mirrorFaults(state, trace));
  }
  for (const state of replay.latest) {
    const { number, seq, record, labels, merges } = state;
    const end = ending(state);
    if (end) endings[end] = (endings[end] ?? 0) + 1;
    else report("ending", number, seq, [`it is left ${record.state} after ${merges} merges: [${labels.join(", ")}]`]);
  }
  return { violations, endings };
}
