// The simulator against GitHub's own descriptions, and against clients that this project did not write.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Octokit } from "@octokit/core";
import { findTool, skipUnless } from "../scripts/tools.js";
import { ROUTES } from "./github/rest/router.ts";
import { violations } from "./support/openapi.ts";
import { ROOT, world } from "./support/world.ts";

const base64 = (text) => Buffer.from(text).toString("base64");

async function tourRepository(w, call) {
  await call("GET /user");
  await call("GET /users/agent");
  await call("GET /rate_limit");
  await call("GET");
  await call("PATCH", { allow_auto_merge: true });
  await call("POST /forks", {}, { as: "outsider" });
  await call("PUT /collaborators/helper", { permission: "maintain" });
  await call("GET /collaborators");
  await call("GET /collaborators/helper");
  await call("GET /collaborators/helper/permission");
  await call("DELETE /collaborators/helper");
  await call("GET /collaborators/helper", null, { expect: 404 });

  const rules = [
    { type: "required_status_checks", parameters: { required_status_checks: [{ context: "ci" }] } },
    ...["pull_request", "merge_queue", "deletion"].map((type) => ({ type })),
  ];
  const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } };
  const { id } = await call("POST /rulesets", { name: "main", enforcement: "active", conditions, rules });
  await call("GET /rulesets");
  await call(`GET /rulesets/${id}`);
  assert.equal((await call("GET /rules/branches/main")).length, 4);
  await call(`PUT /rulesets/${id}`, { enforcement: "disabled" });
  await call(`DELETE /rulesets/${id}`);
  await call("GET /branches/main/protection", null, { expect: 404 });
  const protection = { required_status_checks: { contexts: ["ci"] }, required_pull_request_reviews: {} };
  await call("PUT /branches/main/protection", protection);
  await call("GET /branches/main/protection");
  await call("GET /branches/main");
  await call("DELETE /branches/main/protection");
}

async function tourGit(w, call) {
  const blob = await call("POST /git/blobs", { content: "one\n" });
  await call(`GET /git/blobs/${blob.sha}`);
  const entries = [{ path: "src/a.txt", mode: "100644", type: "blob", sha: blob.sha }];
  const tree = await call("POST /git/trees", { base_tree: w.sha("main"), tree: entries });
  await call(`GET /git/trees/${tree.sha}?recursive=1`);
  const { sha } = await call("POST /git/commits", { message: "Add a", tree: tree.sha, parents: [w.sha("main")] });
  await call(`GET /git/commits/${sha}`);
  await call("POST /git/refs", { ref: "refs/heads/topic/a", sha: w.sha("main") });
  await call("POST /git/refs", { ref: "refs/heads/topic/a", sha }, { expect: 422 });
  await call("PATCH /git/refs/heads/topic/a", { sha });
  await call("PATCH /git/refs/heads/topic/a", { sha: w.sha("main") }, { expect: 422 });
  await call("GET /git/ref/heads/topic/a");
  await call("GET /git/ref/heads/topic", null, { expect: 404 });
  await call("GET /git/matching-refs/heads/");
  const file = { message: "Add b", content: base64("two\n"), branch: "topic/a" };
  const { content } = await call("PUT /contents/src/b.txt", file);
  await call("PUT /contents/src/b.txt", { ...file, sha: blob.sha }, { expect: 409 });
  await call("GET /contents/src/b.txt?ref=topic/a");
  await call("GET /contents/src?ref=topic/a");
  await call("DELETE /contents/src/b.txt", { ...file, sha: content.sha });
  await call("GET /commits?sha=topic/a");
  await call("GET /commits/topic/a");
  assert.equal((await call("GET /compare/main...topic/a")).ahead_by, 3);
  await call("DELETE /git/refs/heads/topic/a");
  await call("DELETE /git/refs/heads/topic/a", null, { expect: 422 });
  w.advance(60);
  await call("GET /activity");
}

