/** Maintainers who file issues, meddle with them and hand them back, and an outsider. */
import type { Change } from "../github/model/types.ts";
import { approvalMarker } from "../support/stage.ts";
import { markerData } from "./replay.ts";
import type { Scene } from "./scene.ts";

export class People {
  private readonly filed: number[] = [];
  private revisions = 0;

  constructor(
    private readonly scene: Scene,
    private readonly resume: (number: number) => void,
  ) {
    const { world } = scene;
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
