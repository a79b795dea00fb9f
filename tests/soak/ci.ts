/** The repository's own checks: on pull requests, in the merge queue, and on the default branch. */
import { dequeue, queueEntry } from "../github/model/merging.ts";
import type { Change } from "../github/model/types.ts";
import { troubleOf } from "./agents.ts";
import { issueOfRef } from "./replay.ts";
import type { Scene } from "./scene.ts";

/** GitHub's default for how long a merge queue waits for its checks. */
const QUEUE_TIMEOUT_MINUTES = 60;

export function runChecks(scene: Scene): void {
  const { world, dice } = scene;

  function test(sha: string, name: string, fails: boolean, event?: string): void {
    const run = world.check(sha, "test", "in_progress", { event });
    scene.after(dice.between(name, 5, 20), () => world.finishCheck(run, fails ? "failure" : "success"));
  }

  function onNewHead({ number: pull, sha, after }: Change): void {
    const number = issueOfRef(`refs/heads/${world.getPull(Number(pull)).head}`);
    if (scene.strikes("CI that never starts", 0.01)) return;
    const fails = troubleOf(scene, number) === "CI fails" || dice.chance(`CI ${number}`, 0.1);
    test(String(sha ?? after), `CI ${number}`, fails);
  }

  function onQueued({ number, sha }: Change): void {
    test(String(sha), "queue", scene.strikes("failures in the merge queue", 0.15), "merge_group");
    scene.after(QUEUE_TIMEOUT_MINUTES, () => {
      const entry = queueEntry(world.getPull(Number(number)));
      if (entry && entry.group?.oid === sha) dequeue(entry, entry.token, "checks_timed_out");
    });
  }

  function onMerged({ commit }: Change): void {
    const breaks = scene.strikes("merges that turn the default branch red", 0.03);
    const run = world.check(String(commit), "test", breaks ? "failure" : "success", { event: "push" });
    if (breaks) scene.after(dice.between("mend", 30, 120), () => world.finishCheck(run, "success"));
  }

  world.on("pull_opened", onNewHead);
  world.on("pull_head", onNewHead);
  world.on("merge_group", onQueued);
  world.on("merged", onMerged);
}
