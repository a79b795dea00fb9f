// Counts of requests, points and round trips at scale. Each command's own tests have its everyday ones.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { Backlog } from "../bench/backlog.ts";
import { exits } from "./support/worker.js";
import { world } from "./support/world.ts";

test("a sweep of 1,000 healthy claims takes at most 60 requests and 400 points", async (t) => {
  const w = await world(t);
  await new Backlog(w).claims({ working: 500, submitted: 500 });
  const { requests, points, writes, value } = await w.count(() => w.action("reaper"), { latencyMs: 0 });
  assert.equal(exits(value, 0).result.issues.length, 1000);
  assert.ok(
    requests <= 60 && points <= 400 && writes === 0,
    `${requests} requests, ${points} points, ${writes} writes`,
  );
});

test("finished issues add nothing to a sweep or a claim, and a fetch brings none of their refs", async (t) => {
  const w = await world(t);
  const backlog = new Backlog(w);
  const costs = async () => {
    const issue = backlog.ready();
    const { log } = await w.count(async () => {
      await backlog.must(["claim", issue, "--agent", "a"]);
      await backlog.must(["reap"]);
    });
    await backlog.must(["release", issue, "--generation", 1]);
    return log.map(({ operation, route, points }) => `${operation ?? route}: ${points}`).sort();
  };
  await backlog.finished(0);
  const before = await costs();
  await backlog.finished(300);
  assert.deepEqual(await costs(), before);
  assert.doesNotMatch(await (await w.clone()).git("for-each-ref"), /swarm\//);
});

test("the module that every job compiles is under 1.2 MB", () => {
  const { size } = statSync(new URL("../dist/swarm_bg.wasm", import.meta.url));
  assert.ok(size < 1_200_000, `${size} bytes`);
});
