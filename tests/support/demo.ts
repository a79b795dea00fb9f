/** A short story, told by the real binary and the real Actions against the simulator. Any surprise fails it. */
import assert from "node:assert/strict";
import type { ActionOptions } from "./action.ts";
import { Agents, script, scriptedCi } from "./agents.ts";
import type { Clone } from "./clone.ts";
import type { Result } from "./process.ts";
import { world } from "./world.ts";

const w = await world(null);
const styled = (code: number, text: string) =>
  process.stdout.isTTY && !process.env.NO_COLOR ? `\x1b[${code}m${text}\x1b[0m` : text;
const chapter = (title: string) => console.log(`\n${styled(1, title)}\n`);
const say = (words: string) => console.log(`  ${words}`);

/** Shows what a program printed, without this run's temporary folder and port. */
function show(output: string): void {
  const plain = output.replaceAll(new RegExp(`${w.dir}/dir-\\w+/`, "g"), "").replaceAll(w.url, "");
  for (const line of plain.split("\n").filter(Boolean)) console.log(`      ${styled(2, line)}`);
}

function report(who: string, command: string, { code, stdout, stderr }: Result, expected = 0): void {
  say(`${who}$ swarm ${command}${code ? `   (exit ${code})` : ""}`);
  show(stdout + stderr);
  assert.equal(code, expected);
}

async function swarm(who: string, clone: Clone, command: string, expected = 0): Promise<void> {
  report(who, command, await clone.swarm(command), expected);
}

async function action(name: string, options: ActionOptions = {}): Promise<void> {
  const { code, stdout } = await w.action(name, options);
  say(`uses: org/swarm/${name}@v1`);
  show(stdout);
  assert.equal(code, 0);
}

type Racer = { name: string; clone: Clone };

async function race(issue: number): Promise<Racer[]> {
  chapter("1. Three agents race for one approved issue");
  const approve = `approve ${issue}`;
  report("maintainer", approve, await w.swarm(approve, { as: "maintainer" }));
  const racers = await Promise.all(["ada", "ben", "cy"].map(async (name) => ({ name, clone: await w.clone() })));
  const claim = async ({ name, clone }: Racer) => {
    const command = `claim ${issue} --agent ${name}`;
    return { name, clone, command, result: await clone.swarm(command) };
  };
  const claims = (await Promise.all(racers.map(claim))).sort((a, b) => Number(a.result.code) - Number(b.result.code));
  claims.forEach(({ name, command, result }, place) => report(name, command, result, place === 0 ? 0 : 4));
  return claims;
}

async function dieAndBeReaped(issue: number, winner: Racer, successor: Racer): Promise<void> {
  chapter(`2. ${winner.name} pushes once and falls silent; 91 minutes later the reaper frees the issue`);
  await winner.clone.checkout(`agent/issue-${issue}`);
  const first = await winner.clone.commit({ "retry.js": "// half of it\n" });
  await swarm(winner.name, winner.clone, `push ${issue}`);
  w.advance(91 * 60);
  await action("reaper");
  assert.ok(w.reachable(first, "refs/swarm/archive/"));

  chapter(`3. ${successor.name} takes over, and the late push of ${winner.name} is refused`);
  await swarm(successor.name, successor.clone, `claim ${issue} --agent ${successor.name}`);
  await winner.clone.commit({ "retry.js": "// the other half, too late\n" });
  await swarm(winner.name, winner.clone, `push ${issue}`, 5);
}

async function measureAndTriage(issue: number, { name, clone }: Racer): Promise<void> {
  chapter("4. The pull request is measured, reviewed, triaged and merged");
  await clone.checkout(`agent/issue-${issue}`);
  await clone.commit({ "retry.js": "retry();\n".repeat(12), "package-lock.json": "{}\n".repeat(4000) });
  await swarm(name, clone, `submit ${issue}`);
  const pr = issue + 1;
  await action("scope-guard", { eventName: "pull_request", event: w.pullEvent(pr, "opened") });
  say("CI passes, and a person approves.");
  w.review(pr, "APPROVE");
  await action("triage", { eventName: "pull_request_review", event: w.pullEvent(pr, "submitted") });
  await swarm(name, clone, `merge ${issue}`);
}

async function launch(): Promise<void> {
  chapter("5. The same with nobody at the keyboard: two scripted agents, five issues");
  const agents = new Agents(w);
  w.config(agents.toml("ada", "ben"));
  const issues = [
    w.ready({ title: "Parse the config (goes smoothly)" }),
    w.ready({ title: "Add a cache (its first agent crashes)", body: script({ build: "crash,ok" }) }),
    w.ready({ title: "Log requests (fails CI)", body: script({ build: "red" }) }),
    w.ready({ title: "Validate input (the reviewer objects)", body: script({ review: "changes,approve" }) }),
    w.ready({ title: "Document the config (waits for the parser)" }),
  ];
  w.block(issues[4], issues[0]);
  say("$ swarm run --slots 3");
  const launcher = w.spawn("run --slots 3 --poll 1s", { cwd: (await w.clone()).dir });
  launcher.child.stderr?.on("data", show);
  const { code, stdout } = await launcher.done;
  show(stdout);
  assert.deepEqual([code, issues.filter((issue) => w.get(issue).state === "open")], [0, []]);
}

try {
  console.log(`Swarm, against a simulated GitHub on ${w.url}. Nothing leaves this machine.`);
  scriptedCi(w);
  const issue = w.issue({ title: "Add retry", labels: ["size:XS"] });
  const [winner, successor] = await race(issue);
  await dieAndBeReaped(issue, winner, successor);
  await measureAndTriage(issue, successor);
  await launch();
  chapter("All six issues are merged. docs/launcher.md says how to run it on your own repository.");
} finally {
  w.stop();
}
