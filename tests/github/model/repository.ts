/** One repository: its settings, its git data and everything filed under it. */
import { join } from "node:path";
import { Graph } from "../git/graph.ts";
import { ObjectStore, type Identity } from "../git/objects.ts";
import { HEADS, RefTable } from "../git/ref-table.ts";
import type { Hub } from "./hub.ts";
import type * as T from "./types.ts";

/** Settings, as the REST API spells them. */
export const DEFAULT_SETTINGS = {
  private: false,
  default_branch: "main",
  allow_auto_merge: false,
  allow_squash_merge: true,
  allow_merge_commit: true,
  allow_rebase_merge: true,
  delete_branch_on_merge: false,
};
export type Settings = typeof DEFAULT_SETTINGS;

export class Repository {
  readonly kind = "Repository";
  readonly id: number;
  readonly nodeId: string;
  readonly createdAt: number;
  readonly settings: Settings;
  /** On the free plan a private repository can have no rules. */
  plan: "free" | "team" = "team";
  readonly store: ObjectStore;
  readonly graph: Graph;
  readonly refs: RefTable;
  /** The values that the latest ref transaction replaced: what a lagging replica would still show. */
  replaced: [string, string][] = [];
  readonly roles = new Map<T.Account, T.Role>();
  /** Issues and pull requests; number N is at index N - 1. */
  readonly issues: T.Issue[] = [];
  readonly labels = new Map<string, T.Label>();
  readonly comments = new Map<number, T.Comment>();
  readonly pullsByHead = new Map<string, T.Pull[]>();
  readonly armed = new Set<T.Pull>();
  readonly queue: T.QueueEntry[] = [];
  readonly statuses = new Map<string, T.Status[]>();
  readonly checkRuns = new Map<string, T.CheckRun[]>();
  readonly suites = new Map<string, T.CheckSuite[]>();
  readonly workflows = new Map<string, T.Workflow>();
  readonly rulesets: T.Ruleset[] = [];
  readonly protections = new Map<string, T.Protection>();
  readonly activity: T.Activity[] = [];

  constructor(
    readonly hub: Hub,
    public fullName: string,
    settings: Partial<Settings> = {},
    readonly parent?: Repository,
  ) {
    this.id = hub.nextId();
    this.nodeId = `R_${this.id}`;
    this.createdAt = hub.now();
    this.settings = { ...DEFAULT_SETTINGS, ...settings };
    this.store = parent?.store ?? new ObjectStore(join(hub.dir, `${this.id}.objects`));
    this.graph = parent?.graph ?? new Graph(this.store);
    this.refs = new RefTable(join(hub.dir, `${this.id}.git`), this.store);
    hub.nodes.set(this.nodeId, this);
    this.rename(fullName);
  }

  /** The old name keeps pointing here, as a redirect. */
  rename(fullName: string): void {
    this.fullName = fullName;
    this.hub.repositories.set(fullName.toLowerCase(), this);
  }

  fork(owner: T.Account): Repository {
    const fork = new Repository(this.hub, `${owner.login}/${this.name}`, this.settings, this);
    fork.roles.set(owner, "admin");
    for (const [name, oid] of this.refs.list(HEADS)) fork.refs.set(name, oid);
    return fork;
  }

  get owner(): string {
    return this.fullName.split("/")[0];
  }

  get name(): string {
    return this.fullName.split("/")[1];
  }

  get htmlUrl(): string {
    return `${this.hub.url}/${this.fullName}`;
  }

  get apiUrl(): string {
    return `${this.hub.url}/repos/${this.fullName}`;
  }

  get isEmpty(): boolean {
    return !this.tip() && this.refs.list(HEADS).length === 0;
  }

  tip(branch = this.settings.default_branch): string | undefined {
    return this.refs.get(HEADS + branch);
  }

  /** The full name of the ref that git would take `name` to mean. */
  qualify(name: string): string | undefined {
    if (name === "HEAD") return this.qualify(HEADS + this.settings.default_branch);
    return [name, `refs/${name}`, `refs/tags/${name}`, HEADS + name].find((full) => this.refs.get(full));
  }

  /** The object that a ref name or an id stands for. */
  resolve(name: string): string | undefined {
    return this.refs.get(this.qualify(name) ?? "") ?? this.store.expand(name);
  }

  resolveCommit(name: string): string | undefined {
    const oid = this.resolve(name);
    return oid && this.store.typeOf(oid) === "commit" ? oid : undefined;
  }

  identity(account: T.Account): Identity {
    return { name: account.login, email: `${account.login}@users.noreply.github.com`, at: this.hub.now() };
  }

  /** A commit that GitHub makes, and signs, on somebody's behalf. */
  commitFor(account: T.Account, tree: string, parents: string[], message: string): string {
    const committer = { name: "GitHub", email: "noreply@github.com", at: this.hub.now() };
    return this.store.writeCommit({ tree, parents, message, author: this.identity(account), committer, signed: true });
  }

  /** The path of the bare repository, brought up to date. */
  gitDir(): string {
    return this.refs.flush(this.settings.default_branch);
  }
}

/** Appends to the list under `key`. */
export function append<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const list = map.get(key);
  if (list) list.push(value);
  else map.set(key, [value]);
}
