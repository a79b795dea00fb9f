/**
 * The end-to-end harness: a simulator in this process, and the real binary and Actions pointed at it.
 *
 *     import { world } from "./support/world.ts";
 *     test("a claim", async (t) => {
 *       const w = await world(t);            // options: repo, empty, defaultBranch, files, settings, plan, switches
 *       const n = w.ready({ title: "Add retry" });
 *       const { code, json } = await w.swarm(["claim", n, "--agent", "a", "--json"]);
 *     });
 *
 * `as` names a user: maintainer (admin), agent and reviewer (write), outsider, actions, any `name[bot]`, or one added
 * by `w.user(name, {role, permissions, expiresInS, login})`. A target is a branch, a ref, a sha or a PR's number.
 *
 * State, synchronous and without requests (stage.ts):
 *   issue({title, body, labels, as}) -> n    ready(same): also approved    approve(n)    edit(n, {title, body})
 *   close(n, {reason})  reopen(n)  label(n, ...names)  unlabel  assign(n, ...logins)  block(n, blocker)
 *   comment(n, body, {as})  editComment(comment, body, {as})  react(n, "+1", {as})
 *   commit(branch, {path: text | null}, {from, merge, message, date, as, repo}) -> sha    config(toml)
 *   setRef(name, target | null)  emptyCommit(message, parents)  fork(as) -> repo
 *   pull(head, {title, body, base, draft, as, repo}) -> n    draft(n, bool)  merge(n, {method})  settle(n)
 *   review(n, "APPROVE" | "REQUEST_CHANGES" | "COMMENT" | "PENDING", {body, sha, comments: [{path, line, body}], as})
 *   reply(review, body)  dismiss(review)  status(target, context, state, {description, as})
 *   check(target, name, conclusion | "in_progress", {workflow, event, output, log, as})  finishCheck(run, conclusion)
 *   rules({checks, strict, approvals, codeOwners, methods, queue, signatures, linear, adminBypass, include, more})
 *   protect(classicBody)  advance(seconds)  on(type | "change", listener)
 * Reading: labels(n)  comments(n)  get(n)  getPull(n)  sha(target)  refs(prefix)  file(target, path)  message(target)
 *   reachable(sha, prefix)  statusOf(target, context)  history  sim.requests  sim.limits.breaches  repo.settings
 *
 * Over HTTP: rest("POST /issues", body, {as, headers}) -> {status, headers, json, text}, relative to the repository
 *   unless the path starts with /repos, /user or /rate_limit;  graphql(query, variables, {as}) -> {data, errors}
 *
 * Processes, in a sealed environment, killed when the test ends:
 *   swarm(args, {as, cwd, env, stdin}) -> {code, stdout, stderr, json}    run(program, args, same)
 *   spawn(args, same) -> {done, kill(signal), printed(regex), output}     env(as)  tempDir()
 *   clone({as}) -> {dir, git(...), tryGit(...), write, commit(files, message), checkout(branch), push, head, swarm}
 *   action(name, {inputs, event, eventName, as, env}) -> {code, stdout, outputs, summary, result}
 *   pullEvent(n, action): a webhook payload    count(fn, {latencyMs}) -> {requests, points, roundTrips, writes, log, value}
 *
 * Hooks. A matcher is a function or {kind, method, path, body, operation, login, write}; git's operations are
 * advertise-push, push, advertise-fetch and fetch:
 *   fault(matcher, {status, body, headers, reset, hang, land, stale, partial, rateLimit, retryAfterS}, {skip, times})
 *   intercept(matcher, async (request) => {}, {when: "before" | "after", skip, times})
 *   pause(matcher, {when, skip}) -> {reached, release()}    switches.activityLagS = 0    sim.traffic.latencyMs = 50
 *
 * A test fails if anything asked the simulator for something that it does not serve.
 */
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { roundTrips } from "../github/http/traffic.ts";
import type { Switches } from "../github/model/hub.ts";
import { pullJson } from "../github/rest/pulls.ts";
import { Simulator, type SimulatorOptions } from "../github/simulator.ts";
import { runAction, type ActionOptions, type ActionResult } from "./action.ts";
import { Clone } from "./clone.ts";
import { parseJson, start, type Env, type Result, type RunOptions, type Running } from "./process.ts";
import { Stage } from "./stage.ts";

export { approvalMarker } from "./stage.ts";
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const SWARM_BIN = resolve(ROOT, process.env.SWARM_BIN ?? "target/debug/swarm");

export type CommandOptions = RunOptions & { as?: string };
type Args = string | (string | number)[];
type RequestOptions = { as?: string | null; headers?: Record<string, string> };

const GIT_CONFIG = `[user]
name = Test Worker
email = worker@example.com
[init]
defaultBranch = main
[core]
fsync = none
[gc]
auto = 0
[maintenance]
auto = false
`;