async function tourIssues(w, call) {
  await call("POST /labels", { name: "bug", color: "ff0000" });
  await call("POST /labels", { name: "BUG" }, { expect: 422 });
  await call("PATCH /labels/bug", { description: "Broken" });
  await call("GET /labels/bug");
  await call("GET /labels");
  const blocker = await call("POST /issues", { title: "First" });
  const { number } = await call("POST /issues", { title: "Second", body: "Text", labels: ["bug"] });
  const issue = `/issues/${number}`;
  await call(`POST ${issue}/assignees`, { assignees: ["agent"] });
  await call(`POST ${issue}/dependencies/blocked_by`, { issue_id: blocker.id });
  await call(`GET ${issue}/dependencies/blocked_by`);
  await call(`GET /issues/${blocker.number}/dependencies/blocking`);
  await call(`GET ${issue}`);
  await call("GET /issues/999", null, { expect: 404 });
  await call(`DELETE ${issue}/dependencies/blocked_by/${blocker.id}`);
  await call(`DELETE ${issue}/assignees`, { assignees: ["agent"] });
  await call(`POST ${issue}/labels`, { labels: ["size:S"] });
  await call(`PUT ${issue}/labels`, { labels: ["size:M", "bug"] });
  await call(`GET ${issue}/labels`);
  await call(`DELETE ${issue}/labels/size%3AM`);
  await call(`DELETE ${issue}/labels/size%3AM`, null, { expect: 404 });
  await call(`DELETE ${issue}/labels`);
  await call("DELETE /labels/bug");
  const { id } = await call(`POST ${issue}/comments`, { body: "Hello" });
  await call(`PATCH /issues/comments/${id}`, { body: "Hello again" });
  await call(`GET /issues/comments/${id}`);
  await call(`GET ${issue}/comments`);
  await call("GET /issues/comments");
  await call(`DELETE /issues/comments/${id}`);
  await call(`POST ${issue}/reactions`, { content: "+1" });
  await call(`GET ${issue}/reactions`);
  await call(`PATCH ${issue}`, { title: "Third" }, { as: "outsider", expect: 403 });
  await call(`PATCH ${issue}`, { state: "closed", state_reason: "not_planned" });
}

async function tourPulls(w, call) {
  const head = w.commit("work", { "a.txt": "one\n" });
  const { number } = await call("POST /pulls", { title: "Work", head: "work", base: "main" }, { as: "agent" });
  const pull = `/pulls/${number}`;
  await call("POST /pulls", { title: "Work", head: "work", base: "main" }, { expect: 422 });
  await call(`PATCH ${pull}`, { body: "Why" });
  await call(`POST ${pull}/requested_reviewers`, { reviewers: ["reviewer"] });
  for (const part of ["", "/files", "/commits", "/requested_reviewers"]) await call(`GET ${pull}${part}`);
  await call(`DELETE ${pull}/requested_reviewers`, { reviewers: ["reviewer"] });
  await call("GET /pulls");
  await call("GET /issues?state=all");
  await call(`GET /commits/${head}/pulls`);

  const inline = { path: "a.txt", line: 1, body: "Why one?" };
  const review = `${pull}/reviews/${(await call(`POST ${pull}/reviews`, { comments: [inline] })).id}`;
  await call(`POST ${review}/events`, { event: "REQUEST_CHANGES" });
  await call(`PUT ${review}`, { body: "See below" });
  await call(`PUT ${review}/dismissals`, { message: "Settled" });
  await call(`POST ${pull}/reviews`, { event: "APPROVE" }, { as: "agent", expect: 422 });
  const { id } = await call(`POST ${pull}/comments`, { ...inline, commit_id: head });
  await call(`POST ${pull}/comments/${id}/replies`, { body: "Because" });
  for (const path of [review, `${review}/comments`, `${pull}/reviews`, `${pull}/comments`]) await call(`GET ${path}`);

  w.commit("main", { "b.txt": "two\n" });
  await call(`PUT ${pull}/update-branch`, {});
  await call(`PUT ${pull}/merge`, { sha: head }, { expect: 409 });
  await call(`PUT ${pull}/merge`, { merge_method: "squash" });
  await call(`PUT ${pull}/merge`, {}, { expect: 405 });
  await call(`GET ${pull}/merge`);
  await call(`GET ${pull}`);
}

