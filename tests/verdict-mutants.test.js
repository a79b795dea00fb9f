/** The racing pairs of verdict-races.test.js must fail when the code that they guard is broken. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { buildMutant } from "./support/mutant.js";
import { REFS, racePairs, reviewDesk } from "./support/verdicts.js";

const PROOF = "the mutated line ran";

const MUTANTS = {
  "events are not serialised": {
    file: "crates/cli/src/verdict.rs",
    from: "StatusLock::acquire(git, issue, StatusLock::WAIT).await?",
    // A lock that no other process asks for.
    to: `{ eprintln!("${PROOF}"); StatusLock::acquire(git, IssueNumber(std::process::id()), StatusLock::WAIT).await? }`,
    fault: /1 records, 2 events/,
  },
  "the commit step reports success and leaves git as it was": {
    file: "crates/git/src/verdict/store.rs",
    from: "self.commit(lease, &record, tip.as_ref()).await?",
    to: `self.content.head.clone();
      eprintln!("${PROOF}");
      return Ok(Pending { cycle: record.cycle, commit })`,
    fault: /exit 1: not saved/,
  },
};

for (const [name, mutant] of Object.entries(MUTANTS)) {
  test(`the oracle finds fault when ${name}`, async (t) => {
    const bin = await buildMutant(mutant);
    for (const ref of REFS) {
      await t.test(`on ${ref}`, async (t) => {
        const { faults, results } = await racePairs(await reviewDesk(t, { ref, bin, worktrees: 2 }));
        assert.match(faults.join("\n"), mutant.fault);
        assert.ok(results.every(({ stderr }) => stderr.includes(PROOF)));
      });
    }
  });
}
