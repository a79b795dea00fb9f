/** One API request, from its token to its reply: rate limits, REST or GraphQL, and conditional reads. */
import { createHash } from "node:crypto";
import type { Plan } from "../graphql/execute.ts";
import { ApiError } from "../model/errors.ts";
import { iso, type Hub } from "../model/hub.ts";
import type { Token } from "../model/types.ts";
import { ok, type Reply } from "../rest/call.ts";
import { serveRest, type RestRequest } from "../rest/router.ts";
import { primaryRefusal, resourceOf, secondaryRefusal, type Limits } from "./limits.ts";
import type { Fault, LoggedRequest } from "./traffic.ts";

const API_VERSIONS = ["2022-11-28", "2026-03-10"];
const CONTENT_CHANGES = ["issue_opened", "pull_opened", "comment", "review"];
const CONTENT_MUTATIONS = /\b(addComment|createIssue|createPullRequest|addPullRequestReview)\s*\(/g;
const CONTENT_PATHS = /\/(issues|pulls|comments|reviews|replies)$/;

/** `token` is undefined when the credentials are bad, and `rest.body` when the body is not JSON. */
export type ApiRequest = { logged: LoggedRequest; token?: Token; rest: RestRequest; plan?: Plan; concurrent: number };

export function errorReply({ status, message, extra }: ApiError): Reply {
  const documentation_url = "https://docs.github.com/rest";
  return { status, body: { message, errors: extra.errors, documentation_url, status: String(status) } };
}

/** Serialises a successful read, so that it can carry an ETag or become a 304. */
function conditional(reply: Reply, { method, headers }: LoggedRequest): Reply {
  if (method !== "GET" || reply.status !== 200) return reply;
  const isRaw = Buffer.isBuffer(reply.body);
  const body = isRaw ? (reply.body as Buffer) : Buffer.from(JSON.stringify(reply.body));
  const tag = `"${createHash("sha256").update(body).digest("hex")}"`;
  const all = { ...reply.headers, etag: `W/${tag}` };
  if (headers["if-none-match"]?.includes(tag)) return { status: 304, headers: all };
  return { status: 200, body, headers: isRaw ? { ...all, "content-type": "text/plain; charset=utf-8" } : all };
}

function execute(hub: Hub, limits: Limits, token: Token, { logged, rest, plan }: ApiRequest, fault: Fault): Reply {
  const version = logged.headers["x-github-api-version"];
  if (!logged.headers["user-agent"]) throw new ApiError(403, "Please make sure your request has a User-Agent header.");
  if (version && !API_VERSIONS.includes(String(version))) throw new ApiError(400, `Unsupported API version ${version}`);
  if (rest.body === undefined) throw new ApiError(400, "Problems parsing JSON");
  if (!plan) return serveRest(hub, token, rest, (route) => (logged.route = route));
  if (token === hub.anonymous) throw new ApiError(401, "This endpoint requires you to be authenticated.");
  const { limit, used, remaining, reset } = limits.budget(token, "graphql");
  const { points: cost, nodes: nodeCount } = plan.cost;
  const rateLimit = {
    limit,
    cost,
    nodeCount,
    used: used + cost,
    remaining: Math.max(remaining - cost, 0),
    resetAt: iso(reset * 1000),
  };
  const { partial } = fault;
  const chosen = typeof partial === "string" || partial instanceof RegExp ? { path: partial } : partial;
  return ok(plan.run({ hub, token, rateLimit }, chosen));
}

function limited(hub: Hub, limits: Limits, token: Token, request: ApiRequest, fault: Fault): Reply {
  const { logged, rest, plan } = request;
  const resource = resourceOf(logged);
  if (rest.path === "/rate_limit") {
    const core = limits.budget(token, "core");
    return ok({ resources: { core, graphql: limits.budget(token, "graphql") }, rate: core });
  }
  if (fault.rateLimit === "secondary") return secondaryRefusal(fault.retryAfterS ?? 60, fault.status);
  if (fault.rateLimit === "primary") limits.setBudget(token, resource, 0, fault.retryAfterS ?? 60);
  const enforced = hub.switches.primaryLimits || fault.rateLimit;
  if (enforced && limits.budget(token, resource).remaining === 0) return primaryRefusal(logged, token.account);
  const posts = rest.method === "POST" && CONTENT_PATHS.test(rest.path);
  const content = plan?.isMutation ? (logged.body.match(CONTENT_MUTATIONS)?.length ?? 0) : Number(posts);
  const wait = limits.overSecondary(token.account, logged, content, request.concurrent);
  if (wait > 0 && hub.switches.secondaryLimits) return secondaryRefusal(wait);

  const seen = hub.history.length;
  let reply: Reply;
  try {
    reply = conditional(execute(hub, limits, token, request, fault), logged);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    reply = errorReply(error);
  }
  logged.content = hub.history.slice(seen).filter(({ type }) => CONTENT_CHANGES.includes(type)).length;
  if (reply.status !== 304) limits.spend(token, resource, plan?.cost.points ?? 1);
  limits.countSecondary(token.account, logged);
  return reply;
}

export function serveApi(hub: Hub, limits: Limits, request: ApiRequest, fault: Fault): Reply {
  const { token, logged } = request;
  if (!token) return errorReply(new ApiError(401, "Bad credentials"));
  hub.request++;
  const reply = limited(hub, limits, token, request, fault);
  const resource = resourceOf(logged);
  const headers: Record<string, string> = { "x-github-request-id": String(hub.request), ...reply.headers };
  for (const [name, value] of Object.entries({ ...limits.budget(token, resource), resource })) {
    headers[`x-ratelimit-${name}`] = String(value);
  }
  if (!token.permissions) headers["x-oauth-scopes"] = "repo, workflow";
  if (token.expiresAt && token.account.kind === "User") {
    headers["github-authentication-token-expiration"] = iso(token.expiresAt).replace("T", " ").replace("Z", " UTC");
  }
  return { ...reply, headers };
}
