/** Every command and Action, each as a step that makes one run ready. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Clone } from "../tests/support/clone.ts";
import { newcomer } from "../tests/support/newcomer.ts";
import { claimIn } from "../tests/support/worker.js";
import { Backlog, times } from "./backlog.ts";
import { succeeded, type MeteredWorld, type Run } from "./meter.ts";

/** The usual size. */
const USUAL = { working: 5, submitted: 5, ready: 20, merged: 10, files: 50 };

export type Scene = {
  w: MeteredWorld;
  backlog: Backlog;
  clone: Clone;
  push: { pr: number; since: string };
  scale: number;
};
export type Work = (scene: Scene) => Run | Promise<Run>;

export async function scene(w: MeteredWorld, scale: number): Promise<Scene> {
  const backlog = new Backlog(w);
  backlog.merged(USUAL.merged * scale);
  const push = backlog.commentedPush(USUAL.files * scale);
  const setUp = await newcomer(w, {});
  succeeded(await setUp.swarm("init"));
  const paths = (await setUp.clone.git("ls-files", "--others")).split("\n");
  const read = (path: string) => [path, readFileSync(join(setUp.clone.dir, path), "utf8")];
  w.commit("main", Object.fromEntries(paths.map(read)), { as: "maintainer" });
  await backlog.claims({ working: USUAL.working * scale, submitted: USUAL.submitted * scale });
  await backlog.must(["reap"], "actions");
  times(USUAL.ready * scale, () => backlog.ready());
  return { w, backlog, clone: await w.clone(), push, scale };
}

const swarm =
  ({ w }: Scene, args: (string | number)[], as = "agent") =>
  () =>
    w.swarm(args, { as });
const inClone =
  ({ clone }: Scene, args: (string | number)[], as = "agent") =>
  () =>
    clone.swarm(args, { as });

async function committed({ backlog, clone }: Scene): Promise<number> {
  const issue = backlog.ready();
  await claimIn(clone, issue);
  await clone.commit({ [`src/task${issue}.py`]: "retry()\n" });
  return issue;
}

/** These write nothing, so a recording of one run answers the next. */
export const ACTIONS = {
  "reaper Action":
    ({ w }) =>
    () =>
      w.action("reaper"),
  "dispatch Action":
    ({ w }) =>
    () =>
      w.action("dispatch", { as: "agent" }),
  "scope-guard Action": ({ w, push }) => {
    const event = { ...w.pullEvent(push.pr), before: push.since, after: w.sha(push.pr) };
    return async () => {
      const ended = await w.action("scope-guard", { eventName: "pull_request", event });
      assert.equal(ended.outputs.material, "false");
      return ended;
    };
  },
  "triage Action": async ({ w, backlog }) => {
    const event = w.pullEvent((await backlog.submitted()).pr);
    return () => w.action("triage", { eventName: "pull_request", event });
  },
} satisfies Record<string, Work>;

/** Those that read the whole backlog come first, because the others add to it. */
export const WORK = {
  status: (s) => swarm(s, ["status"]),
  reap: (s) => swarm(s, ["reap"]),
  "run --dry-run": (s) => swarm(s, ["run", "--dry-run"]),
  "triage (all)": (s) => swarm(s, ["triage"]),
  pause: async (s) => {
    await s.w.swarm(["resume"], { as: "maintainer" });
    return swarm(s, ["pause"], "maintainer");
  },
  resume: async (s) => {
    await s.backlog.must(["pause"], "maintainer");
    return swarm(s, ["resume"], "maintainer");
  },
  ...ACTIONS,
  "triage --pr": async (s) => swarm(s, ["triage", "--pr", (await s.backlog.submitted()).pr]),
  "scope --pr --since": (s) => swarm(s, ["scope", "--pr", s.push.pr, "--since", s.push.since]),
  "scope (local git)": (s) => {
    const head = s.w.sha(s.push.pr) ?? "";
    return inClone(s, ["scope", "--base", "origin/main", "--head", head, "--since", s.push.since]);
  },
  audit: (s) => swarm(s, ["audit", "--limit", USUAL.merged * s.scale]),
  approve: (s) => swarm(s, ["approve", "--yes", ...times(s.scale, () => s.w.issue())], "maintainer"),
  "claim N": (s) => swarm(s, ["claim", s.backlog.ready(), "--agent", "a"]),
  "claim N (with a ledger)": async (s) => {
    const issue = await s.backlog.claimed();
    await s.backlog.must(["release", issue, "--generation", 1]);
    return swarm(s, ["claim", issue, "--agent", "a"]);
  },
  "claim N (an amend)": async (s) =>
    swarm(s, ["claim", (await s.backlog.submitted("REQUEST_CHANGES")).issue, "--agent", "a"]),
  "claim (the next)": (s) => swarm(s, ["claim", "--agent", "a"]),
  check: async (s) => inClone(s, ["check", await committed(s)]),
  push: async (s) => inClone(s, ["push", await committed(s)]),
  submit: async (s) => {
    const issue = await committed(s);
    succeeded(await s.clone.swarm(["push", issue]));
    return inClone(s, ["submit", issue]);
  },
  verdict: async (s) => {
    const [{ issue }, file] = [await s.backlog.submitted(), join(s.w.tempDir(), "review.md")];
    writeFileSync(file, "It does what was asked.\n");
    return inClone(s, ["verdict", issue, "--approve", "--reviewer", "b", "--body-file", file]);
  },
  merge: async (s) => swarm(s, ["merge", (await s.backlog.submitted("APPROVE")).issue]),
  release: async (s) => swarm(s, ["release", await s.backlog.pushed(), "--generation", 1]),
  reserve: (s) => swarm(s, ["reserve", "adr"]),
  log: async (s) => swarm(s, ["log", (await s.backlog.submitted("APPROVE")).issue]),
  "resume N": async (s) => {
    const { issue } = await s.backlog.submitted();
    s.w.label(issue, "agent:human");
    return swarm(s, ["resume", issue], "maintainer");
  },
  doctor: (s) => inClone(s, ["doctor"], "maintainer"),
  "init (again)": (s) => inClone(s, ["init"], "maintainer"),
} satisfies Record<string, Work>;
