/** The HTTP front: sorts requests into git, API and control, and runs each through the log and the hooks. */
import type { IncomingMessage, ServerResponse } from "node:http";
import { STATUS_CODES } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { serveGit } from "../git/smart-http.ts";
import { plan, type GraphqlInput } from "../graphql/execute.ts";
import { NotSimulated } from "../model/errors.ts";
import type { Hub } from "../model/hub.ts";
import { withStaleRefs } from "../model/refs.ts";
import type { CheckRun, Token } from "../model/types.ts";
import type { Reply } from "../rest/call.ts";
import type { Simulator } from "../simulator.ts";
import { serveApi } from "./api.ts";
import { serveControl } from "./control.ts";
import type { Fault, LoggedRequest } from "./traffic.ts";

const GZIP_FROM_BYTES = 1024;
const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

type Incoming = { message: IncomingMessage; url: URL; path: string; body: Buffer; token?: Token };
type Exchange = { logged: LoggedRequest; handle(fault: Fault): Reply | Promise<Reply> };

function authenticate(hub: Hub, header?: string): Token | undefined {
  if (!header) return hub.anonymous;
  const [scheme, value = ""] = header.split(/ +/);
  const candidates = /^basic$/i.test(scheme) ? Buffer.from(value, "base64").toString().split(":") : [value];
  const token = candidates.map((secret) => hub.tokens.get(secret)).find(Boolean);
  return token && (token.expiresAt ?? Infinity) > hub.now() ? token : undefined;
}

function parseJson(body: Buffer): object | undefined {
  try {
    return body.length === 0 ? {} : (JSON.parse(body.toString()) ?? {});
  } catch {
    return undefined;
  }
}

function logEntry(sim: Simulator, incoming: Incoming, fields: Partial<LoggedRequest>): LoggedRequest {
  const { message, url, path, body, token } = incoming;
  const entry = {
    kind: "rest",
    method: message.method,
    path: path + url.search,
    login: token?.account.login || null,
    status: null,
    points: 0,
    write: message.method !== "GET",
    content: 0,
    at: sim.hub.now(),
    start: sim.traffic.tick(),
    end: null,
    ...fields,
  };
  const text = fields.kind === "git" ? body.toString("latin1", 0, 4096) : body.toString();
  return Object.defineProperties(entry, {
    body: { value: text },
    headers: { value: message.headers },
  }) as LoggedRequest;
}

function gitExchange(sim: Simulator, incoming: Incoming, name: string, endpoint: string): Exchange {
  const { message, url, body, token } = incoming;
  const advertise = endpoint === "info/refs";
  const service = advertise ? (url.searchParams.get("service") ?? "") : endpoint;
  const verb = service === "git-receive-pack" ? "push" : "fetch";
  // Git first tries without credentials. A hook on a push wants the request that follows the challenge.
  const challenged = verb === "push" && token === sim.hub.anonymous;
  const operation = challenged ? "challenge" : advertise ? `advertise-${verb}` : verb;
  const request = { service, advertise, body, protocol: message.headers["git-protocol"]?.toString() };
  return {
    logged: logEntry(sim, incoming, { kind: "git", operation, write: operation === "push" }),
    handle: () => serveGit(sim.hub.repositories.get(name.toLowerCase()), token, request),
  };
}

function apiExchange(sim: Simulator, incoming: Incoming): Exchange {
  const { message, url, path, token } = incoming;
  const body = parseJson(incoming.body);
  const rest = { method: message.method ?? "GET", url, path, body, accept: message.headers.accept ?? "" };
  const isGraphql = rest.method === "POST" && ["/graphql", "/api/graphql"].includes(url.pathname);
  const planned = isGraphql ? plan((body ?? {}) as GraphqlInput) : undefined;
  const fields: Partial<LoggedRequest> = planned
    ? { kind: "graphql", operation: planned.name, write: planned.isMutation, points: planned.cost.points }
    : {};
  const logged = logEntry(sim, incoming, fields);
  return {
    logged,
    handle(fault) {
      const concurrent = [...sim.inFlight].filter(({ login }) => login === logged.login).length;
      const serve = () => serveApi(sim.hub, sim.limits, { logged, token, rest, plan: planned, concurrent }, fault);
      return fault.stale && !logged.write ? withStaleRefs(sim.repo, serve) : serve();
    },
  };
}

