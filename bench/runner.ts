/** Starts the Actions that the shipped workflows would start for an event. `if:` is judged by GitHub's own evaluator. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { data, Evaluator, Lexer, Parser } from "@actions/expressions";
import { truthy } from "@actions/expressions/result";
import { parse } from "yaml";
import { ROOT, type World } from "../tests/support/world.ts";
import { succeeded } from "./meter.ts";
import { workflowRun, type Webhook } from "./webhooks.ts";

type Trigger = { types?: string[]; workflows?: string[] } | null;
type Workflow = { name: string; on: Record<string, Trigger>; jobs: Record<string, { if?: string }> };
type Pull = { head: { ref: string; sha: string } };

/** The workflows that use `GITHUB_TOKEN`, by their Action. */
const WORKFLOWS = Object.entries({ triage: "agent-triage", reaper: "agent-reaper", "scope-guard": "scope-guard" }).map(
  ([action, file]) => {
    const text = readFileSync(join(ROOT, `crates/cli/templates/workflows/${file}.yml`), "utf8");
    return { action, ...(parse(text) as Workflow) };
  },
);

function isTriggered({ on }: Workflow, { name, payload }: Webhook): boolean {
  const { types, workflows } = on[name] ?? {};
  const finished = (payload.workflow_run as { name: string } | undefined)?.name ?? "";
  return name in on && (types?.includes(payload.action ?? "") ?? true) && (workflows?.includes(finished) ?? true);
}

function holds(condition: string, github: object): boolean {
  const expression = new Parser(new Lexer(condition).lex().tokens, ["github"], []).parse();
  return truthy(new Evaluator(expression, JSON.parse(JSON.stringify({ github }), data.reviver)).evaluate());
}

/** The Actions that `hook` starts. */
export function startedBy(w: World, hook: Webhook): string[] {
  const repository = { full_name: w.repo.fullName, default_branch: w.repo.settings.default_branch };
  const github = {
    event_name: hook.name,
    event: { repository, ...hook.payload },
    actor: hook.actor,
    sha: w.sha(repository.default_branch),
    repository: w.repo.fullName,
  };
  const started = WORKFLOWS.filter(
    (it) => isTriggered(it, hook) && Object.values(it.jobs).some((job) => holds(job.if ?? "true", github)),
  );
  return started.map(({ action }) => action);
}

/** Runs every job of every event, one at a time. GitHub would drop some as duplicates, so this overstates the cost. */
export async function drain(w: World, hooks: Webhook[], ran: (action: string, hook: Webhook) => void): Promise<void> {
  for (let hook; (hook = hooks.shift());) {
    for (const action of startedBy(w, hook)) {
      succeeded(await w.action(action, { eventName: hook.name, event: hook.payload }));
      ran(action, hook);
      const head = (hook.payload.pull_request as Pull | undefined)?.head;
      if (action === "scope-guard" && head) hooks.push(workflowRun(w, action, head.ref, head.sha));
    }
  }
}
