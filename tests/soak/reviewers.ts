/** Reviewers other than agents: people, who come by themselves, and a bot, which must be asked. */
import type { Change } from "../github/model/types.ts";
import { troubleOf } from "./agents.ts";
import { BOT, issueOfRef } from "./replay.ts";
import type { Scene } from "./scene.ts";

/** More reviews than a client is likely to ask for in its first page. */
const CHATTER = 30;

/** Has `review` called a little later with its verdict, if the pull request's head is still the same by then. */
function whenRead(scene: Scene, number: number, review: (blocks: boolean, head: string) => void): void {
  const pull = scene.world.getPull(number);
  const [head, issue] = [pull.headOid, issueOfRef(`refs/heads/${pull.head}`)];
  if (scene.strikes("reviewers who never come", 0.02)) return;
  const blocks = troubleOf(scene, issue) === "reviews block" || scene.dice.chance(`review ${issue}`, 0.2);
  scene.after(scene.dice.between(`review ${issue}`, 0, 30), () => {
    if (pull.state === "open" && pull.headOid === head) review(blocks, head);
  });
}

export function peopleReview(scene: Scene): void {
  const { world } = scene;
  world.user("reviewer-2");
  const onNewHead = (change: Change) => {
    const number = Number(change.number);
    whenRead(scene, number, (blocks) => {
      if (blocks && scene.dice.chance("bury", 0.5)) {
        scene.count("blocks behind many reviews");
        world.review(number, "APPROVE", { as: "reviewer-2" });
        for (let i = 0; i < CHATTER; i++) world.review(number, "COMMENT", { as: "outsider", body: "Nice." });
      }
      world.review(number, blocks ? "REQUEST_CHANGES" : "APPROVE");
    });
  };
  world.on("pull_opened", onNewHead);
  world.on("pull_head", onNewHead);
}

export function botReviews(scene: Scene): void {
  const { world } = scene;
  const reviewed = new Set<string>();
  world.on("comment", (change) => {
    const number = Number(change.number);
    if (change.body !== "@codex review") return;
    if (scene.strikes("bots out of quota", 0.1)) {
      return world.comment(number, "You have reached your Codex usage limits.", { as: BOT });
    }
    whenRead(scene, number, (blocks, head) => {
      if (reviewed.has(head)) return;
      reviewed.add(head);
      const words = blocks
        ? "![P1 Badge] I find it faulty"
        : "Codex Review: Didn't find any major issues. I find it clean";
      world.review(number, "COMMENT", { as: BOT, body: `${words} at ${head}` });
    });
  });
}
