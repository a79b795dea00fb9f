// @ts-nocheck: test code needs no types, and this is checked only because bench/ imports it.
/** A worker that is driven by hand, for tests of the commands that it uses. */
import assert from "node:assert/strict";

export const STALE_S = 91 * 60;
export const branch = (issue) => `agent/issue-${issue}`;

/** Asserts the exit code, showing what the command said if it is another. */
export function exits(result, code, pattern) {
  assert.equal(result.code, code, result.stdout + result.stderr);
  if (pattern) assert.match(result.stdout + result.stderr, pattern);
  return result;
}

export const claim = (w, issue, agent = "a", options) => w.swarm(["claim", issue, "--agent", agent, "--json"], options);

/** Claims from a clone, and checks the branch out there. */
export async function claimIn(clone, issue, agent = "a") {
  const { json } = exits(await clone.swarm(["claim", issue, "--agent", agent, "--json"]), 0);
  await clone.checkout(json.branch);
  return json;
}

/** The record at the tip of an issue's ledger. */
export function record(w, issue) {
  return JSON.parse(w.message(`refs/swarm/issues/${issue}`).split("\n\n")[1]);
}

/** Copies one claim's refs, stamp and labels to a new issue, which is far quicker than claiming hundreds. */
export function seedClaim(w, like, { submitted = false } = {}) {
  const issue = w.ready({ title: w.get(like).title, body: w.get(like).body });
  w.setRef(branch(issue), "main");
  const pr = submitted ? (w.commit(branch(issue), { [`${issue}.txt`]: "work" }), w.pull(branch(issue))) : null;
  const copy = { ...record(w, like), issue, pr, state: submitted ? "submitted" : "working" };
  const commit = w.emptyCommit(`seeded\n\n${JSON.stringify(copy)}\n`);
  w.setRef(`refs/swarm/issues/${issue}`, commit);
  w.setRef(`refs/swarm/live/${issue}/1`, commit);
  w.comment(issue, w.comments(like).at(-1), { as: "agent" });
  w.unlabel(issue, "status:ready");
  w.label(issue, ...w.labels(like));
  return issue;
}
