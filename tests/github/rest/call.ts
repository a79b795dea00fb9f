/** What a REST handler receives and returns, and paging by `Link`. */
import type { Hub } from "../model/hub.ts";
import type { Repository } from "../model/repository.ts";
import type { Scope, Token } from "../model/types.ts";

export type Call<Body = unknown> = {
  hub: Hub;
  repo: Repository;
  token: Token;
  params: Record<string, string>;
  query: Record<string, string | undefined>;
  body: Body;
  accept: string;
  /** The request's own URL, in the `/repositories/{id}` form that GitHub's links use. */
  url: URL;
};

/** A Buffer body is sent as it is; any other, as JSON. */
export type Reply = { status: number; body?: unknown; headers?: Record<string, string> };

/**
 * Handlers under `/repos/{owner}/{repo}`, keyed by method and the rest of the path as the OpenAPI description spells
 * it. `{name*}` may hold slashes. In a private repository a read needs one of `scopes`.
 */
export type Routes = { scopes: Scope[]; handlers: Record<string, (call: Call<never>) => Reply> };

export const ok = (body: unknown): Reply => ({ status: 200, body });
export const created = (body: unknown): Reply => ({ status: 201, body });
export const noContent: Reply = { status: 204 };

export const pageSize = ({ query }: Call): number => Math.min(Math.max(Number(query.per_page) || 30, 1), 100);

/** A `Link` header from the query parameters that differ for each relation. */
export function linkHeader(call: Call, relations: Record<string, Record<string, string> | false>) {
  const links = Object.entries(relations).flatMap(([relation, changes]) => {
    if (!changes) return [];
    const url = new URL(call.url);
    for (const name of ["before", "after"]) url.searchParams.delete(name);
    for (const [name, value] of Object.entries(changes)) url.searchParams.set(name, value);
    return `<${url}>; rel="${relation}"`;
  });
  return links.length > 0 ? { link: links.join(", ") } : undefined;
}

/** One page of `items`. `wrap` builds the body where it is not a bare array. */
export function page<T>(
  call: Call,
  items: T[],
  shape: (item: T) => unknown,
  wrap?: (page: unknown[]) => unknown,
): Reply {
  const size = pageSize(call);
  const number = Math.max(Number(call.query.page) || 1, 1);
  const last = Math.max(Math.ceil(items.length / size), 1);
  const to = (target: number) => ({ page: String(target) });
  const headers = linkHeader(call, {
    prev: number > 1 && to(number - 1),
    next: number < last && to(number + 1),
    last: number < last && to(last),
    first: number > 1 && to(1),
  });
  const shaped = items.slice((number - 1) * size, number * size).map((item) => shape(item));
  return { status: 200, body: wrap ? wrap(shaped) : shaped, headers };
}

/** A page inside `{ total_count, [key]: [...] }`. */
export function countedPage<T>(call: Call, key: string, items: T[], shape: (item: T) => unknown): Reply {
  return page(call, items, shape, (shaped) => ({ total_count: items.length, [key]: shaped }));
}
