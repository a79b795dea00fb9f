/** The state that spans repositories: the clock, accounts, tokens, node ids, switches and the history. */
import { EventEmitter } from "node:events";
import { randomBytes } from "node:crypto";
import type { Repository } from "./repository.ts";
import type { Account, Change, Entity, Permissions, Token } from "./types.ts";

/** GitHub's unfriendly habits, and what else a test may turn on or off. docs/simulator.md explains each. */
export const DEFAULT_SWITCHES = {
  opaqueMismatch: true,
  blindToCustomRefs: true,
  unpagedMatchingRefs: true,
  activityLagS: 5,
  movingCommitId: true,
  emptyReplyReviews: true,
  unknownMergeability: true,
  compareFileLimit: 300,
  pullFileLimit: 3000,
  workflowRefusal: true,
  workflowExemption: true,
  primaryLimits: true,
  secondaryLimits: false,
  ignoreExpectedOld: false,
};
export type Switches = typeof DEFAULT_SWITCHES;

export type TokenOptions = { permissions?: Permissions; expiresInS?: number; hourlyLimit?: number };

export const ACTIONS_LOGIN = "github-actions[bot]";
const ACTIONS_APP_ID = 15368;
const APP_PERMISSIONS: Permissions = {
  actions: "write",
  checks: "write",
  contents: "write",
  issues: "write",
  pull_requests: "write",
  statuses: "write",
};

/** GitHub's timestamps have whole seconds. */
export function iso(at: number): string;
export function iso(at: number | null | undefined): string | null;
export function iso(at: number | null | undefined): string | null {
  return at == null ? null : new Date(at).toISOString().replace(/\.\d+Z$/, "Z");
}

export class Hub {
  readonly switches: Switches = { ...DEFAULT_SWITCHES };
  readonly accounts = new Map<string, Account>();
  readonly tokens = new Map<string, Token>();
  /** By lower-case full name, former names included. */
  readonly repositories = new Map<string, Repository>();
  readonly nodes = new Map<string, Entity<string>>();
  readonly history: Change[] = [];
  /** Emits each change under "change" and under its type, once the operation that made it is complete. */
  readonly events = new EventEmitter().setMaxListeners(0);
  /** What clients asked for that is not simulated, and faults in the simulator itself. */
  readonly gaps: string[] = [];
  readonly anonymous: Token;
  /** The origins of the API and of downloads, set once they listen. */
  url = "";
  downloadUrl = "";
  /** The number of the request being handled. */
  request = 0;
  private clockOffset = 0;
  private delivered = 0;
  private delivering = false;
  // Real ids have outgrown 32 bits.
  private lastId = 5_000_000_000;

  constructor(readonly dir: string) {
    const nobody: Account = { kind: "User", id: 0, nodeId: "", login: "" };
    this.anonymous = { secret: "", account: nobody, permissions: {}, hourlyLimit: 60 };
  }

  now(): number {
    return Date.now() + this.clockOffset;
  }

  advance(seconds: number): void {
    this.clockOffset += seconds * 1000;
  }

  nextId(): number {
    return ++this.lastId;
  }

  /** Gives `fields` an id and makes them reachable as a node. */
  create<T extends Entity<string>>(kind: T["kind"], fields: Omit<T, keyof Entity<string>>): T {
    const id = this.nextId();
    const nodeId = `${kind.replace(/[a-z]/g, "")}_${Buffer.from(String(id)).toString("base64url")}`;
    const entity = Object.assign(fields, { kind, id, nodeId }) as T;
    this.nodes.set(nodeId, entity);
    return entity;
  }

  /** The account with this login, made on first use. A login that ends in `[bot]` is an App's. */
  account(login: string): Account {
    let account = this.accounts.get(login.toLowerCase());
    if (!account) {
      const isBot = login.endsWith("[bot]");
      const appId = login === ACTIONS_LOGIN ? ACTIONS_APP_ID : 100_000 + this.accounts.size;
      account = this.create<Account>(isBot ? "Bot" : "User", { login, appId: isBot ? appId : undefined });
      this.accounts.set(login.toLowerCase(), account);
    }
    return account;
  }

  issueToken(login: string, options: TokenOptions = {}): Token {
    const account = this.account(login);
    const isBot = account.kind === "Bot";
    const token: Token = {
      secret: `${isBot ? "ghs" : "ghp"}_${randomBytes(18).toString("hex")}`,
      account,
      permissions: options.permissions ?? (isBot ? { ...APP_PERMISSIONS } : undefined),
      expiresAt: options.expiresInS === undefined ? undefined : this.now() + options.expiresInS * 1000,
      hourlyLimit: options.hourlyLimit ?? (login === ACTIONS_LOGIN ? 1000 : 5000),
    };
    this.tokens.set(token.secret, token);
    return token;
  }

  record(type: string, repo: Repository, actor: Account, details: Record<string, unknown>): void {
    const seq = this.history.length;
    this.history.push({ seq, at: this.now(), type, repo: repo.fullName, actor: actor.login, ...details });
    if (seq === this.delivered) queueMicrotask(() => this.deliver());
  }

  /** Tells listeners what has changed. What they change in turn is delivered before this returns. */
  deliver(): void {
    if (this.delivering) return;
    this.delivering = true;
    try {
      while (this.delivered < this.history.length) {
        const change = this.history[this.delivered++];
        this.events.emit("change", change);
        this.events.emit(change.type, change);
        if (this.delivered === this.history.length) this.events.emit("idle");
      }
    } finally {
      this.delivering = false;
    }
  }
}