async function tourChecks(w, call) {
  const sha = w.commit("main", { ".github/workflows/ci.yml": "name: CI\n" });
  await call(`POST /statuses/${sha}`, { state: "success", context: "lint" });
  await call("GET /commits/main/statuses");
  await call("GET /commits/main/status");
  const annotations = [{ path: "a.txt", start_line: 1, end_line: 1, annotation_level: "failure", message: "No" }];
  const { id } = await call("POST /check-runs", { name: "unit", head_sha: sha }, { as: "actions" });
  const result = { conclusion: "failure", output: { title: "Red", summary: "One failed", annotations } };
  await call(`PATCH /check-runs/${id}`, result, { as: "actions" });
  await call(`GET /check-runs/${id}`);
  await call(`GET /check-runs/${id}/annotations`);
  const job = w.check(sha, "build", "failure", { log: "error\n" });
  await call("GET /commits/main/check-runs");
  await call("PUT /actions/workflows/ci.yml/disable");
  await call("PUT /actions/workflows/ci.yml/enable");
  const run = `runs/${job.suite.run.id}`;
  const reads = [
    "workflows",
    "workflows/ci.yml",
    "workflows/ci.yml/runs",
    "runs",
    run,
    `${run}/jobs`,
    `jobs/${job.id}`,
  ];
  for (const path of reads) await call(`GET /actions/${path}`);
  await call(`GET /actions/jobs/${job.id}/logs`, null, { expect: 302 });
}

test("every REST route, status and served field is in GitHub's OpenAPI description", async (t) => {
  const w = await world(t);
  const problems = [];
  async function call(request, body, { expect, ...options } = {}) {
    const { status, json, text } = await w.rest(request, body, options);
    assert.ok(expect ? status === expect : status < 300, `${request} answered ${status}: ${text}`);
    const { route = request.replace("/agent", "/{username}") } = w.sim.requests.at(-1);
    problems.push(...violations(route, status, json));
    return json;
  }
  for (const tour of [tourRepository, tourGit, tourIssues, tourPulls, tourChecks]) await tour(w, call);
  assert.deepEqual([...new Set(problems)], []);
  const visited = new Set(w.sim.requests.map(({ route }) => route));
  assert.deepEqual(
    ROUTES.map(({ documented }) => documented).filter((route) => !visited.has(route)),
    [],
  );
});

test("the OpenAPI check notices an invented field, type, status or route", () => {
  const route = "GET /repos/{owner}/{repo}/labels/{name}";
  assert.deepEqual(violations(route, 200, { name: "bug" }), []);
  assert.equal(violations(route, 200, { title: "bug" }).length, 1);
  assert.equal(violations(route, 200, { name: 1 }).length, 1);
  assert.equal(violations(route, 201, {}).length, 1);
  assert.equal(violations(`${route}/colour`, 200, {}).length, 1);
});

test("GraphQL serves a whole pull request within GitHub's schema", async (t) => {
  const w = await world(t);
  w.rules({ checks: ["ci"], approvals: 1, methods: ["squash"], queue: true, signatures: true });
  const issue = w.issue({ labels: ["bug"] });
  w.commit("work", { "src/a.txt": "one\n" });
  const pr = w.pull("work", { body: `Fixes #${issue}` });
  const comments = [{ path: "src/a.txt", line: 1, body: "No" }];
  w.dismiss(w.review(pr, "REQUEST_CHANGES", { as: "lint[bot]", comments }));
  w.check(pr, "ci", "failure");
  w.status(pr, "extra", "pending");
  const { data, errors } = await w.graphql(`{
    viewer { login } rateLimit { cost remaining resetAt }
    repository(owner: "acme", name: "widgets") {
      viewerPermission collaborators(first: 9) { edges { permission node { login } } }
      mergeQueue { entries(first: 1) { totalCount } }
      object(expression: "work:src") { ... on Tree { entries { path mode size object { ... on Blob { text } } } } }
      defaultBranchRef {
        compare(headRef: "work") { aheadBy behindBy status }
        rules(first: 9) { nodes { type parameters {
          ... on RequiredStatusChecksParameters { strictRequiredStatusChecksPolicy requiredStatusChecks { context integrationId } }
          ... on PullRequestParameters { requiredApprovingReviewCount requireCodeOwnerReview allowedMergeMethods }
          ... on MergeQueueParameters { mergeMethod } } } }
      }
      pullRequests(headRefName: "work", first: 1) { nodes {
        reviewDecision additions files(first: 9) { nodes { path changeType } }
        closingIssuesReferences(first: 9) { nodes { number labels(first: 9) { nodes { name } } } }
        reviews(first: 9) { nodes { state author { __typename login } comments(first: 9) { nodes { line originalCommit { oid } } } } }
        reviewThreads(first: 9) { nodes { isResolved isOutdated } }
        timelineItems(first: 9, itemTypes: [REVIEW_DISMISSED_EVENT]) { nodes { ... on ReviewDismissedEvent { previousReviewState } } }
        statusCheckRollup { state contexts(first: 9) { nodes {
          ... on CheckRun { databaseId isRequired(pullRequestNumber: ${pr}) checkSuite { app { slug } workflowRun { workflow { name } } } }
          ... on StatusContext { isRequired(pullRequestNumber: ${pr}) creator { login } } } } }
      } }
    }
  }`);
  assert.equal(errors, undefined);
  const { object, defaultBranchRef, pullRequests } = data.repository;
  const [pull] = pullRequests.nodes;
  assert.deepEqual(object.entries, [{ path: "src/a.txt", mode: 0o100644, size: 4, object: { text: "one\n" } }]);
  assert.deepEqual(defaultBranchRef.compare, { aheadBy: 1, behindBy: 0, status: "AHEAD" });
  assert.deepEqual(pull.reviews.nodes[0].author, { __typename: "Bot", login: "lint" });
  assert.deepEqual(pull.timelineItems.nodes, [{ previousReviewState: "CHANGES_REQUESTED" }]);
  assert.deepEqual(
    pull.statusCheckRollup.contexts.nodes.map(({ isRequired }) => isRequired),
    [true, false],
  );
  assert.equal(pull.closingIssuesReferences.nodes[0].number, issue);
});

