// Three launchers, an unruly backlog, and nobody stepping in. It is judged from the simulator and the agents' journal.
import assert from "node:assert/strict";
import { test } from "node:test";
import { script } from "./support/agents.ts";
import { launchPad } from "./support/launch.js";

/** Every third issue takes the next of these: its script, and whether it should merge. The others go smoothly. */
const TROUBLES = [
  [{ build: "crash,ok" }, true],
  [{ build: "conflict" }, true],
  [{ build: "red" }, true],
  [{ build: "nothing,dirty" }, true],
  [{ review: "changes,approve" }, true],
  [{ build: "conflict" }, true],
  [{ build: "hang,ok" }, true],
  [{ build: "nothing" }, false],
  [{ build: "red", repair: "red" }, false],
  [{ review: "changes" }, false],
];

test("3 launchers with 4 slots each take 60 issues to merged or handed off", async (t) => {
  const { w, agents, run } = await launchPad(t, {
    names: ["a", "b"],
    ci: { delayMs: 200 },
    files: { "shared.txt": "\n" },
  });
  const backlog = Array.from({ length: 60 }, (_, index) => {
    const [steps, merges] = index % 3 === 0 ? TROUBLES[(index / 3) % TROUBLES.length] : [{}, true];
    const labels = steps.build === "hang,ok" || steps.build === "conflict" ? ["priority:P1"] : [];
    return { issue: w.ready({ body: script(steps), labels }), merges };
  });
  const dependencies = backlog
    .slice(20)
    .flatMap(({ issue }, index) =>
      index % 4 === 1 && backlog[index + 4].merges ? [[issue, backlog[index + 4].issue]] : [],
    );
  for (const [issue, blocker] of dependencies) w.block(issue, blocker);

  // A scripted reviewer takes the smooth ones. Each peer review is a dozen writes, which the client paces by the minute.
  w.on("pull_opened", ({ number, head }) => {
    if (w.get(Number(head.replace("agent/issue-", ""))).body === script({})) w.review(number, "APPROVE");
  });

  const clones = await Promise.all([w.clone(), w.clone(), w.clone()]);
  const summaries = await Promise.all(
    clones.map(({ dir }) => run(["--slots", 4, "--time-limit", "30s", "--poll", "2s"], { cwd: dir })),
  );

  const said = summaries.flatMap((summary) => summary.said.split("\n"));
  const story = (issue) => said.filter((line) => new RegExp(`^#${issue}\\b`).test(line)).join("\n");
  for (const { issue, merges } of backlog) {
    const ending = [w.get(issue).state, w.labels(issue).includes("agent:human")];
    assert.deepEqual(ending, merges ? ["closed", false] : ["open", true], story(issue));
    const count = (purpose) => agents.events("start", issue).filter((it) => it.purpose === purpose).length;
    assert.ok(count("build") <= 3 && count("amend") <= 1 && count("repair") <= 3, story(issue));
  }
  assert.deepEqual(agents.events("overlap"), []);
  for (const { issue, detail } of agents.events("commit")) assert.ok(w.reachable(detail), `#${issue} lost ${detail}`);
  const when = (found) => w.history.findIndex(found);
  for (const [issue, blocker] of dependencies) {
    const closed = when(({ type, number }) => type === "closed" && number === blocker);
    assert.ok(closed < when(({ ref }) => ref === `refs/heads/agent/issue-${issue}`), `#${issue} did not wait`);
  }
  assert.doesNotMatch(w.file("main", "shared.txt"), /<<<|>>>/);
  assert.ok(!w.repo.issues.some(({ number }) => w.file("main", `broken-${number}.txt`) !== undefined));
  assert.ok(summaries.every(({ runs }) => runs.length > 0));
  t.diagnostic(`${summaries.map(({ runs }) => runs.length)} runs, ${w.sim.requests.length} requests`);
});
