// GitHub's unfriendly habits, its limits, and the hooks that tests use to provoke them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { world } from "./support/world.ts";

const ZERO = "0".repeat(40);
const inRepo = (fields) => `{ repository(owner: "acme", name: "widgets") { ${fields} } }`;
const read = async (w, fields) => (await w.graphql(inRepo(fields))).data.repository;
const nextPage = ({ headers }) => /<([^>]+)>; rel="next"/.exec(headers.link ?? "")?.[1];

function updateRefs(w, refUpdates, as = "agent") {
  const query = "mutation Move($input: UpdateRefsInput!) { updateRefs(input: $input) { clientMutationId } }";
  return w.graphql(query, { input: { repositoryId: w.repo.nodeId, refUpdates } }, { as });
}

test("updateRefs is all or nothing, and a mismatch looks like a server fault", async (t) => {
  const w = await world(t);
  const [main, other] = [w.sha("main"), w.emptyCommit("other")];
  const create = (name) => ({ name, beforeOid: ZERO, afterOid: main });
  assert.equal((await updateRefs(w, [create("refs/x/1")])).errors, undefined);
  const { errors } = await updateRefs(w, [create("refs/heads/a"), create("refs/x/1")]);
  assert.match(errors[0].message, /^Something went wrong while executing your query/);
  assert.equal(errors[0].type, undefined);
  assert.equal(w.sha("a"), undefined);

  const sideways = { name: "refs/x/1", beforeOid: main, afterOid: other };
  assert.equal((await updateRefs(w, [sideways])).errors[0].type, "UNPROCESSABLE");
  assert.equal((await updateRefs(w, [create("refs/x/1/deeper")])).errors[0].type, "UNPROCESSABLE");
  assert.equal((await updateRefs(w, [sideways], "outsider")).errors[0].type, "FORBIDDEN");
  assert.equal((await w.rest("PATCH /git/refs/x/1", { sha: other })).status, 200, "REST checks only branches");

  w.switches.ignoreExpectedOld = true;
  assert.equal((await updateRefs(w, [create("refs/x/1")])).errors, undefined);
});

test("a ref that moves after git's advertisement sinks the whole atomic push", async (t) => {
  const w = await world(t);
  const main = w.sha("main");
  w.setRef("refs/x/fence", main);
  const clone = await w.clone();
  await clone.commit({ "a.txt": "a\n" });
  const pause = w.pause({ operation: "advertise-push" }, { when: "after" });
  const refs = ["HEAD:refs/heads/work", "HEAD:refs/x/fence"];
  const push = clone.tryGit("push", "--atomic", `--force-with-lease=refs/x/fence:${main}`, "origin", ...refs);
  await pause.reached;
  w.commit("refs/x/fence");
  pause.release();
  assert.match((await push).stderr, /cannot lock ref/);
  assert.equal(w.sha("work"), undefined);
});

test("GraphQL is blind to custom refs, and matching-refs is an unpaged prefix match", async (t) => {
  const w = await world(t);
  const sha = w.emptyCommit("record");
  for (let n = 1; n <= 150; n++) w.setRef(`refs/x/${n}`, sha);
  const fields = `ref(qualifiedName: "refs/x/1") { name } refs(refPrefix: "refs/x/", first: 1) { totalCount }
    named: object(expression: "refs/x/1") { oid } byId: object(oid: "${sha}") { oid }`;
  assert.deepEqual(await read(w, fields), { ref: null, refs: { totalCount: 0 }, named: null, byId: { oid: sha } });
  assert.equal((await w.rest("GET /git/matching-refs/x/?per_page=10&page=2")).json.length, 150);
  assert.deepEqual(
    (await w.rest("GET /git/matching-refs/x/15")).json.map(({ ref }) => ref),
    ["refs/x/15", "refs/x/150"],
  );
  Object.assign(w.switches, { blindToCustomRefs: false, unpagedMatchingRefs: false });
  assert.equal((await read(w, fields)).refs.totalCount, 150);
  assert.equal((await w.rest("GET /git/matching-refs/x/")).json.length, 30);
});