test("what is not simulated fails loudly, and what GitHub lacks is an ordinary error", async (t) => {
  const w = await world(t);
  t.mock.method(console, "error", () => {});
  assert.match((await w.graphql("{ viewer { shoeSize } }")).errors[0].message, /shoeSize/);
  assert.deepEqual(w.sim.hub.gaps, []);
  assert.match((await w.graphql("{ viewer { bio } }")).message, /does not serve the GraphQL field User.bio/);
  await w.rest("GET /releases");
  assert.equal(w.sim.hub.gaps.splice(0).length, 2);
});

test("git clones, pushes and fetches, and agrees with the API's objects", async (t) => {
  const w = await world(t);
  const seeded = w.commit("main", { "a/b.txt": "b\n", "a.txt": "a\n", "a-b/é.txt": "c\n" });
  const clone = await w.clone();
  assert.equal(await clone.head(), seeded);
  // Large enough that git probes first and then sends the pack in chunks.
  const pushed = await clone.commit({ "big.bin": randomBytes(1_500_000), "a.txt": "changed\n" });
  assert.equal((await clone.push("topic")).code, 0);
  assert.equal((await w.rest("GET /commits/topic")).json.sha, pushed);
  const pr = w.pull("topic");
  w.merge(pr, { method: "merge" });
  await clone.git("-c", "protocol.version=0", "fetch", "origin", "main", `refs/pull/${pr}/head:refs/heads/pr`);
  assert.equal(await clone.git("rev-parse", "origin/main^2", "pr"), `${pushed}\n${pushed}`);
  await clone.git("fsck", "--strict");
  await clone.git("push", "origin", ":topic");
  assert.equal(w.sha("topic"), undefined);
  assert.match(
    (await clone.tryGit("push", w.sim.gitUrl("outsider"), "HEAD:refs/heads/x")).stderr,
    /denied to outsider/,
  );
});

test("Octokit works, with errors, paging and Enterprise Server paths", async (t) => {
  const w = await world(t);
  for (const baseUrl of [w.url, `${w.url}/api/v3`]) {
    const octokit = new Octokit({ baseUrl, auth: w.token("agent") });
    const repo = { owner: "acme", repo: "widgets" };
    const { data: issue } = await octokit.request("POST /repos/{owner}/{repo}/issues", { ...repo, title: "Ünï" });
    const { node } = await octokit.graphql("query($id: ID!) { node(id: $id) { ... on Issue { title } } }", {
      id: issue.node_id,
    });
    assert.equal(node.title, "Ünï");
    const main = await octokit.request("GET /repos/{owner}/{repo}/git/ref/{ref}", { ...repo, ref: "heads/main" });
    const duplicate = { ...repo, ref: "refs/heads/main", sha: main.data.object.sha };
    await assert.rejects(octokit.request("POST /repos/{owner}/{repo}/git/refs", duplicate), /Reference already exists/);
  }
});

