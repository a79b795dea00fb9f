/** Primary and secondary rate limits. Both are always counted; switches decide whether they are enforced. */
import type { Hub } from "../model/hub.ts";
import type { Account, Token } from "../model/types.ts";
import type { Reply } from "../rest/call.ts";
import type { LoggedRequest } from "./traffic.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const WRITE_POINTS = 5;
const MAX_CONCURRENT = 100;
const SECONDARY = {
  "REST points a minute": { window: MINUTE, limit: 900 },
  "GraphQL points a minute": { window: MINUTE, limit: 2000 },
  "content a minute": { window: MINUTE, limit: 80 },
  "content an hour": { window: HOUR, limit: 500 },
};

export type Resource = "core" | "graphql";
export type Budget = { limit: number; used: number; remaining: number; reset: number };
type Meter = { total: number; spent: { at: number; amount: number }[] };
export type Breach = { login: string; limit: string; at: number };

export const resourceOf = ({ kind }: LoggedRequest): Resource => (kind === "graphql" ? "graphql" : "core");

function pointsOf({ kind, write }: LoggedRequest): [keyof typeof SECONDARY, number] {
  return [kind === "graphql" ? "GraphQL points a minute" : "REST points a minute", write ? WRITE_POINTS : 1];
}

export function primaryRefusal(request: LoggedRequest, account: Account): Reply {
  const message = `API rate limit exceeded for ${account.kind === "Bot" ? "installation" : "user"} ID ${account.id}.`;
  if (request.kind !== "graphql") return { status: 403, body: { message, status: "403" } };
  return { status: 200, body: { errors: [{ type: "RATE_LIMIT", code: "graphql_rate_limit", message }] } };
}

export function secondaryRefusal(retryAfterS: number, status = 403): Reply {
  const message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.";
  return { status, body: { message, status: String(status) }, headers: { "retry-after": String(retryAfterS) } };
}

export class Limits {
  /** Each request that went over a secondary limit, whether or not it was refused. */
  readonly breaches: Breach[] = [];
  private readonly windows = new Map<string, { used: number; reset: number }>();
  private readonly meters = new Map<string, Meter>();

  constructor(private readonly hub: Hub) {}

  /** The hour's allowance, which all of an account's tokens share. */
  private window(token: Token, resource: Resource) {
    const key = `${token.account.id} ${resource}`;
    const now = this.hub.now() / 1000;
    let window = this.windows.get(key);
    if (!window || window.reset <= now) this.windows.set(key, (window = { used: 0, reset: Math.floor(now) + 3600 }));
    return window;
  }

  budget(token: Token, resource: Resource): Budget {
    const { used, reset } = this.window(token, resource);
    return { limit: token.hourlyLimit, used, remaining: Math.max(token.hourlyLimit - used, 0), reset };
  }

  spend(token: Token, resource: Resource, amount: number): void {
    this.window(token, resource).used += amount;
  }

  /** Leaves `remaining` of the allowance until `resetInS` from now. */
  setBudget(token: Token, resource: Resource, remaining: number, resetInS = 3600): void {
    const reset = Math.ceil(this.hub.now() / 1000 + resetInS);
    Object.assign(this.window(token, resource), { used: token.hourlyLimit - remaining, reset });
  }

  private meter(account: Account, name: keyof typeof SECONDARY): Meter {
    const key = `${account.id} ${name}`;
    const meter = this.meters.get(key) ?? { total: 0, spent: [] };
    this.meters.set(key, meter);
    const cutoff = this.hub.now() - SECONDARY[name].window;
    while (meter.spent.length > 0 && meter.spent[0].at <= cutoff) meter.total -= meter.spent.shift()?.amount ?? 0;
    return meter;
  }

  private count(account: Account, name: keyof typeof SECONDARY, amount: number): void {
    const meter = this.meter(account, name);
    meter.total += amount;
    meter.spent.push({ at: this.hub.now(), amount });
  }

  /** Notes any secondary limit that a request goes over, and returns the seconds that it should have waited. */
  overSecondary(account: Account, request: LoggedRequest, content: number, concurrent: number): number {
    const now = this.hub.now();
    const demands = [pointsOf(request)];
    if (content > 0) demands.push(["content a minute", content], ["content an hour", content]);
    const over = demands.find(
      ([name, amount]) => this.meter(account, name).total + amount > SECONDARY[name].limit,
    )?.[0];
    const limit = over ?? (concurrent > MAX_CONCURRENT ? "concurrent requests" : undefined);
    if (!limit) return 0;
    this.breaches.push({ login: account.login, limit, at: now });
    if (!over) return 1;
    const oldest = this.meter(account, over).spent[0]?.at ?? now;
    return Math.ceil((oldest + SECONDARY[over].window - now) / 1000);
  }

  countSecondary(account: Account, request: LoggedRequest): void {
    const { content } = request;
    this.count(account, ...pointsOf(request));
    if (content === 0) return;
    this.count(account, "content a minute", content);
    this.count(account, "content an hour", content);
  }
}
