// The dispatch Action. Its workflow runs under act in workflows/under-act.js.
import assert from "node:assert/strict";
import { test } from "node:test";
import { approvalMarker, world } from "./support/world.ts";
import { claimed, submitted } from "./workflows/scenes.js";

test("the matrix is the head of the launcher's plan: one merge, and the slots that are free", async (t) => {
  const w = await world(t);
  w.config("ci = false");
  const merges = [await submitted(w), await submitted(w)];
  for (const { pr } of merges) w.review(pr, "APPROVE");
  await claimed(w);
  const [old, , urgent] = [w.ready({ title: "${{ secrets.X }}" }), w.ready(), w.ready({ labels: ["priority:P0"] })];

  const { code, outputs, result } = await w.action("dispatch", { inputs: { slots: 3 } });
  assert.deepEqual([code, outputs.count], [0, "3"]);
  assert.deepEqual(JSON.parse(outputs.matrix).include, [
    { issue: merges[0].issue, purpose: "merge" },
    { issue: urgent, purpose: "build" },
    { issue: old, purpose: "build" },
  ]);
  assert.deepEqual(result.jobs, (await w.swarm(["run", "--dry-run", "--json"])).json.jobs);
});

test("a paused swarm gives an empty matrix, and a bad input an error", async (t) => {
  const w = await world(t);
  w.ready();
  w.issue({ labels: ["swarm:paused"] });
  const { outputs } = await w.action("dispatch");
  assert.deepEqual([outputs.count, outputs.matrix], ["0", '{"include":[]}']);
  const bad = await w.action("dispatch", { inputs: { slots: "many" } });
  assert.deepEqual([bad.outputs.outcome, bad.outputs.matrix], ["usage", undefined]);
});

test("an approval that was written by hand is read as Markdown, by the parsers' module", async (t) => {
  const w = await world(t);
  const [, inline] = ["> M", "Looks good. M", "```\nM\n```"].map((form) => {
    const issue = w.issue({ title: "Add retry", body: "", labels: ["status:ready"] });
    w.comment(issue, form.replace("M", approvalMarker("Add retry", "")), { as: "maintainer" });
    return issue;
  });
  assert.deepEqual((await w.action("dispatch")).result.matrix.include, [{ issue: inline, purpose: "build" }]);
});
