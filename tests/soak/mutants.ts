/** A planted bug for each invariant. One binary holds them all, and `SWARM_MUTANT` names the one that is active. */
import { buildMutant } from "../support/mutant.js";
import type { RuleName } from "./checker.ts";

/** In `to`, ON stands for "this bug is active". */
type Mutant = { rule: RuleName; file: string; from: string; to: string };

const TRANSITION = "crates/claims/src/transition.rs";

export const MUTANTS: Record<string, Mutant> = {
  "a lost race is taken for a won one": {
    rule: 1,
    file: "crates/ops/src/ledger.rs",
    from: "_ => Some(Landing::Outdated),",
    to: "_ => Some(if ON { Landing::Landed } else { Landing::Outdated }),",
  },
  "a push is not fenced": {
    rule: 2,
    file: "crates/claims/src/intake.rs",
    from: "let cause = match record.state {",
    to: "if ON { return Ok(()); } let cause = match record.state {",
  },
  "a deleted branch is not archived": {
    rule: 3,
    file: TRANSITION,
    from: "if let Some(tip) = &self.archive {",
    to: "if let Some(tip) = &self.archive && !ON {",
  },
  "any approval will do, whatever its hash or author": {
    rule: 4,
    file: "crates/claims/src/approval.rs",
    from: "    // The author first,",
    to: "if ON { return Approval::Current; }\n// The author first,",
  },
  "age comes from the local clock": {
    rule: 5,
    file: "crates/ops/src/reap.rs",
    from: "let (mut action,",
    to: "let now = if ON { std::time::SystemTime::now().into() } else { now }; let (mut action,",
  },
  "a list's first page is taken for all of it": {
    rule: 6,
    file: "crates/github/src/query.rs",
    from: "if !more {",
    to: "if !more || ON {",
  },
  "a failed check counts as green": {
    rule: 7,
    file: "crates/review/src/checks.rs",
    from: "let failed: Vec<Check> = in_state(CheckState::Failed).cloned().collect();",
    to: "if ON { return Self { green: true, ..Self::default() }; } let failed: Vec<Check> = in_state(CheckState::Failed).cloned().collect();",
  },
  "failed attempts are not counted": {
    rule: 7,
    file: TRANSITION,
    from: "u32::from(ending.spends_attempt &&",
    to: "u32::from(!ON && ending.spends_attempt &&",
  },
  "labels are written by commands and never recomputed": {
    rule: 8,
    file: "crates/ops/src/settle.rs",
    from: "let mut notes = Edits::default();",
    to: "if ON && occasion == Occasion::Routine { change = LabelChange::default(); } let mut notes = Edits::default();",
  },
  "a hand-off blames the cap too early": {
    rule: "ending",
    file: TRANSITION,
    from: "record.counters.failures >= caps::FAILURES)",
    to: "record.counters.failures + u32::from(ON) >= caps::FAILURES)",
  },
};

export function buildMutants(): Promise<string> {
  const edits = Object.entries(MUTANTS).map(([name, edit]) => {
    const isOn = `std::env::var("SWARM_MUTANT").is_ok_and(|it| it == ${JSON.stringify(name)})`;
    return { ...edit, to: edit.to.replace(/\bON\b/, isOn) };
  });
  return buildMutant(...edits);
}
