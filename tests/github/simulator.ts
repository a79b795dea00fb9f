/** A GitHub on a loopback port. docs/simulator.md is the manual. */
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Limits } from "./http/limits.ts";
import { serve } from "./http/server.ts";
import { Traffic } from "./http/traffic.ts";
import type { Fault, Hook, LoggedRequest, Matcher, Moment, Schedule } from "./http/traffic.ts";
import { ACTIONS_LOGIN, Hub, type Switches, type TokenOptions } from "./model/hub.ts";
import { runBackgroundMerges } from "./model/merging.ts";
import { commitFiles } from "./model/refs.ts";
import { Repository, type Settings } from "./model/repository.ts";
import type { Role, Token } from "./model/types.ts";

export type SimulatorOptions = {
  repo?: string;
  /** No branch and no commit. */
  empty?: boolean;
  defaultBranch?: string;
  /** The first commit's files. */
  files?: Record<string, string>;
  settings?: Partial<Settings>;
  plan?: Repository["plan"];
  switches?: Partial<Switches>;
};

/** `role` defaults to write for a person; `null` is somebody with no role. `login` defaults to the name. */
export type UserOptions = TokenOptions & { role?: Role | null; login?: string };

export type Pause = Hook & { reached: Promise<LoggedRequest>; release(): void };

export class Simulator {
  readonly hub = new Hub(mkdtempSync(join(tmpdir(), "github-sim-")));
  readonly traffic = new Traffic();
  readonly limits = new Limits(this.hub);
  readonly inFlight = new Set<LoggedRequest>();
  readonly repo: Repository;
  /** Tokens by the name under which they were added. */
  readonly users = new Map<string, Token>();
  private readonly servers: Server[] = [];

  private constructor(options: SimulatorOptions) {
    const { hub } = this;
    const { defaultBranch = "main", files = { "README.md": "# Widgets\n" } } = options;
    Object.assign(hub.switches, options.switches);
    this.repo = new Repository(hub, options.repo ?? "acme/widgets", {
      default_branch: defaultBranch,
      ...options.settings,
    });
    this.repo.plan = options.plan ?? this.repo.plan;
    const maintainer = this.addUser("maintainer", { role: "admin" });
    this.addUser("agent");
    this.addUser("reviewer");
    this.addUser("outsider", { role: null });
    this.addUser("actions", { login: ACTIONS_LOGIN });
    if (!options.empty) commitFiles(this.repo, maintainer, this.repo.settings.default_branch, files, "Initial commit");
    hub.events.on("idle", () => new Set(hub.repositories.values()).forEach(runBackgroundMerges));
  }

  static async start(options: SimulatorOptions = {}): Promise<Simulator> {
    const sim = new Simulator(options);
    sim.hub.url = await sim.listen(false);
    sim.hub.downloadUrl = await sim.listen(true);
    return sim;
  }

  private async listen(isDownload: boolean): Promise<string> {
    const server = createServer((request, response) => void serve(this, request, response, isDownload));
    // Closing an idle connection would race with a client that is about to reuse it.
    server.keepAliveTimeout = 0;
    this.servers.push(server.listen({ host: "127.0.0.1", port: 0, backlog: 2048 }));
    await once(server, "listening");
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  close(): void {
    for (const server of this.servers) server.close().closeAllConnections();
    rmSync(this.hub.dir, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Adds a person, or an App if the login ends in `[bot]`, or another token for one that exists. */
  addUser(name: string, options: UserOptions = {}): Token {
    const isNew = !this.hub.accounts.has((options.login ?? name).toLowerCase());
    const token = this.hub.issueToken(options.login ?? name, options);
    const { role = isNew ? "write" : undefined } = options;
    if (role && token.account.kind === "User") this.repo.roles.set(token.account, role);
    if (role === null) this.repo.roles.delete(token.account);
    this.users.set(name, token);
    return token;
  }

  /** The token added under `name`. An App needs no introduction. */
  user(name: string): Token {
    const token = this.users.get(name) ?? (name.endsWith("[bot]") ? this.addUser(name) : undefined);
    if (!token) throw new Error(`No user is named ${name}: add one first`);
    return token;
  }

  /** A remote that carries the credentials of `name`. */
  gitUrl(name = "agent", repo = this.repo): string {
    return `${repo.htmlUrl}.git`.replace("://", `://x-access-token:${this.user(name).secret}@`);
  }

  /** What `npm run sim` prints. */
  describe() {
    const { url } = this.hub;
    const tokens = Object.fromEntries([...this.users].map(([name, { secret }]) => [name, secret]));
    return { api_url: url, graphql_url: `${url}/graphql`, git_url: this.gitUrl(), repo: this.repo.fullName, tokens };
  }

  /** REST and GraphQL requests, oldest first. `traffic.log` also has git's and downloads. */
  get requests(): LoggedRequest[] {
    return this.traffic.log.filter(({ kind }) => kind === "rest" || kind === "graphql");
  }

  advance(seconds: number): void {
    this.hub.advance(seconds);
  }

  fault(matcher: Matcher, fault: Fault, schedule: Schedule = {}): Hook {
    return this.traffic.add(matcher, schedule, { fault });
  }

  /** Runs `action` to its end before a matching request is handled, or after that but before it is answered. */
  intercept(matcher: Matcher, action: (request: LoggedRequest) => unknown, options: Schedule & { when?: Moment } = {}) {
    return this.traffic.add(matcher, options, { action, when: options.when ?? "before" });
  }

  /** Holds one matching request until `release` is called. */
  pause(matcher: Matcher, options: { skip?: number; when?: Moment } = {}): Pause {
    let release = () => {};
    let arrive: (request: LoggedRequest) => void = () => {};
    const released = new Promise<void>((resolve) => (release = resolve));
    const reached = new Promise<LoggedRequest>((resolve) => (arrive = resolve));
    const hold = (request: LoggedRequest) => {
      arrive(request);
      return released;
    };
    return Object.assign(this.intercept(matcher, hold, options), { reached, release });
  }
}
