/** Scripted agents. Each is a shell that asks this process for orders, so that its work takes simulated time. */
import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { createInterface } from "node:readline";
import type { Scene } from "./scene.ts";

const SCRIPT = `IFS= read -r -d '' brief
[[ $brief =~ revision-[0-9]+ ]]
exec 3<>"/dev/tcp/127.0.0.1/$0"
echo "$1 $SWARM_ISSUE $SWARM_GENERATION $SWARM_PURPOSE $BASH_REMATCH" >&3
while read -r order <&3; do eval "$order"; done
exit 1`;

type Run = { launcher: string; number: number; generation: number; purpose: string; order(command: string): void };

/** Some issues are beyond the agents, so that every cap is reached. */
export function troubleOf({ dice }: Scene, number: number) {
  const troubles = ["agents fail", "CI fails", "reviews block", "conflicts"] as const;
  return troubles[Math.floor(dice.fixed(`trouble ${number}`) / 0.06)] as (typeof troubles)[number] | undefined;
}

/** A shell command that makes a material change, in a commit that names its generation. */
export function commitCommand(scene: Scene, number: number, generation: number, flags = ""): string {
  const files = [`issue-${number}.txt`, ...(troubleOf(scene, number) === "conflicts" ? ["shared.txt"] : [])];
  const line = `${number}.${generation}.${scene.world.sim.hub.nextId()}`;
  const writes = files.map((file) => `echo ${line} >${file}`).join("; ");
  return `${writes}; git add ${files.join(" ")}; git commit -q ${flags} -m "Work of generation ${generation}"`;
}

export class Agents {
  /** The issues whose agent is at work, and so waits for the clock. */
  readonly atWork = new Set<number>();
  mostAtOnce = 0;
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer((socket) => this.meet(socket));

  constructor(private readonly scene: Scene) {}

  async listen(): Promise<void> {
    await once(this.server.listen({ host: "127.0.0.1", port: 0 }), "listening");
  }

  command(launcher: string): string[] {
    return ["bash", "-c", SCRIPT, String((this.server.address() as AddressInfo).port), launcher];
  }

  /** An agent exits when its connection ends. */
  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private meet(socket: Socket): void {
    this.sockets.add(socket);
    socket.on("close", () => this.sockets.delete(socket));
    const lines = createInterface(socket).on("error", () => socket.destroy());
    lines.once("line", async (line) => {
      const [launcher, issue, run, purpose, revision] = line.split(" ");
      const [number, generation] = [Number(issue), Number(run)];
      this.scene.note("agent_started", launcher, { number, generation, revision });
      this.atWork.add(number);
      this.mostAtOnce = Math.max(this.mostAtOnce, this.sockets.size);
      const order = (command: string) => socket.writable && socket.write(`${command}\n`);
      order(await this.work({ launcher, number, generation, purpose, order }));
      this.atWork.delete(number);
    });
  }

  /** Gives the run's last order. */
  private async work({ launcher, number, generation, purpose, order }: Run): Promise<string> {
    const { scene } = this;
    const { dice } = scene;
    const [name, trouble] = [`run ${number}`, troubleOf(scene, number)];
    const commit = (flags?: string) => commitCommand(scene, number, generation, flags);
    const fate = dice.among(name, { fails: 0.04, hangs: 0.04, "is out of quota": 0.02, rewrites: 0.1 });
    if (fate && scene.stormy && fate !== "rewrites") scene.count(`an agent ${fate}`);
    await scene.wait(dice.between(name, 5, purpose === "review" ? 15 : 40));

    if (trouble === "agents fail" || (scene.stormy && fate === "fails")) {
      scene.note("agent_failed", launcher, { number, generation });
      return "exit 1";
    }
    if (scene.stormy && fate === "is out of quota") return "exit 75";
    if (purpose === "review") {
      const faulty = trouble === "reviews block" || dice.chance(name, 0.2);
      const [finding, verdict] = faulty
        ? ["- [major] I find it faulty", "request-changes"]
        : ["I find it clean", "approve"];
      return `echo "${finding} at $(git rev-parse HEAD)"; echo "VERDICT: ${verdict}"; exit 0`;
    }
    if (scene.stormy && (fate === "hangs" || fate === "rewrites")) {
      order(commit());
      await scene.wait(fate === "hangs" ? dice.between(name, 120, 300) : 20);
    }
    return `${commit(scene.stormy && fate === "rewrites" ? "--amend" : "")}; exit 0`;
  }
}
