/** Git's object database, read and written in process so that an API read spawns nothing. */
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";

export const ZERO_OID = "0".repeat(40);
export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
export const TREE_MODE = "40000";
export const SUBMODULE_MODE = "160000";
export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: devNull, LC_ALL: "C" };

export type ObjectType = "commit" | "tree" | "blob" | "tag";
export type GitObject = { type: ObjectType; data: Buffer };
export type Identity = { name: string; email: string; at: number };
export type TreeEntry = { name: string; mode: string; oid: string };
export type Commit = {
  oid: string;
  tree: string;
  parents: string[];
  author: Identity;
  committer: Identity;
  message: string;
  signed: boolean;
};
/** New contents by path. `null` deletes; a mode and an id place an existing object. */
export type FileChanges = Record<string, string | Buffer | null | { mode: string; oid: string }>;

const SIGNATURE = "gpgsig -----BEGIN PGP SIGNATURE-----\n simulated\n -----END PGP SIGNATURE-----";

export const isOid = (text: unknown): boolean => typeof text === "string" && /^[0-9a-f]{40}$/.test(text);
export const isBinary = (data: Buffer): boolean => data.subarray(0, 8000).includes(0);
export const entryType = ({ mode }: TreeEntry): ObjectType =>
  mode === TREE_MODE ? "tree" : mode === SUBMODULE_MODE ? "commit" : "blob";

/** Lays out what git needs to accept `dir` as a bare repository, apart from `objects`. */
export function layOutBare(dir: string, branch: string): void {
  mkdirSync(join(dir, "refs"), { recursive: true });
  writeFileSync(join(dir, "HEAD"), `ref: refs/heads/${branch}\n`);
  writeFileSync(
    join(dir, "config"),
    "[core]\nbare = true\nfsync = none\n[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n",
  );
}

function parseIdentity(line = ""): Identity {
  const [, name = "", email = "", seconds = "0"] = /^(.*?) ?<(.*)> (-?\d+)/.exec(line) ?? [];
  return { name, email, at: Number(seconds) * 1000 };
}

const formatIdentity = ({ name, email, at }: Identity) => `${name} <${email}> ${Math.floor(at / 1000)} +0000`;
const frame = ({ type, data }: GitObject) => Buffer.concat([Buffer.from(`${type} ${data.length}\0`), data]);
const sortKey = (entry: TreeEntry) => Buffer.from(entry.mode === TREE_MODE ? `${entry.name}/` : entry.name);

/** Every object is loose. New ones reach the disk only when git is about to run. A fork shares its parent's store. */
export class ObjectStore {
  private readonly objects = new Map<string, GitObject>();
  private readonly commits = new Map<string, Commit>();
  private readonly trees = new Map<string, TreeEntry[]>();
  private unwritten: [string, GitObject][] = [];

  constructor(readonly dir: string) {
    layOutBare(dir, "main");
    mkdirSync(join(dir, "objects"));
    this.writeTree([]);
  }

  private pathOf(oid: string): string {
    return join(this.dir, "objects", oid.slice(0, 2), oid.slice(2));
  }

  read(oid: string): GitObject | undefined {
    if (!this.objects.has(oid) && isOid(oid) && existsSync(this.pathOf(oid))) {
      const raw = inflateSync(readFileSync(this.pathOf(oid)));
      const type = raw.toString("latin1", 0, raw.indexOf(" ")) as ObjectType;
      this.objects.set(oid, { type, data: raw.subarray(raw.indexOf(0) + 1) });
    }
    return this.objects.get(oid);
  }

  typeOf(oid: string): ObjectType | undefined {
    return this.read(oid)?.type;
  }

  /** The bytes of an object that is known to exist. */
  data(oid: string): Buffer {
    const object = this.read(oid);
    if (!object) throw new Error(`no object ${oid}`);
    return object.data;
  }

  /** The full id of a full or abbreviated one, which git reads in either case. */
  expand(id: string): string | undefined {
    const prefix = id.toLowerCase();
    if (isOid(prefix)) return this.read(prefix) && prefix;
    if (!/^[0-9a-f]{7,39}$/.test(prefix)) return undefined;
    this.flush();
    const folder = dirname(this.pathOf(prefix));
    const rest = existsSync(folder) && readdirSync(folder).find((name) => name.startsWith(prefix.slice(2)));
    return rest ? prefix.slice(0, 2) + rest : undefined;
  }

  write(type: ObjectType, data: Buffer): string {
    const object = { type, data };
    const oid = createHash("sha1").update(frame(object)).digest("hex");
    if (!this.objects.has(oid)) {
      this.objects.set(oid, object);
      this.unwritten.push([oid, object]);
    }
    return oid;
  }

  commit(oid: string): Commit {
    let commit = this.commits.get(oid);
    if (commit) return commit;
    const text = this.data(oid).toString();
    const end = text.indexOf("\n\n");
    const lines = text.slice(0, end).split("\n");
    const header = (key: string) =>
      lines.filter((line) => line.startsWith(`${key} `)).map((line) => line.slice(key.length + 1));
    commit = {
      oid,
      tree: header("tree")[0],
      parents: header("parent"),
      author: parseIdentity(header("author")[0]),
      committer: parseIdentity(header("committer")[0]),
      message: text.slice(end + 2).replace(/\n+$/, ""),
      signed: header("gpgsig").length > 0,
    };
    this.commits.set(oid, commit);
    return commit;
  }

