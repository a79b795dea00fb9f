/**
 * The baseline Action, written the usual way. It sends the requests that ours did, as many at once, and reports the same
 * result. It decides nothing, so a real one would be slower.
 */
import { readFileSync } from "node:fs";
import * as core from "@actions/core";
import * as github from "@actions/github";

export type Call = { method: string; path: string; body: string; accept?: string };
export type Script = { waves: Call[][]; outputs: Record<string, string>; summary: string };

async function run(): Promise<void> {
  const octokit = github.getOctokit(core.getInput("token"));
  const { waves, outputs, summary }: Script = JSON.parse(readFileSync(core.getInput("script"), "utf8"));
  const send = ({ method, path, body, accept }: Call) =>
    octokit.request({ method, url: path, headers: { accept }, ...(body && { data: JSON.parse(body) }) });
  const answers = [];
  for (const wave of waves) answers.push(...(await Promise.all(wave.map(send))));
  core.info(`${answers.length} answers for ${github.context.repo.repo}`);
  for (const [name, value] of Object.entries(outputs)) core.setOutput(name, value);
  await core.summary.addRaw(summary).write();
}

run().catch((error) => core.setFailed(error));
