/** A working copy of the simulated repository. */
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Result } from "./process.ts";
import type { CommandOptions, World } from "./world.ts";

export type Files = Record<string, string | Buffer | null>;

export class Clone {
  constructor(
    private readonly world: World,
    readonly dir: string,
    readonly as: string,
  ) {}

  /** Runs git and reports how it ended. */
  tryGit(...args: string[]): Promise<Result> {
    return this.world.run("git", args, { cwd: this.dir, as: this.as });
  }

  /** Runs git and returns its trimmed output, or throws. */
  async git(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.tryGit(...args);
    if (code !== 0) throw new Error(`git ${args.join(" ")} exited with ${code}:\n${stderr}`);
    return stdout.trim();
  }

  /** `null` deletes a file. */
  write(files: Files): void {
    for (const [name, content] of Object.entries(files)) {
      const path = join(this.dir, name);
      mkdirSync(dirname(path), { recursive: true });
      if (content === null) rmSync(path);
      else writeFileSync(path, content);
    }
  }

  /** Writes the files, commits everything, and returns the commit's id. */
  async commit(files: Files = {}, message = "Change files"): Promise<string> {
    this.write(files);
    await this.git("add", "--all");
    await this.git("commit", "--quiet", "--allow-empty", "--message", message);
    return this.head();
  }

  head(): Promise<string> {
    return this.git("rev-parse", "HEAD");
  }

  /** Fetches a branch and switches to it, discarding any local branch of that name. */
  async checkout(branch: string): Promise<void> {
    await this.git("fetch", "--quiet", "origin", `+refs/heads/${branch}:refs/remotes/origin/${branch}`);
    await this.git("checkout", "--quiet", "-B", branch, `origin/${branch}`);
  }

  /** A plain push of HEAD, to `branch` or to the branch of the same name. */
  push(branch?: string, ...flags: string[]): Promise<Result> {
    return this.tryGit("push", ...flags, "origin", branch ? `HEAD:refs/heads/${branch}` : "HEAD");
  }

  swarm(args: string | (string | number)[], options: CommandOptions = {}): Promise<Result> {
    return this.world.swarm(args, { cwd: this.dir, as: this.as, ...options });
  }
}
