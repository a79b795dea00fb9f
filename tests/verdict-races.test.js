import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, test } from "node:test";
import { DEFAULT_REF, PUSH, QUEUE_WAIT_MS, REFS, concurrentSaves, racePairs, reviewDesk } from "./support/verdicts.js";

const cycles = (results) => results.map(({ json }) => json.cycle);
const pushes = (w) => w.sim.traffic.log.filter(({ operation }) => operation === "push").length;

describe("saves from one checkout", { concurrency: 2 }, () => {
  test("the second gives up after ten seconds, while a local save does not wait", async (t) => {
    const desk = await reviewDesk(t, { worktrees: 2 });
    const [one, other] = [desk.proposal(), desk.proposal()];
    const push = desk.w.pause(PUSH);
    const first = desk.save(one, { cwd: desk.dirs[0] });
    await push.reached;
    // On the same issue, so this also shows that the status lock does not span the push.
    const local = await desk.save({ ...one, reviewer: "carol" }, { flags: ["--no-auto-commit"] });
    assert.deepEqual([local.code, local.json.cycle], [0, 2]);
    const second = await desk.save(other, { cwd: desk.dirs[1] });
    push.release();
    assert.deepEqual([second.code, second.json.outcome, second.json.error.code], [6, "busy", "busy"]);
    assert.ok(second.ms >= QUEUE_WAIT_MS && !second.json.durable && existsSync(second.json.draft));
    assert.deepEqual(desk.judge([await first, second]), []);
    assert.deepEqual([desk.records(other.issue), pushes(desk.w)], [[], 1]);
  });

  for (const ref of REFS) {
    test(`fifty racing pairs end validly on ${ref}`, async (t) => {
      const desk = await reviewDesk(t, { ref, worktrees: 2 });
      const { faults, results } = await racePairs(desk);
      assert.deepEqual([faults, results.length], [[], 100]);
      assert.equal(desk.w.sha(DEFAULT_REF) !== undefined, ref === DEFAULT_REF);
    });
  }

  test("both succeed when the first lease clears in time, with one push each", async (t) => {
    const desk = await reviewDesk(t, { worktrees: 2 });
    const proposal = desk.proposal();
    const push = desk.w.pause(PUSH);
    const first = desk.save(proposal, { cwd: desk.dirs[0] });
    await push.reached;
    // The second save reads the ref, still without the first one's record, just before it joins the queue.
    desk.w.intercept({ operation: "fetch" }, () => setTimeout(push.release, 200), { when: "after" });
    const results = await Promise.all([first, desk.save({ ...proposal, reviewer: "carol" }, { cwd: desk.dirs[1] })]);
    assert.deepEqual(desk.judge(results), []);
    assert.deepEqual([results.map(({ code }) => code), cycles(results), pushes(desk.w)], [[0, 0], [1, 2], 2]);
  });
});

test("sixteen saves at once are ordered by the queue, not by trying again", async () => {
  const { succeeded, faults, pushes } = await concurrentSaves({ latencyMs: 0 });
  assert.deepEqual([faults, pushes], [[], succeeded]);
});

describe("saves from different machines", { concurrency: 2 }, () => {
  test("the one that is beaten takes the next cycle", async (t) => {
    const desk = await reviewDesk(t);
    const [proposal, other] = [desk.proposal(), await desk.w.clone()];
    const push = desk.w.pause(PUSH);
    const beaten = desk.save(proposal);
    await push.reached;
    const winner = await desk.save({ ...proposal, reviewer: "carol" }, { cwd: other.dir });
    push.release();
    const results = [winner, await beaten];
    assert.deepEqual([desk.judge(results), cycles(results)], [[], [1, 2]]);
    assert.match(desk.records(proposal.issue)[1].text, /^cycle: 2$/m);
  });

  test("never share a cycle", async (t) => {
    const desk = await reviewDesk(t);
    const [proposal, machines] = [desk.proposal(), [desk.clone, await desk.w.clone(), await desk.w.clone()]];
    const save = (n) => desk.save({ ...proposal, reviewer: `reviewer-${n}` }, { cwd: machines[n % 3].dir });
    const results = await Promise.all([1, 2, 3, 4, 5, 6].map(save));
    assert.deepEqual([desk.judge(results), cycles(results).sort()], [[], [1, 2, 3, 4, 5, 6]]);
  });

  test("one that is always beaten stops", async (t) => {
    const desk = await reviewDesk(t);
    const { w } = desk;
    const proposal = desk.proposal();
    const rival = w.intercept(PUSH, () => w.commit(DEFAULT_REF), { times: Infinity });
    const { code, json } = await desk.save(proposal);
    assert.deepEqual([code, json.durable, rival.hits, desk.events(proposal.pr)], [1, false, 12, []]);
  });
});

describe("kill -9, and the same command again, leave one record and one event", { concurrency: 3 }, () => {
  /** Kills a save at its first step, the next at its second, and so on until one has no such step. */
  async function killAtEachStep(t, startDoomed) {
    const desk = await reviewDesk(t);
    await desk.save(desk.proposal());
    for (let step = 0; ; step++) {
      desk.w.advance(60);
      const proposal = desk.proposal();
      const { code, signal } = await startDoomed(desk, proposal, step);
      if (code === 0) return step;
      assert.equal(signal, "SIGKILL");
      const again = await desk.save(proposal);
      assert.deepEqual(desk.judge([again]), [], `step ${step}: ${again.stderr}`);
      assert.deepEqual([again.json.cycle, desk.records(proposal.issue).length], [1, 1], `step ${step}`);
    }
  }

  // A request that has arrived is still carried out, and a git process outlives the command that started it.
  test("at each request", async (t) => {
    const steps = await killAtEachStep(t, async (desk, proposal, skip) => {
      const doomed = desk.start(proposal);
      const kill = () => (doomed.kill(), doomed.done);
      const hook = desk.w.intercept(() => true, kill, { skip });
      return doomed.done.finally(() => hook.remove());
    });
    assert.ok(steps >= 8, `only ${steps} requests`);
  });

  test("at each git command", async (t) => {
    const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
    let commands;
    await killAtEachStep(t, async (desk, proposal, step) => {
      const bin = desk.w.tempDir();
      const wrapper = `#!/bin/sh
        echo "$*" >> "${bin}/calls"
        if [ "$(wc -l < "${bin}/calls")" -gt ${step} ]; then kill -9 "$(cat "${bin}/pid")"; exit 1; fi
        exec "${git}" "$@"`;
      writeFileSync(join(bin, "git"), wrapper, { mode: 0o755 });
      writeFileSync(join(bin, "swarm"), `#!/bin/sh\necho $$ > "${bin}/pid"\nexec "${desk.bin}" "$@"`, { mode: 0o755 });
      const result = await desk.save(proposal, {
        bin: join(bin, "swarm"),
        env: { PATH: bin + delimiter + process.env.PATH },
      });
      commands = readFileSync(join(bin, "calls"), "utf8");
      return result;
    });
    assert.match(commands, /write-tree.*commit-tree.*push.*update-ref.*ls-remote/s);
  });
});