const gh = findTool("gh");
test("gh api works, and pages through REST and GraphQL", { skip: skipUnless(gh, "gh is not installed") }, async (t) => {
  const w = await world(t);
  const numbers = Array.from({ length: 5 }, () => w.issue());
  // gh speaks plain HTTP only to github.localhost, so the simulator stands in as its proxy.
  const env = {
    GH_HOST: "github.localhost",
    HTTP_PROXY: w.url,
    HTTPS_PROXY: w.url,
    GH_NO_UPDATE_NOTIFIER: "1",
    GH_NO_EXTENSION_UPDATE_NOTIFIER: "1",
    GH_TELEMETRY: "false",
  };
  const api = async (...args) => {
    const { code, stdout, stderr } = await w.run(gh, ["api", ...args], { env });
    assert.equal(code, 0, stderr);
    return stdout.trim().split("\n").map(Number);
  };
  const list = "repos/acme/widgets/issues?per_page=2&direction=asc";
  assert.deepEqual(await api("--paginate", list, "--jq", ".[].number"), numbers);
  const query = `query=query($endCursor: String) { repository(owner: "acme", name: "widgets") {
    issues(first: 2, after: $endCursor) { nodes { number } pageInfo { hasNextPage endCursor } } } }`;
  assert.deepEqual(
    await api("graphql", "--paginate", "-f", query, "--jq", ".data.repository.issues.nodes[].number"),
    numbers,
  );
  await api("repos/acme/widgets/issues/1/comments", "-f", "body=From gh");
  assert.deepEqual(w.comments(1), ["From gh"]);
});

test("the stand-alone simulator prints one line and obeys its control endpoints", async (t) => {
  const w = await world(t);
  const running = w.start(process.execPath, ["--import", "tsx", "tests/github/main.ts"], { cwd: ROOT });
  await running.printed(/\}\n/);
  const { api_url, git_url, repo, tokens } = JSON.parse(running.output.stdout);
  assert.deepEqual(Object.keys(tokens), ["maintainer", "agent", "reviewer", "outsider", "actions"]);
  assert.match((await w.run("git", ["ls-remote", git_url])).stdout, /refs\/heads\/main/);
  const send = (route, body) =>
    w.rest(route.replace(" ", ` ${api_url}`), body, { headers: { authorization: `token ${tokens.agent}` } });
  await send("POST /_sim/clock", { advance_s: 86_400 });
  await send("POST /_sim/latency", { ms: 1 });
  await send("POST /_sim/faults", { match: { path: repo }, fault: { status: 502 } });
  const { status, headers } = await send(`GET /repos/${repo}`);
  assert.equal(status, 502);
  assert.ok(Date.parse(headers.date) > Date.now() + 80_000_000);
  assert.deepEqual(
    (await send("GET /_sim/requests")).json.map(({ login }) => login),
    ["agent"],
  );
  await send("DELETE /_sim/requests");
  assert.deepEqual((await send("GET /_sim/requests")).json, []);
  running.kill("SIGTERM");
  assert.equal((await running.done).code, 0);
});

test("the harness hands an Action its inputs and event, and reads back what it writes", async (t) => {
  const w = await world(t);
  const folder = w.tempDir();
  const metadata =
    "inputs:\n  token:\n    default: ${{ github.token }}\n  dry-run:\n    default: false\nruns:\n  main: main.cjs\n";
  const main = `const { appendFileSync } = require("node:fs"), { env } = process;
    const seen = [env.INPUT_TOKEN, env["INPUT_DRY-RUN"], require(env.GITHUB_EVENT_PATH).number, env.GH_TOKEN ?? null];
    appendFileSync(env.GITHUB_OUTPUT, "a=b<<c\\nempty<<E\\n\\nE\\nresult<<E\\n" + JSON.stringify(seen, null, 1) + "\\nE\\n");
    appendFileSync(env.GITHUB_STEP_SUMMARY, "# Done");`;
  writeFileSync(join(folder, "action.yml"), metadata);
  writeFileSync(join(folder, "main.cjs"), main);
  const { result, outputs, summary } = await w.action(folder, { event: { number: 7 } });
  assert.deepEqual(result, [w.token("actions"), "false", 7, null]);
  assert.deepEqual([outputs.a, outputs.empty, summary], ["b<<c", "", "# Done"]);
});
