/** A repository's refs. Memory is the authority; the bare repository gets a copy whenever git is about to read it. */
import { existsSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ZERO_OID, layOutBare, type ObjectStore } from "./objects.ts";

export const HEADS = "refs/heads/";

/** The rules of `git check-ref-format`, and GitHub's demand for `refs/` and two slashes. */
export function isValidRefName(name: string): boolean {
  // eslint-disable-next-line no-control-regex -- git forbids control characters in names
  const forbidden = /[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|\/\/|\/\.|\.lock(\/|$)|[./]$/;
  return /^refs\/.+\/.+/.test(name) && !forbidden.test(name);
}

function foldersOf(name: string): string[] {
  return [...name.matchAll(/\//g)].map((slash) => name.slice(0, slash.index));
}

export class RefTable {
  private readonly refs = new Map<string, string>();
  private readonly folderSizes = new Map<string, number>();
  private dirty = true;

  constructor(
    private readonly dir: string,
    private readonly store: ObjectStore,
  ) {}

  get(name: string): string | undefined {
    return this.refs.get(name);
  }

  /** Writes with no check and no side effect. The zero id deletes. */
  set(name: string, oid: string): void {
    const growth = Number(oid !== ZERO_OID) - Number(this.refs.has(name));
    if (oid === ZERO_OID) this.refs.delete(name);
    else this.refs.set(name, oid);
    for (const folder of foldersOf(name)) this.folderSizes.set(folder, (this.folderSizes.get(folder) ?? 0) + growth);
    this.dirty = true;
  }

  /** Whether `name` would be both a ref and a folder of refs. */
  clashes(name: string): boolean {
    return Boolean(this.folderSizes.get(name)) || foldersOf(name).some((folder) => this.refs.has(folder));
  }

  /** Names and ids under a plain string prefix, in name order. */
  list(prefix = "refs/"): [string, string][] {
    const found: [string, string][] = [];
    this.refs.forEach((oid, name) => name.startsWith(prefix) && found.push([name, oid]));
    return found.sort(([a], [b]) => (a < b ? -1 : 1));
  }

  /** Brings the bare repository up to date and returns its path. */
  flush(defaultBranch: string): string {
    this.store.flush();
    if (!existsSync(this.dir)) {
      layOutBare(this.dir, defaultBranch);
      symlinkSync(join(this.store.dir, "objects"), join(this.dir, "objects"), "junction");
    }
    this.replace("HEAD", `ref: ${HEADS}${defaultBranch}\n`);
    if (this.dirty) {
      const lines = this.list().map(([name, oid]) => `${oid} ${name}\n`);
      this.replace("packed-refs", lines.join(""));
      this.dirty = false;
    }
    return this.dir;
  }

  private replace(file: string, text: string): void {
    writeFileSync(join(this.dir, "incoming"), text);
    renameSync(join(this.dir, "incoming"), join(this.dir, file));
  }
}
