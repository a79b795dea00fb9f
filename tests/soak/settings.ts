/** The ways in which a repository is set up. Seeds take them in turn. */
import { GATE } from "./replay.ts";

export type Setting = {
  name: string;
  reviewer: "person" | "peer" | "codex";
  rules?: { checks: string[]; strict?: boolean; queue?: boolean };
  autoMerge?: boolean;
};

const checks = ["test", GATE];

const SETTINGS: Setting[] = [
  { name: "no rules, agents review", reviewer: "peer" },
  { name: "required gate, a bot reviews", reviewer: "codex", rules: { checks } },
  { name: "no rules, people review", reviewer: "person" },
  { name: "required gate, auto-merge, people review", reviewer: "person", rules: { checks }, autoMerge: true },
  { name: "strict rule, agents review", reviewer: "peer", rules: { checks, strict: true } },
  { name: "merge queue, people review", reviewer: "person", rules: { checks, queue: true } },
];

export const settingOf = (seed: number): Setting => SETTINGS[(seed - 1) % SETTINGS.length];
