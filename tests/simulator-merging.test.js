// How the simulator opens, guards and merges pull requests.

import assert from "node:assert/strict";
import { test } from "node:test";
import { world } from "./support/world.ts";

const QUIET = { switches: { unknownMergeability: false }, settings: { allow_auto_merge: true } };
const stateOf = async (w, pr) => (await w.rest(`GET /pulls/${pr}`)).json.mergeable_state;

function openPull(w, name = "work", options = {}) {
  w.commit(name, { [`${name}.txt`]: "1\n" });
  return w.pull(name, options);
}

/** Runs a mutation on a pull request, and returns its error's message if it has one. */
async function mutate(w, name, pr, more = "") {
  const input = `{ pullRequestId: "${w.getPull(pr).nodeId}" ${more} }`;
  const { errors } = await w.graphql(`mutation { ${name}(input: ${input}) { clientMutationId } }`, {}, { as: "agent" });
  return errors?.[0].message;
}

for (const [method, commits, parents] of [
  ["merge", 3, 2],
  ["squash", 1, 1],
  ["rebase", 2, 1],
]) {
  test(`a ${method} keeps both sides' work, closes the issue and deletes the branch`, async (t) => {
    const w = await world(t, { files: { "a.txt": "1\n2\n3\n4\n5\n" }, settings: { delete_branch_on_merge: true } });
    const issue = w.issue();
    w.commit("work", { "a.txt": "one\n2\n3\n4\n5\n" });
    const pr = openPull(w, "work", { body: `Closes #${issue}` });
    const base = w.commit("main", { "a.txt": "1\n2\n3\n4\nfive\n" });
    const merged = w.merge(pr, { method });
    assert.deepEqual([w.file("main", "a.txt"), w.file("main", "work.txt")], ["one\n2\n3\n4\nfive\n", "1\n"]);
    assert.equal(w.repo.graph.range(base, merged).length, commits);
    assert.equal(w.repo.store.commit(merged).parents.length, parents);
    assert.deepEqual([w.get(issue).stateReason, w.sha("work")], ["completed", undefined]);
    assert.equal((await w.rest(`GET /pulls/${pr}`)).json.changed_files, 2);
  });
}

test("a pull request needs commits, is not opened twice, and closes with its branch", async (t) => {
  const w = await world(t);
  const refusal = async (route, body) => (await w.rest(route, body)).json.errors[0].message;
  const open = { title: "Work", head: "work", base: "main" };
  w.setRef("work", "main");
  assert.equal(await refusal("POST /pulls", open), "No commits between main and work");
  const pr = openPull(w);
  assert.equal(await refusal("POST /pulls", open), "A pull request already exists for acme:work.");
  w.setRef("work", null);
  assert.equal(w.get(pr).state, "closed");
  w.commit("work", { "other.txt": "1\n" });
  assert.match(await refusal(`PATCH /pulls/${pr}`, { state: "open" }), /force-pushed or recreated/);
});

test("a fork's pull request follows the fork's branch alone", async (t) => {
  const w = await world(t);
  const repo = w.fork();
  const fromFork = { repo, as: "outsider" };
  w.commit("work", { "a.txt": "1\n" }, fromFork);
  const pr = w.pull("work", fromFork);
  const tip = w.commit("work", { "a.txt": "2\n" }, fromFork);
  w.commit("work", { "a.txt": "upstream\n" });
  const { head } = (await w.rest(`GET /pulls/${pr}`)).json;
  assert.deepEqual([head.sha, head.repo.full_name, w.sha(`refs/pull/${pr}/head`)], [tip, "outsider/widgets", tip]);
});

test("rules block a merge until checks, code owners and the base are all satisfied", async (t) => {
  const w = await world(t, { ...QUIET, files: { ".github/CODEOWNERS": "* @reviewer\n*.txt @maintainer\n" } });
  w.rules({ checks: ["ci"], strict: true, codeOwners: true, methods: ["squash"] });
  const pr = openPull(w);
  w.commit("main", { "b.txt": "2\n" });
  assert.equal(await stateOf(w, pr), "behind");
  assert.equal(await mutate(w, "updatePullRequestBranch", pr), undefined);
  assert.throws(() => w.merge(pr), /"ci" is expected/);
  w.check(pr, "ci", "cancelled");
  assert.throws(() => w.merge(pr), /"ci" is failing/);
  w.check(pr, "ci");
  w.review(pr, "APPROVE");
  assert.equal(await stateOf(w, pr), "blocked");
  w.review(pr, "APPROVE", { as: "maintainer" });
  w.check(pr, "optional", "failure");
  assert.equal(await stateOf(w, pr), "unstable");
  assert.throws(() => w.merge(pr, { method: "merge" }), /not allowed/);
  assert.equal(w.merge(pr), w.sha("main"));
});

test("an admin who may bypass the rules still reads blocked, and can merge", async (t) => {
  const w = await world(t, QUIET);
  w.protect({ required_pull_request_reviews: { required_approving_review_count: 1 } });
  const pr = openPull(w);
  assert.equal(await stateOf(w, pr), "blocked");
  assert.throws(() => w.merge(pr, { as: "agent" }), /approving review/);
  assert.equal(w.merge(pr), w.sha("main"));
});

test("rules bind pushes to the branches that they name", async (t) => {
  const w = await world(t);
  w.rules({ signatures: true, include: ["refs/heads/signed/*"], adminBypass: true });
  const clone = await w.clone();
  await clone.commit();
  assert.match((await clone.push("signed/a")).stderr, /repository rule violations/);
  assert.equal((await clone.push("signed/deeper/a")).code, 0);
  await clone.git("push", w.sim.gitUrl("maintainer"), "HEAD:refs/heads/signed/a");
});

test("auto-merge is refused on a clean pull request, survives a writer's push, and then fires", async (t) => {
  const w = await world(t, QUIET);
  const pr = openPull(w);
  assert.match(await mutate(w, "enablePullRequestAutoMerge", pr), /is in clean status/);
  w.rules({ checks: ["ci"] });
  assert.equal(await mutate(w, "enablePullRequestAutoMerge", pr, "mergeMethod: SQUASH"), undefined);
  const later = w.commit("work", { "late.txt": "1\n" });
  assert.equal(w.get(pr).state, "open");
  await w.rest(`POST /statuses/${later}`, { context: "ci", state: "success" });
  assert.equal(w.history.find(({ type }) => type === "merged").sha, later);
});

test("the merge queue tests each entry on its own commit, and drops one that fails", async (t) => {
  const w = await world(t, QUIET);
  w.rules({ checks: ["ci"], queue: true });
  const [bad, good] = [openPull(w, "bad"), openPull(w, "good")];
  assert.match(await mutate(w, "enqueuePullRequest", good), /"ci" is expected/);
  w.on("merge_group", ({ sha, number }) => w.check(sha, "ci", number === good ? "success" : "failure"));
  for (const pr of [bad, good]) {
    w.check(pr, "ci");
    assert.match(await mutate(w, "mergePullRequest", pr), /through the merge queue/);
    assert.equal(await mutate(w, "enqueuePullRequest", pr), undefined);
  }
  assert.deepEqual([w.file("main", "bad.txt"), w.file("main", "good.txt")], [undefined, "1\n"]);
  assert.deepEqual(w.refs("refs/heads/gh-readonly-queue/"), {});
});
