/** Finds the handler for a REST request, with GitHub's redirects for a renamed repository. */
import { canSee, notAccessible, requireRead } from "../model/access.ts";
import { ApiError, NotSimulated, found } from "../model/errors.ts";
import type { Hub } from "../model/hub.ts";
import type { Repository } from "../model/repository.ts";
import type { Token } from "../model/types.ts";
import { actionsRoutes } from "./actions.ts";
import { ok, type Call, type Reply } from "./call.ts";
import { checkRoutes, statusRoutes } from "./checks.ts";
import { contentRoutes } from "./contents.ts";
import { gitRoutes } from "./git.ts";
import { issueRoutes } from "./issues.ts";
import { pullRoutes } from "./pulls.ts";
import { repositoryRoutes, userJson } from "./repository.ts";
import { reviewRoutes } from "./reviews.ts";
import { ruleRoutes } from "./rules.ts";

export type RestRequest = { method: string; url: URL; path: string; body: unknown; accept: string };

const GROUPS = [
  repositoryRoutes,
  ruleRoutes,
  gitRoutes,
  statusRoutes,
  checkRoutes,
  contentRoutes,
  issueRoutes,
  pullRoutes,
  reviewRoutes,
  actionsRoutes,
];

function patternFor(template: string): RegExp {
  const source = template.replace(/\/\{(\w+)(\*?)\}/g, (_, name: string, greedy: string) => {
    if (greedy) return template.endsWith("*}") ? `(?:/|$)(?<${name}>.*)` : `/(?<${name}>.+)`;
    return `/(?<${name}>${/_number$|(?<!workflow)_id$/.test(name) ? "\\d+" : "[^/]+"})`;
  });
  return new RegExp(`^${source}$`);
}

/** Every route under a repository. The first that matches wins. */
export const ROUTES = GROUPS.flatMap(({ scopes, handlers }) =>
  Object.entries(handlers).map(([key, handle]) => {
    const [method, template = ""] = key.split(" ");
    const documented = `${method} /repos/{owner}/{repo}${template.replace("*", "")}`;
    return { method, documented, pattern: patternFor(template), scopes, handle };
  }),
);

function serveGlobal(hub: Hub, token: Token, { method, path }: RestRequest): Reply {
  if (method === "GET" && path === "/user") {
    if (token === hub.anonymous) throw new ApiError(401, "Requires authentication");
    if (token.account.kind === "Bot") throw notAccessible(token);
    return ok(userJson(hub, token.account));
  }
  const [, login] = /^\/users\/([^/]+)$/.exec(path) ?? [];
  if (method === "GET" && login) {
    return ok(userJson(hub, found(hub.accounts.get(decodeURIComponent(login).toLowerCase()))));
  }
  throw new NotSimulated(`${method} ${path}`);
}

/** `onRoute` learns the documented name of the route before its handler runs. */
export function serveRest(hub: Hub, token: Token, request: RestRequest, onRoute: (route: string) => void): Reply {
  const { method, path, body, accept } = request;
  const [, name, id, rest = ""] = /^\/(?:repos\/([^/]+\/[^/]+)|repositories\/(\d+))(\/.*)?$/.exec(path) ?? [];
  if (!name && !id) return serveGlobal(hub, token, request);
  const named = name ? hub.repositories.get(name.toLowerCase()) : (hub.nodes.get(`R_${id}`) as Repository | undefined);
  const repo = found(named && canSee(named, token) ? named : undefined);
  const url = new URL(request.url);
  url.pathname = `${url.pathname.slice(0, -path.length)}/repositories/${repo.id}${rest}`;
  if (name && name.toLowerCase() !== repo.fullName.toLowerCase()) {
    const moved = { message: "Moved Permanently", url: url.href };
    return { status: method === "GET" ? 301 : 307, body: moved, headers: { location: url.href } };
  }
  const route = ROUTES.find((candidate) => candidate.method === method && candidate.pattern.test(rest));
  if (!route) throw new NotSimulated(`${method} ${path}`);
  onRoute(route.documented);
  if (method === "GET") requireRead(repo, token, ...route.scopes);
  const groups = Object.entries(route.pattern.exec(rest)?.groups ?? {});
  const params = Object.fromEntries(groups.map(([key, value]) => [key, decodeURIComponent(value)]));
  const query = Object.fromEntries(url.searchParams);
  return route.handle({ hub, repo, token, params, query, body, accept, url } as Call<never>);
}