/** Like the real log store, this refuses a request that still carries GitHub's token. */
function downloadExchange(sim: Simulator, incoming: Incoming): Exchange {
  const job = sim.hub.nodes.get(incoming.path.replace("/logs/", "")) as CheckRun | undefined;
  const status = incoming.message.headers.authorization ? 403 : job ? 200 : 404;
  const body = Buffer.from(status === 200 ? (job?.log ?? "") : "");
  return {
    logged: logEntry(sim, incoming, { kind: "download" }),
    handle: () => ({ status, body, headers: { "content-type": "text/plain" } }),
  };
}

function send(hub: Hub, message: IncomingMessage, response: ServerResponse, reply: Reply): void {
  const headers: Record<string, string> = { date: new Date(hub.now()).toUTCString(), ...reply.headers };
  if (reply.body === undefined) return void response.writeHead(reply.status, headers).end();
  let body = Buffer.isBuffer(reply.body) ? reply.body : Buffer.from(JSON.stringify(reply.body));
  headers["content-type"] ??= "application/json; charset=utf-8";
  const compressible = body.length >= GZIP_FROM_BYTES && !headers["content-type"].includes("x-git");
  if (compressible && message.headers["accept-encoding"]?.includes("gzip")) {
    body = gzipSync(body, { level: 1 });
    headers["content-encoding"] = "gzip";
  }
  response.writeHead(reply.status, { ...headers, "content-length": body.length }).end(body);
}

/** The reply, or nothing where a fault withholds it. */
async function exchangeWithHooks(sim: Simulator, { logged, handle }: Exchange): Promise<Reply | "reset" | "hang"> {
  const { fault, run } = sim.traffic.claim(logged);
  if (sim.traffic.latencyMs > 0) await sleep(sim.traffic.latencyMs);
  await run("before");
  const injected = fault.status && !fault.rateLimit ? fault.status : undefined;
  const canned = injected && {
    status: injected,
    body:
      typeof fault.body === "string" ? Buffer.from(fault.body) : (fault.body ?? { message: STATUS_CODES[injected] }),
    headers: fault.headers,
  };
  const failure = fault.reset ? "reset" : fault.hang ? "hang" : canned;
  if (failure && fault.land) await handle({});
  const outcome = failure || (await handle(fault));
  sim.hub.deliver();
  await run("after");
  return outcome;
}

/** A gap in the simulator must be seen, so it is kept and printed as well as refused. */
function gapReply(hub: Hub, error: unknown, request?: LoggedRequest): Reply {
  const message = error instanceof NotSimulated ? error.message : `Simulator fault: ${(error as Error).stack}`;
  hub.gaps.push(message);
  console.error(message);
  return { status: error instanceof NotSimulated && request?.kind === "rest" ? 404 : 400, body: { message } };
}

export async function serve(sim: Simulator, message: IncomingMessage, response: ServerResponse, isDownload: boolean) {
  const { hub, traffic } = sim;
  const raw = await buffer(message).catch(() => undefined);
  if (!raw) return;
  let logged: LoggedRequest | undefined;
  let outcome: Reply | "reset" | "hang";
  try {
    const url = new URL(message.url ?? "/", message.headers.host ? `http://${message.headers.host}` : hub.url);
    const path = url.pathname.replace(/^\/api(\/v3(?=\/)|(?=\/graphql$))/, "");
    const body = message.headers["content-encoding"] === "gzip" ? gunzipSync(raw) : raw;
    if (path.startsWith("/_sim/")) {
      return send(hub, message, response, serveControl(sim, `${message.method} ${path}`, parseJson(body)));
    }
    const incoming = { message, url, path, body, token: authenticate(hub, message.headers.authorization) };
    const [, name, endpoint] = GIT_PATH.exec(path) ?? [];
    const exchange = isDownload
      ? downloadExchange(sim, incoming)
      : name
        ? gitExchange(sim, incoming, name, endpoint)
        : apiExchange(sim, incoming);
    logged = exchange.logged;
    traffic.log.push(logged);
    sim.inFlight.add(logged);
    outcome = await exchangeWithHooks(sim, exchange);
  } catch (error) {
    outcome = gapReply(hub, error, logged);
  }
  if (logged) sim.inFlight.delete(logged);
  if (outcome === "hang") return;
  if (logged) Object.assign(logged, { status: outcome === "reset" ? 0 : outcome.status, end: traffic.tick() });
  if (outcome === "reset") message.socket.destroy();
  else send(hub, message, response, outcome);
}
