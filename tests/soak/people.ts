/** Everybody but Swarm: maintainers who file and meddle, reviewers, an outsider, and CI. */
import type { Change } from "../github/model/types.ts";
import { approvalMarker } from "../support/stage.ts";
import { troubleOf } from "./agents.ts";
import { issueOfRef, markerData } from "./replay.ts";
import type { Scene } from "./scene.ts";

/** More reviews than a client is likely to ask for in its first page. */
const CHATTER = 30;

export class People {
  private readonly filed: number[] = [];
  private revisions = 0;

  constructor(
    private readonly scene: Scene,
    /** False where only other agents review. */
    private readonly reviews: boolean,
    private readonly resume: (number: number) => void,
  ) {
    const { world } = scene;
    world.user("reviewer-2");
    world.on("pull_opened", (change) => this.onNewHead(change, String(change.sha)));
    world.on("pull_head", (change) => this.onNewHead(change, String(change.after)));
    world.on("merged", ({ commit }) => world.check(String(commit), "test", "success", { event: "push" }));
    world.on("comment", (change) => this.onHandoff(change));
    world.on("labeled", ({ label, number }) => {
      if (label === "status:in-progress" && scene.stormy && scene.dice.chance(`meddle ${number}`, 0.25)) {
        scene.after(scene.dice.between(`meddle ${number}`, 0, 70), () => this.meddle(Number(number)));
      }
    });
  }

  /** Each text is different, so that the checker can tell which one an agent was shown. */
  private newBody(): string {
    return `Do it as in revision-${++this.revisions}.`;
  }

  /** Files an issue. Most are approved; the rest only look it. */
  file(): number {
    const { scene } = this;
    const { world, dice } = scene;
    const number = world.issue({ body: this.newBody(), as: "outsider" });
    const kind = dice.among("filing", { "forged approvals": 0.04, "edits after approval": 0.04, dependencies: 0.06 });
    if (kind) scene.count(kind);
    if (kind === "dependencies") {
      const blocker = this.filed.findLast((it) => world.get(it).state === "open");
      if (blocker) world.block(number, blocker);
    }
    if (kind === "forged approvals") {
      const { title, body } = world.get(number);
      world.comment(number, approvalMarker(title, body), { as: "outsider" });
      world.label(number, "status:ready");
    } else {
      world.approve(number);
    }
    if (kind === "edits after approval") world.edit(number, { body: this.newBody(), as: "outsider" });
    this.filed.push(number);
    return number;
  }

  pause(): void {
    const { world } = this.scene;
    this.scene.count("pauses");
    const notice = world.issue({ title: "Hold on", labels: ["swarm:paused"] });
    this.scene.after(60, () => world.close(notice));
  }

  private meddle(number: number): void {
    const { scene } = this;
    const { world, dice } = scene;
    const pull = world.repo.issues.find(
      (it) => it.state === "open" && "head" in it && it.head === `agent/issue-${number}`,
    );
    const hold = (label: string) => {
      world.label(number, label);
      if (dice.chance("lift", 0.7)) scene.after(dice.between("lift", 20, 200), () => world.unlabel(number, label));
    };
    const whims: Record<string, () => void> = {
      "issues edited": () => world.edit(number, { body: this.newBody(), as: "outsider" }),
      "issues closed": () => world.close(number, { reason: "not_planned" }),
      "issues held by a label": () => hold(dice.pick("hold", ["needs:design", "blocked-by:legal"])),
      "labels removed": () => world.unlabel(number, "status:in-progress", "agent:needs-review", "agent:round-1"),
      "labels added wrongly": () => world.label(number, "agent:needs-merge", "agent:needs-amend"),
      ...(pull && { "pull requests closed": () => world.close(pull.number) }),
    };
    if (!scene.stormy || world.get(number).state === "closed") return;
    const whim = dice.pick(`whim ${number}`, Object.keys(whims));
    scene.count(whim);
    whims[whim]();
  }

  private onNewHead(change: Change, sha: string): void {
    const { scene } = this;
    const { world, dice } = scene;
    const pull = world.getPull(Number(change.number));
    const number = issueOfRef(`refs/heads/${pull.head}`);
    const [name, trouble] = [`head ${number}`, troubleOf(scene, number)];
    if (scene.strikes("CI that never starts", 0.01)) return;
    const run = world.check(sha, "test", "in_progress");
    const conclusion = trouble === "CI fails" || dice.chance(name, 0.1) ? "failure" : "success";
    scene.after(dice.between(name, 5, 20), () => world.finishCheck(run, conclusion));
    if (!this.reviews || scene.strikes("reviewers who never come", 0.02)) return;

    const blocks = trouble === "reviews block" || dice.chance(name, 0.2);
    const isBuried = blocks && dice.chance(name, 0.5);
    scene.after(dice.between(name, 0, 30), () => {
      if (pull.state !== "open" || pull.headOid !== sha) return;
      if (isBuried) {
        scene.count("blocks behind many reviews");
        world.review(pull.number, "APPROVE", { as: "reviewer-2" });
        for (let i = 0; i < CHATTER; i++) world.review(pull.number, "COMMENT", { as: "outsider", body: "Nice." });
      }
      world.review(pull.number, blocks ? "REQUEST_CHANGES" : "APPROVE");
    });
  }

  /** A maintainer hands some issues back. */
  private onHandoff({ number, body }: Change): void {
    const { scene } = this;
    if (!markerData("handoff", body) || !scene.stormy || !scene.dice.chance(`resume ${number}`, 0.3)) return;
    scene.after(60, () => {
      if (!scene.stormy || scene.world.get(Number(number)).state === "closed") return;
      scene.count("resumes");
      scene.world.approve(Number(number));
      this.resume(Number(number));
    });
  }
}
