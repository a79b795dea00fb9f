// Starting points for the tests of the Actions and their workflows.
import assert from "node:assert/strict";

/** An issue that an agent has just claimed. */
export async function claimed(w) {
  const issue = w.ready();
  const { code, json, stderr } = await w.swarm(["claim", issue, "--agent", "a", "--json"]);
  assert.equal(code, 0, stderr);
  return { issue, branch: json.branch, generation: json.generation };
}

/** An agent's pull request, submitted and not yet checked or reviewed. */
export async function submitted(w) {
  const { issue, branch, generation } = await claimed(w);
  w.commit(branch, { [`issue-${issue}.txt`]: "done\n" });
  const pr = w.pull(branch, { body: `Closes #${issue}` });
  const { code, stderr } = await w.swarm(["submit", issue, "--generation", generation]);
  assert.equal(code, 0, stderr);
  w.settle(pr);
  return { issue, branch, pr };
}

/** A pull request that is no agent's. */
export function peoplesPull(w, { files = { "fix.txt": "fixed\n" }, as = "maintainer", repo, title } = {}) {
  const branch = `fix-${w.repo.issues.length}`;
  w.commit(branch, files, { as, repo });
  return w.pull(branch, { as, repo, title });
}