export class World extends Stage {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), "swarm-test-")));
  readonly home = this.tempDir();
  readonly fault: Simulator["fault"] = (...args) => this.sim.fault(...args);
  readonly intercept: Simulator["intercept"] = (...args) => this.sim.intercept(...args);
  readonly pause: Simulator["pause"] = (...args) => this.sim.pause(...args);
  private readonly running = new Set<Running>();

  constructor(sim: Simulator) {
    super(sim);
    writeFileSync(join(this.home, ".gitconfig"), GIT_CONFIG);
  }

  get url(): string {
    return this.sim.hub.url;
  }

  get switches(): Switches {
    return this.sim.hub.switches;
  }

  tempDir(): string {
    return mkdtempSync(join(this.dir, "dir-"));
  }

  /** `as: null` sends no token. Redirects are not followed. */
  async rest(route: string, body?: unknown, { as = "maintainer", headers }: RequestOptions = {}) {
    const [method, path = ""] = route.split(" ");
    const isAbsolute = /^(http|\/(repos|repositories|users?|rate_limit|graphql|api|_sim)\b)/.test(path);
    const response = await fetch(new URL(isAbsolute ? path : `/repos/${this.repo.fullName}${path}`, this.url), {
      method,
      redirect: "manual",
      headers: { ...(as && { authorization: `Bearer ${this.token(as)}` }), ...headers },
      body: body == null ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: Object.fromEntries(response.headers), text, json: parseJson(text) };
  }

  async graphql(query: string, variables: object = {}, options: RequestOptions = {}): Promise<unknown> {
    return (await this.rest("POST /graphql", { query, variables }, options)).json;
  }

  /** Nothing of the caller's environment but PATH, so no real token, proxy or server can leak in. */
  env(as = "agent"): Env {
    return {
      PATH: process.env.PATH,
      HOME: this.home,
      TMPDIR: this.dir,
      LANG: "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_TERMINAL_PROMPT: "0",
      GIT_CEILING_DIRECTORIES: this.dir,
      GITHUB_API_URL: this.url,
      GITHUB_GRAPHQL_URL: `${this.url}/graphql`,
      GITHUB_SERVER_URL: this.url,
      GH_REPO: this.repo.fullName,
      GH_TOKEN: this.token(as),
    };
  }

  /** An `env` value of undefined removes that variable. */
  start(program: string, args: Args, { as, cwd = this.home, env, stdin }: CommandOptions = {}): Running {
    const list = typeof args === "string" ? args.split(" ") : args.map(String);
    const running = start(program, list, { cwd, stdin, env: { ...this.env(as), ...env } });
    this.running.add(running);
    running.child.on("close", () => this.running.delete(running));
    return running;
  }

  run(program: string, args: Args, options?: CommandOptions): Promise<Result> {
    return this.start(program, args, options).done;
  }

  spawn(args: Args, options?: CommandOptions): Running {
    return this.start(SWARM_BIN, args, options);
  }

  swarm(args: Args, options?: CommandOptions): Promise<Result> {
    return this.spawn(args, options).done;
  }

  async clone({ as = "agent" }: { as?: string } = {}): Promise<Clone> {
    const clone = new Clone(this, this.tempDir(), as);
    await clone.git("clone", "--quiet", "--template=", this.sim.gitUrl(as), ".");
    return clone;
  }

  /** `name` is a folder of this project that holds an action.yml, or an absolute path to one. */
  action(name: string, options: ActionOptions = {}): Promise<ActionResult> {
    return runAction(this, resolve(ROOT, name), options);
  }

  pullEvent(number: number, action = "synchronize"): object {
    return { action, number, pull_request: pullJson(this.getPull(number)) };
  }

  /** Counts the API requests of `action`. The latency makes requests that were sent together overlap. */
  async count<T>(action: () => Promise<T>, { latencyMs = 40 } = {}) {
    const { traffic } = this.sim;
    const [before, usualLatency] = [traffic.tick(), traffic.latencyMs];
    traffic.latencyMs = latencyMs;
    const value = await action().finally(() => (traffic.latencyMs = usualLatency));
    const log = this.sim.requests.filter((request) => request.start > before);
    return {
      requests: log.length,
      points: log.reduce((sum, { points }) => sum + points, 0),
      writes: log.filter(({ write }) => write).length,
      roundTrips: roundTrips(log),
      log,
      value,
    };
  }

  /** Ends everything that this world started. */
  stop(): void {
    for (const running of this.running) running.kill();
    this.sim.close();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
    const { gaps } = this.sim.hub;
    if (gaps.length > 0) throw new Error([...new Set(gaps)].join("\n"));
  }
}

/** Outside a test, pass `null` and call `stop` yourself. */
export async function world(
  t: { after(cleanUp: () => void): void } | null,
  options?: SimulatorOptions,
): Promise<World> {
  const created = new World(await Simulator.start(options));
  t?.after(() => created.stop());
  return created;
}