  writeCommit(commit: Omit<Commit, "oid">): string {
    const headers = [
      `tree ${commit.tree}`,
      ...commit.parents.map((parent) => `parent ${parent}`),
      `author ${formatIdentity(commit.author)}`,
      `committer ${formatIdentity(commit.committer)}`,
      ...(commit.signed ? [SIGNATURE] : []),
    ];
    return this.write("commit", Buffer.from(`${headers.join("\n")}\n\n${commit.message}`));
  }

  tree(oid: string): TreeEntry[] {
    let entries = this.trees.get(oid);
    if (entries) return entries;
    entries = [];
    const data = this.data(oid);
    for (let at = 0; at < data.length;) {
      const space = data.indexOf(" ", at);
      const end = data.indexOf(0, space);
      entries.push({
        mode: data.toString("latin1", at, space),
        name: data.toString("utf8", space + 1, end),
        oid: data.toString("hex", end + 1, end + 21),
      });
      at = end + 21;
    }
    this.trees.set(oid, entries);
    return entries;
  }

  private writeTree(entries: TreeEntry[]): string {
    const parts = entries
      .map((entry) => ({ entry, key: sortKey(entry) }))
      .sort((a, b) => Buffer.compare(a.key, b.key))
      .flatMap(({ entry }) => [Buffer.from(`${entry.mode} ${entry.name}\0`), Buffer.from(entry.oid, "hex")]);
    return this.write("tree", Buffer.concat(parts));
  }

  /** The tree that results from applying `changes` to `base`. */
  editTree(base: string, changes: FileChanges): string {
    const entries = new Map(this.tree(base).map((entry) => [entry.name, entry]));
    const folders = new Map<string, FileChanges>();
    for (const [path, change] of Object.entries(changes)) {
      const [name, ...rest] = path.split("/");
      if (rest.length > 0) {
        folders.set(name, Object.assign(folders.get(name) ?? {}, { [rest.join("/")]: change }));
      } else if (change === null) {
        entries.delete(name);
      } else if (typeof change === "string" || Buffer.isBuffer(change)) {
        const mode = entries.get(name)?.mode === "100755" ? "100755" : "100644";
        entries.set(name, { name, mode, oid: this.write("blob", Buffer.from(change)) });
      } else {
        entries.set(name, { name, mode: change.mode.replace(/^0/, ""), oid: change.oid });
      }
    }
    for (const [name, inner] of folders) {
      const old = entries.get(name);
      const oid = this.editTree(old?.mode === TREE_MODE ? old.oid : EMPTY_TREE, inner);
      if (oid === EMPTY_TREE) entries.delete(name);
      else entries.set(name, { name, mode: TREE_MODE, oid });
    }
    return this.writeTree([...entries.values()]);
  }

  /** The entry at `path` under a commit or a tree. The empty path is the root. */
  entryAt(oid: string, path: string): TreeEntry | undefined {
    const root = this.typeOf(oid) === "commit" ? this.commit(oid).tree : oid;
    let entry: TreeEntry | undefined = { name: "", mode: TREE_MODE, oid: root };
    for (const name of path.split("/").filter(Boolean)) {
      if (entry?.mode !== TREE_MODE) return undefined;
      entry = this.tree(entry.oid).find((candidate) => candidate.name === name);
    }
    return entry;
  }

  textAt(oid: string, path: string): string | undefined {
    const entry = this.entryAt(oid, path);
    return entry && entryType(entry) === "blob" ? this.data(entry.oid).toString() : undefined;
  }

  /** Every entry under a tree, named by its whole path. */
  walk(tree: string, prefix = ""): TreeEntry[] {
    return this.tree(tree).flatMap((entry) => [
      { ...entry, name: prefix + entry.name },
      ...(entry.mode === TREE_MODE ? this.walk(entry.oid, `${prefix}${entry.name}/`) : []),
    ]);
  }

  flush(): void {
    for (const [oid, object] of this.unwritten.splice(0)) {
      const path = this.pathOf(oid);
      if (existsSync(path)) continue;
      mkdirSync(dirname(path), { recursive: true });
      // A git process may be reading the store, so it must never see half a file.
      writeFileSync(join(this.dir, "incoming"), deflateSync(frame(object), { level: 1 }));
      renameSync(join(this.dir, "incoming"), path);
    }
  }

  /** Runs git to its end without yielding, which keeps the calling request atomic. */
  git(args: string[], input?: Buffer): { ok: boolean; stdout: string; stderr: string } {
    this.flush();
    const result = spawnSync("git", ["--git-dir", this.dir, ...args], { env: GIT_ENV, input, maxBuffer: 2 ** 29 });
    if (result.error) throw result.error;
    return { ok: result.status === 0, stdout: result.stdout.toString(), stderr: result.stderr.toString() };
  }
}