test("the activity feed lags, pages by cursor, and knows only branches", async (t) => {
  const w = await world(t, { switches: { activityLagS: 600 } });
  const tips = Array.from({ length: 101 }, () => w.commit("work", {}, { date: "1999-01-01" }));
  w.commit("refs/x/1");
  assert.deepEqual((await w.rest("GET /activity")).json, []);
  w.advance(600);
  const first = await w.rest("GET /activity?ref=work&per_page=100&page=2");
  assert.equal(first.json[0].after, tips.at(-1));
  assert.ok(first.json[0].id > 2 ** 32 && !first.json[0].timestamp.startsWith("1999"));
  const second = await w.rest(`GET ${nextPage(first)}`);
  assert.deepEqual(
    second.json.map((entry) => entry.activity_type),
    ["branch_creation"],
  );
  assert.equal(nextPage(second), undefined);
  assert.deepEqual((await w.rest("GET /activity?ref=refs/x/1")).json, []);
});

test("a comment's commit_id moves with the head, and a reply is an empty review", async (t) => {
  const w = await world(t);
  const first = w.commit("work", { "a.txt": "keep\ndrop\n" });
  const pr = w.pull("work");
  const review = w.review(pr, "COMMENT", { comments: [1, 2].map((line) => ({ path: "a.txt", line, body: "Hm" })) });
  const second = w.commit("work", { "a.txt": "new\nkeep\n" });
  const [kept, outdated] = (await w.rest(`GET /pulls/${pr}/comments`)).json;
  assert.deepEqual([kept.commit_id, kept.original_commit_id, kept.line], [second, first, 2]);
  assert.deepEqual([outdated.commit_id, outdated.line], [first, undefined]);
  w.reply(review, "Done");
  w.review(pr, "PENDING");
  const reviews = (await w.rest(`GET /pulls/${pr}/reviews`)).json.map(({ state, body, commit_id }) => [
    state,
    body,
    commit_id,
  ]);
  assert.deepEqual(reviews, [
    ["COMMENTED", "", first],
    ["COMMENTED", "", second],
  ]);
});

test("mergeability is unknown on the first ask after either side moves", async (t) => {
  const w = await world(t);
  w.commit("work", { "a.txt": "ours\n" });
  const pr = w.pull("work");
  const ask = async () =>
    Object.values((await read(w, `pullRequest(number: ${pr}) { mergeable mergeStateStatus }`)).pullRequest);
  assert.deepEqual(
    [await ask(), await ask()],
    [
      ["UNKNOWN", "UNKNOWN"],
      ["MERGEABLE", "CLEAN"],
    ],
  );
  w.commit("main", { "a.txt": "theirs\n" });
  assert.equal((await w.rest(`GET /pulls/${pr}`)).json.mergeable, null);
  assert.deepEqual(await ask(), ["CONFLICTING", "DIRTY"]);
});

test("file lists stop at 300 and 3,000, and large or binary files have no patch", async (t) => {
  const w = await world(t, { files: { "moved.txt": "same\n".repeat(50) } });
  const many = Object.fromEntries(Array.from({ length: 3001 }, (_, n) => [`z/${n}.txt`, "x\n"]));
  const odd = {
    "a.bin": Buffer.from([0, 1]),
    "b.txt": "x\n".repeat(2100),
    "c.txt": "same\n".repeat(50),
    "moved.txt": null,
  };
  w.commit("work", { ...many, ...odd });
  const pr = w.pull("work");
  const { files } = (await w.rest("GET /compare/main...work")).json;
  assert.equal(files.length, 300);
  assert.deepEqual(
    files.slice(0, 4).map(({ status, additions, patch }) => [status, additions, patch]),
    [
      ["added", 0, undefined],
      ["added", 2100, undefined],
      ["renamed", 0, undefined],
      ["added", 1, "@@ -0,0 +1 @@\n+x"],
    ],
  );
  assert.equal((await w.rest(`GET /pulls/${pr}`)).json.changed_files, 3004);
  const last = await w.rest(`GET /pulls/${pr}/files?per_page=100&page=30`);
  assert.deepEqual([last.json.length, nextPage(last)], [100, undefined]);
  const headers = { accept: "application/vnd.github.diff" };
  assert.equal((await w.rest(`GET /pulls/${pr}`, null, { headers })).status, 406);
});

