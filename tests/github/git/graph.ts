/** Questions about commits: ancestry in process, diffs and merges through git. Answers never change, so they are kept. */
import { TREE_MODE, type Commit, type ObjectStore, type TreeEntry } from "./objects.ts";

export type FileDiff = {
  path: string;
  previousPath?: string;
  status: "added" | "removed" | "modified" | "renamed" | "changed";
  oid: string;
  additions: number;
  deletions: number;
  /** Absent for a binary file and for a change with no hunks. */
  patch?: string;
};

const STATUSES = { A: "added", D: "removed", M: "modified", R: "renamed", T: "changed" } as const;

export class Graph {
  private readonly depths = new Map<string, number>();
  private readonly diffs = new Map<string, FileDiff[]>();
  private readonly merges = new Map<string, string | null>();

  constructor(private readonly store: ObjectStore) {}

  /** The length of the longest chain to a root. An ancestor is always shallower, which bounds every walk. */
  private depth(oid: string): number {
    const known = this.depths.get(oid);
    if (known) return known;
    const stack = [oid];
    while (stack.length > 0) {
      const { oid: top, parents } = this.store.commit(stack[stack.length - 1]);
      const unknown = parents.filter((parent) => !this.depths.has(parent));
      if (unknown.length > 0) {
        stack.push(...unknown);
      } else {
        this.depths.set(top, 1 + Math.max(0, ...parents.map((parent) => this.depth(parent))));
        stack.pop();
      }
    }
    return this.depths.get(oid) ?? 0;
  }

  /** The commits that only `head` reaches, oldest first, and the best common ancestor. */
  private divergence(base: string | undefined, head: string): { ahead: Commit[]; mergeBase?: string } {
    const BASE = 1;
    const HEAD = 2;
    const frontier = new Map([[head, HEAD]]);
    if (base) frontier.set(base, (frontier.get(base) ?? 0) | BASE);
    const ahead: Commit[] = [];
    let mergeBase: string | undefined;
    while ([...frontier.values()].some((sides) => (mergeBase ? sides === HEAD : sides & HEAD))) {
      const [oid, sides] = [...frontier].reduce((a, b) => (this.depth(b[0]) > this.depth(a[0]) ? b : a));
      frontier.delete(oid);
      const commit = this.store.commit(oid);
      if (sides === HEAD) ahead.push(commit);
      if (sides === (BASE | HEAD)) mergeBase ??= oid;
      for (const parent of commit.parents) frontier.set(parent, (frontier.get(parent) ?? 0) | sides);
    }
    return { ahead: ahead.reverse(), mergeBase };
  }

  /** `base..head`, oldest first. With no base, all of head's history. */
  range(base: string | undefined, head: string): Commit[] {
    return this.divergence(base, head).ahead;
  }

  /** The log from `head`, newest first, within the dates and touching the path if those are given. */
  history(head: string, { path, since, until }: { path?: string; since?: string; until?: string }): Commit[] {
    const entry = (oid?: string) => oid && this.store.entryAt(oid, path ?? "")?.oid;
    return this.range(undefined, head)
      .filter(({ committer: { at } }) => !(at < Date.parse(since ?? "") || at > Date.parse(until ?? "")))
      .filter(({ oid, parents }) => !path || entry(oid) !== entry(parents[0]))
      .reverse();
  }

  mergeBase(a: string, b: string): string | undefined {
    return this.divergence(a, b).mergeBase;
  }

  isAncestor(ancestor: string, descendant: string): boolean {
    const floor = this.depth(ancestor);
    const seen = new Set([descendant]);
    for (const oid of seen) {
      if (oid === ancestor) return true;
      if (this.depth(oid) > floor) for (const parent of this.store.commit(oid).parents) seen.add(parent);
    }
    return false;
  }

  compare(base: string, head: string) {
    const { ahead, mergeBase } = this.divergence(base, head);
    const behindBy = this.range(head, base).length;
    const status = ahead.length > 0 ? (behindBy > 0 ? "diverged" : "ahead") : behindBy > 0 ? "behind" : "identical";
    return { ahead, behindBy, mergeBase, status };
  }

  /** The changed files between two commits or trees, with renames detected. */
  diff(from: string, to: string): FileDiff[] {
    const key = `${from} ${to}`;
    const files = this.diffs.get(key) ?? this.readDiff(from, to);
    this.diffs.set(key, files);
    return files;
  }

  private readDiff(from: string, to: string): FileDiff[] {
    const { stdout } = this.store.git(["diff-tree", "-r", "-M", "-z", "--raw", "-p", from, to]);
    const end = stdout.indexOf("\0\0");
    const fields = stdout.slice(0, Math.max(end, 0)).split("\0");
    const patches = stdout.slice(end + 2).split(/^(?=diff --git )/m);
    const files: FileDiff[] = [];
    for (let field = 0, next = 0; fields[field];) {
      const [, , oldOid, newOid, code] = fields[field++].split(" ");
      const status = STATUSES[code[0] as keyof typeof STATUSES];
      const previousPath = status === "renamed" ? fields[field++] : undefined;
      // Git prints a change of type as a removal and then an addition.
      const sections = patches.slice(next, (next += status === "changed" ? 2 : 1));
      const hunks = sections.map((section) => /^@@ [^]*/m.exec(section)?.[0] ?? "").join("");
      const lines = hunks.split("\n");
      files.push({
        path: fields[field++],
        previousPath,
        status,
        oid: status === "removed" ? oldOid : newOid,
        additions: lines.filter((line) => line.startsWith("+")).length,
        deletions: lines.filter((line) => line.startsWith("-")).length,
        patch: hunks.replace(/\n$/, "") || undefined,
      });
    }
    return files;
  }

  /** The tree of a three-way merge, or null if it conflicts. */
  mergeTree(ours: string, theirs: string, base?: string): string | null {
    const ancestor = base ?? this.mergeBase(ours, theirs);
    if (ancestor === ours) return this.store.commit(theirs).tree;
    const args = ["merge-tree", "--write-tree", ...(base ? [`--merge-base=${base}`] : []), ours, theirs];
    const key = args.join(" ");
    const plain = !this.merges.has(key) && ancestor && this.addFiles(ancestor, ours, theirs);
    if (plain) this.merges.set(key, plain);
    if (!this.merges.has(key)) {
      const { ok, stdout } = this.store.git(args);
      this.merges.set(key, ok ? stdout.trim() : null);
    }
    return this.merges.get(key) ?? null;
  }

  /** The merge where `theirs` only adds files at the root, under names that `ours` lacks. It spares starting git. */
  private addFiles(ancestor: string, ours: string, theirs: string): string | undefined {
    const { store } = this;
    const [before, into, after] = [ancestor, ours, theirs].map((oid) => store.tree(store.commit(oid).tree));
    const old = new Set(before.map(({ name, mode, oid }) => `${mode} ${oid} ${name}`));
    const added = after.filter(({ name, mode, oid }) => !old.has(`${mode} ${oid} ${name}`));
    const isFree = ({ name, mode }: TreeEntry) => mode !== TREE_MODE && !into.some((it) => it.name === name);
    if (after.length !== before.length + added.length || !added.every(isFree)) return undefined;
    return store.editTree(store.commit(ours).tree, Object.fromEntries(added.map((entry) => [entry.name, entry])));
  }
}
