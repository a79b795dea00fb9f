/**
 * Git's smart HTTP. Fetches go to the real `git upload-pack`. A push is unpacked by git and its commands become one ref
 * transaction, so that pushes and API writes are atomic against each other and obey the same rules.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { canSee, canWrite } from "../model/access.ts";
import { RefRefusal, updateRefs, type RefUpdate } from "../model/refs.ts";
import type { Repository } from "../model/repository.ts";
import type { Token } from "../model/types.ts";
import type { Reply } from "../rest/call.ts";
import { GIT_ENV, ZERO_OID } from "./objects.ts";

export type GitRequest = { service: string; advertise: boolean; protocol?: string; body: Buffer };

const FLUSH = "0000";
const PUSH_CAPABILITIES = "report-status delete-refs atomic ofs-delta quiet object-format=sha1";

/** Version 2 of the protocol opens with capabilities alone, which are the same for every repository. */
let greeting: Promise<Buffer> | undefined;

const packet = (line: string) => (Buffer.byteLength(line) + 4).toString(16).padStart(4, "0") + line;
const refusal = (status: number, text: string): Reply => ({
  status,
  body: Buffer.from(`${text}\n`),
  headers: { "content-type": "text/plain", "www-authenticate": 'Basic realm="GitHub"' },
});

async function uploadPack(repo: Repository, { advertise, protocol, body }: GitRequest): Promise<Buffer> {
  const args = ["upload-pack", "--stateless-rpc", ...(advertise ? ["--advertise-refs"] : []), repo.gitDir()];
  const child = spawn("git", args, { env: { ...GIT_ENV, GIT_PROTOCOL: protocol }, stdio: ["pipe", "pipe", "ignore"] });
  // Git may exit without reading its input.
  child.stdin.on("error", () => {}).end(body);
  const [output] = await Promise.all([buffer(child.stdout), once(child, "close")]);
  return output;
}

function advertisePush(repo: Repository): Buffer {
  const refs = repo.refs.list().filter(([name]) => !name.startsWith("refs/pull/"));
  const lines = (refs.length > 0 ? refs : [["capabilities^{}", ZERO_OID]]).map(([name, oid], index) =>
    packet(`${oid} ${name}${index === 0 ? `\0${PUSH_CAPABILITIES}` : ""}\n`),
  );
  return Buffer.from(lines.join("") + FLUSH);
}

function parsePush(body: Buffer): { updates: RefUpdate[]; atomic: boolean; pack: Buffer } {
  const updates: RefUpdate[] = [];
  let atomic = false;
  let at = 0;
  for (let size; (size = parseInt(body.toString("latin1", at, at + 4), 16)) > 0; at += size) {
    const [command, capabilities = ""] = body
      .toString("utf8", at + 4, at + size)
      .trimEnd()
      .split("\0");
    const [before, after, name] = command.split(" ");
    atomic ||= capabilities.split(" ").includes("atomic");
    // The client decides whether to force; the server compares only the old value.
    if (before !== "shallow") updates.push({ name, before, after, force: true });
  }
  return { updates, atomic, pack: body.subarray(at + FLUSH.length) };
}

function transact(repo: Repository, token: Token, updates: RefUpdate[]): string[] {
  try {
    updateRefs(repo, token, updates, "push");
    return updates.map(({ name }) => `ok ${name}\n`);
  } catch (error) {
    if (!(error instanceof RefRefusal)) throw error;
    const why = error.reason === "rule" ? "push declined due to repository rule violations" : error.message;
    return updates.map(({ name }) => `ng ${name} ${name === error.ref ? why : "atomic transaction failed"}\n`);
  }
}

function receivePack(repo: Repository, token: Token, body: Buffer): Buffer {
  const { updates, atomic, pack } = parsePush(body);
  // Before a large push, git probes with no commands.
  if (updates.length === 0) return Buffer.alloc(0);
  const hasObjects = pack.length >= 12 && pack.readUInt32BE(8) > 0;
  const unpacked = !hasObjects || repo.store.git(["unpack-objects", "-q"], pack).ok;
  const batches = atomic ? [updates] : updates.map((update) => [update]);
  const report = unpacked
    ? ["unpack ok\n", ...batches.flatMap((batch) => transact(repo, token, batch))]
    : ["unpack failed\n", ...updates.map(({ name }) => `ng ${name} unpacker error\n`)];
  return Buffer.from(report.map(packet).join("") + FLUSH);
}

/** `token` is undefined when the request's credentials are bad. */
export async function serveGit(repo: Repository | undefined, token: Token | undefined, request: GitRequest) {
  const { service, advertise, protocol } = request;
  const isPush = service === "git-receive-pack";
  if (!token) return refusal(401, "Invalid username or token.");
  const visible = repo && canSee(repo, token);
  if (!token.secret && (isPush || !visible)) return refusal(401, "No anonymous access.");
  if (!visible) return refusal(404, "Repository not found.");
  if (isPush && !canWrite(repo, token, "contents")) {
    return refusal(403, `Permission to ${repo.fullName}.git denied to ${token.account.login}.`);
  }
  const push = () => (advertise ? advertisePush(repo) : receivePack(repo, token, request.body));
  const isGreeting = advertise && !isPush && protocol?.includes("version=2");
  const fetch = () => (isGreeting ? (greeting ??= uploadPack(repo, request)) : uploadPack(repo, request));
  const output = isPush ? push() : await fetch();
  const needsBanner = advertise && !isGreeting;
  return {
    status: 200,
    body: Buffer.concat([Buffer.from(needsBanner ? packet(`# service=${service}\n`) + FLUSH : ""), output]),
    headers: { "content-type": `application/x-${service}-${advertise ? "advertisement" : "result"}` },
  };
}