test("the Actions token cannot point a ref at a workflow file that no branch holds", async (t) => {
  const w = await world(t);
  const sha = w.commit("work", { ".github/workflows/new.yml": "on: push\n" });
  const archive = (name) => w.rest("POST /git/refs", { ref: `refs/x/${name}`, sha }, { as: "actions" });
  assert.equal((await archive("while-on-a-branch")).status, 201);
  w.setRef("work", null);
  assert.equal((await archive("afterwards")).json.message, "Resource not accessible by integration");
});

test("connections are bounded and priced as GitHub documents", async (t) => {
  const w = await world(t);
  const refusal = async (fields) => (await w.graphql(inRepo(fields))).errors[0].type;
  assert.equal(await refusal("issues { nodes { id } }"), "MISSING_PAGINATION_BOUNDARIES");
  assert.equal(await refusal("issues(first: 101) { nodes { id } }"), "EXCESSIVE_PAGINATION");
  const deep =
    "issues(first: 100) { nodes { comments(first: 100) { nodes { reactions(first: 100) { totalCount } } } } }";
  assert.equal(await refusal(deep), "MAX_NODE_LIMIT_EXCEEDED");
  const threads = "reviewThreads(first: 100) { nodes { comments(first: 1) { totalCount } } }";
  const { points } = await w.count(() => read(w, `pullRequests(first: 50) { nodes { ${threads} } }`));
  assert.equal(points, 51);
});

test("mutations run in order, and a failed one does not stop the next", async (t) => {
  const w = await world(t);
  const n = w.issue();
  const comment = (id, body) => `addComment(input: { subjectId: "${id}", body: "${body}" }) { clientMutationId }`;
  const id = w.get(n).nodeId;
  const { errors } = await w.graphql(
    `mutation { a: ${comment(id, "1")} b: ${comment("I_none", "2")} c: ${comment(id, "3")} }`,
  );
  assert.deepEqual(
    errors.map(({ type, path }) => [type, path]),
    [["NOT_FOUND", ["b"]]],
  );
  assert.deepEqual(w.comments(n), ["1", "3"]);
  assert.equal(w.sim.requests.at(-1).content, 2);
});

test("a 304 is free, the primary limit bites until its reset, and secondary limits are counted", async (t) => {
  const w = await world(t);
  const n = w.issue();
  w.user("thrifty", { hourlyLimit: 2 });
  const get = (headers) => w.rest(`GET /issues/${n}`, null, { as: "thrifty", headers });
  const cached = await get({ "if-none-match": (await get()).headers.etag });
  assert.deepEqual([cached.status, cached.headers["x-ratelimit-remaining"]], [304, "1"]);
  assert.deepEqual([(await get()).status, (await get()).status], [200, 403]);
  w.advance(3600);
  assert.equal((await get()).status, 200);

  const post = () => w.rest(`POST /issues/${n}/comments`, { body: "Hi" });
  await Promise.all(Array.from({ length: 81 }, post));
  assert.deepEqual(
    w.sim.limits.breaches.map(({ limit }) => limit),
    ["content a minute"],
  );
  w.switches.secondaryLimits = true;
  const refused = await post();
  assert.equal(refused.status, 403);
  w.advance(Number(refused.headers["retry-after"]) + 60);
  assert.equal((await post()).status, 201);
});

