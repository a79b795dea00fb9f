/** Runs a JavaScript Action as GitHub's runner would. */
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import { parseJson, type Env, type Result, type Running } from "./process.ts";
import type { World } from "./world.ts";

export type ActionOptions = {
  inputs?: Record<string, string | number | boolean>;
  event?: object;
  eventName?: string;
  as?: string;
  env?: Env;
  /** Is given the process, for a test that kills it. */
  onStart?: (running: Running) => void;
};
/** `result` is the output of that name, parsed. */
export type ActionResult = Result & { outputs: Record<string, string>; summary: string; result: unknown };

type Metadata = { inputs?: Record<string, { default?: unknown }>; runs: { main: string } };

/** Reads `name=value` and `name<<DELIMITER` entries. */
function parseOutputs(text: string): Record<string, string> {
  const entries = text.matchAll(/^([^=\n]+?)<<(.+)\n([^]*?)\n?^\2$|^([^=\n]+)=(.*)$/gm);
  return Object.fromEntries([...entries].map((entry) => [entry[1] ?? entry[4], entry[3] ?? entry[5]]));
}

export async function runAction(world: World, folder: string, options: ActionOptions): Promise<ActionResult> {
  const { as = "actions", eventName = "workflow_dispatch", event = {} } = options;
  const { repo } = world;
  const metadata: Metadata = parse(readFileSync(join(folder, "action.yml"), "utf8"));
  const dir = world.tempDir();
  const [eventPath, outputPath, summaryPath] = ["event.json", "output", "summary.md"].map((name) => join(dir, name));
  const repository = { full_name: repo.fullName, default_branch: repo.settings.default_branch };
  writeFileSync(eventPath, JSON.stringify({ repository, ...event }));
  writeFileSync(outputPath, "");
  writeFileSync(summaryPath, "");

  const contexts: Env = { "github.token": world.token(as), "github.repository": repo.fullName };
  const evaluate = (text: string) =>
    text.replace(/\$\{\{\s*(.*?)\s*\}\}/g, (_, name: string) => {
      const value = contexts[name];
      if (value === undefined) throw new Error(`The harness cannot evaluate \${{ ${name} }} in ${folder}/action.yml`);
      return value;
    });
  const defaults = Object.entries(metadata.inputs ?? {}).map(([name, input]) => [
    name,
    evaluate(String(input.default ?? "")),
  ]);
  const inputs = Object.entries({ ...Object.fromEntries(defaults), ...options.inputs });

  const env = {
    // A runner gives a step its token only through an input.
    GH_TOKEN: undefined,
    GH_REPO: undefined,
    CI: "true",
    GITHUB_ACTIONS: "true",
    GITHUB_REPOSITORY: repo.fullName,
    GITHUB_REPOSITORY_OWNER: repo.owner,
    GITHUB_REF: `refs/heads/${repository.default_branch}`,
    GITHUB_SHA: repo.tip(),
    GITHUB_RUN_ID: "1",
    GITHUB_WORKSPACE: dir,
    GITHUB_EVENT_NAME: eventName,
    GITHUB_EVENT_PATH: eventPath,
    GITHUB_OUTPUT: outputPath,
    GITHUB_STEP_SUMMARY: summaryPath,
    RUNNER_TEMP: dir,
    ...Object.fromEntries(
      inputs.map(([name, value]) => [`INPUT_${name.replace(/ /g, "_").toUpperCase()}`, String(value)]),
    ),
    ...options.env,
  };
  const node = process.env.SWARM_NODE ?? process.execPath;
  const running = world.start(node, [resolve(folder, metadata.runs.main)], { cwd: dir, env });
  options.onStart?.(running);
  const ended = await running.done;
  const outputs = parseOutputs(readFileSync(outputPath, "utf8"));
  return { ...ended, outputs, summary: readFileSync(summaryPath, "utf8"), result: parseJson(outputs.result) };
}
