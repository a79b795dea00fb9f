/** Runs a child process without blocking the simulator, which lives in this one. */
import { spawn, type ChildProcess } from "node:child_process";

export type Env = Record<string, string | undefined>;
export type RunOptions = { cwd?: string; env?: Env; stdin?: string };
/** `json` is stdout parsed, if it is JSON. `code` is null after a signal. */
export type Result = { code: number | null; signal: string | null; stdout: string; stderr: string; json: unknown };
export type Running = {
  child: ChildProcess;
  /** What has been printed so far. */
  output: { stdout: string; stderr: string };
  done: Promise<Result>;
  kill(signal?: NodeJS.Signals): void;
  /** Resolves once stdout or stderr matches, and rejects if the process ends first. */
  printed(pattern: RegExp): Promise<void>;
};

export function parseJson(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/** The child gets `env` and nothing else. */
export function start(program: string, args: string[], { cwd, env, stdin }: RunOptions): Running {
  const child = spawn(program, args, { cwd, env });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  // The child may exit without reading its input.
  child.stdin.on("error", () => {}).end(stdin);
  const done = new Promise<Result>((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (code, signal) => resolve({ code, signal, ...output, json: parseJson(output.stdout) }));
  });
  const printed = (pattern: RegExp) =>
    new Promise<void>((resolve, reject) => {
      const check = () => (pattern.test(output.stdout) || pattern.test(output.stderr)) && resolve();
      child.stdout.on("data", check);
      child.stderr.on("data", check);
      check();
      done.then(() => reject(new Error(`${program} ended before printing ${pattern}:\n${output.stderr}`)), reject);
    });
  return { child, output, done, printed, kill: (signal = "SIGKILL") => void child.kill(signal) };
}