test("tokens have roles, permissions and an expiry", async (t) => {
  const w = await world(t, { settings: { private: true }, plan: "free" });
  const n = w.issue();
  w.user("narrow[bot]", { permissions: { issues: "read" }, expiresInS: 3600 });
  const status = async (route, as, body) => (await w.rest(route, body, { as })).status;
  assert.equal(await status(`GET /issues/${n}`, "outsider"), 404);
  assert.equal(await status(`GET /issues/${n}`, "narrow[bot]"), 200);
  assert.equal(await status("GET /commits", "narrow[bot]"), 403);
  assert.equal(await status(`POST /issues/${n}/labels`, "narrow[bot]", ["a"]), 403);
  assert.match((await w.rest("GET /rules/branches/main")).json.message, /^Upgrade to GitHub Pro/);
  w.advance(3600);
  assert.equal(await status(`GET /issues/${n}`, "narrow[bot]"), 401);
});

test("a renamed repository redirects, and job logs live on another origin", async (t) => {
  const w = await world(t);
  const job = w.check("main", "build", "failure", { log: "boom" });
  await w.rest("PATCH", { name: "gadgets" });
  const moved = await w.rest("GET /repos/acme/widgets/issues");
  assert.deepEqual([moved.status, moved.headers.location], [301, `${w.url}/repositories/${w.repo.id}/issues`]);
  assert.equal((await w.rest("POST /repos/acme/widgets/issues", { title: "A" })).status, 307);
  const { location } = (await w.rest(`GET /actions/jobs/${job.id}/logs`)).headers;
  assert.equal((await w.rest(`GET ${location}`)).status, 403);
  assert.equal((await w.rest(`GET ${location}`, null, { as: null })).text, "boom");
});

test("an empty repository refuses git data until it has a first file", async (t) => {
  const w = await world(t, { empty: true, defaultBranch: "trunk" });
  assert.deepEqual(await read(w, "isEmpty defaultBranchRef { name }"), { isEmpty: true, defaultBranchRef: null });
  assert.equal((await w.rest("GET /git/matching-refs/heads/")).status, 409);
  const clone = await w.clone();
  await clone.commit({ "a.txt": "a\n" });
  await clone.push();
  assert.deepEqual(await read(w, "isEmpty defaultBranchRef { name }"), {
    isEmpty: false,
    defaultBranchRef: { name: "trunk" },
  });
});

test("faults fail, land and then fail, read stale refs, and cut answers short", async (t) => {
  const w = await world(t);
  const n = w.issue();
  const post = (body) => w.rest(`POST /issues/${n}/comments`, { body });
  w.fault({ method: "POST", path: "/comments" }, { status: 502 }, { skip: 1 });
  assert.deepEqual([(await post("1")).status, (await post("2")).status], [201, 502]);
  w.fault({ write: true }, { reset: true, land: true });
  await assert.rejects(post("3"));
  assert.deepEqual(w.comments(n), ["1", "3"]);

  const [before, after] = [w.sha("main"), w.commit("main")];
  const tip = async () => (await w.rest("GET /git/ref/heads/main")).json.object.sha;
  w.fault({ path: "/git/ref/" }, { stale: true });
  assert.deepEqual([await tip(), await tip()], [before, after]);

  w.fault({ kind: "graphql" }, { partial: "repository.issue" });
  const { data, errors } = await w.graphql(inRepo(`name issue(number: ${n}) { id }`));
  assert.deepEqual([data.repository, errors[0].type], [{ name: "widgets", issue: null }, "RESOURCE_LIMITS_EXCEEDED"]);

  w.fault({}, { rateLimit: "secondary", status: 429, retryAfterS: 7 });
  assert.equal((await post("4")).headers["retry-after"], "7");
  w.fault({}, { rateLimit: "primary" });
  assert.equal((await w.graphql(inRepo("name"))).errors[0].type, "RATE_LIMIT");
});

test("requests that overlap are one round trip", async (t) => {
  const w = await world(t);
  const { requests, roundTrips } = await w.count(async () => {
    const held = w.pause({ path: "/labels" });
    const slow = w.rest("GET /labels");
    await held.reached;
    await w.rest("GET /issues");
    held.release();
    await slow;
    await w.rest("GET /pulls");
  });
  assert.deepEqual({ requests, roundTrips }, { requests: 3, roundTrips: 2 });
});
