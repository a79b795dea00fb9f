/** The request log, and the hooks by which a test delays, fails or holds a chosen request. */
import type { IncomingHttpHeaders } from "node:http";
import type { PartialAnswer } from "../graphql/execute.ts";

export type LoggedRequest = {
  kind: "rest" | "graphql" | "git" | "download";
  method: string;
  /** With its query string, and without an Enterprise Server prefix. */
  path: string;
  login: string | null;
  /** Null until answered; 0 if the connection was reset. */
  status: number | null;
  /** A GraphQL operation's name; for git, `advertise-push`, `push`, `advertise-fetch` or `fetch`. */
  operation?: string;
  /** A REST route as the OpenAPI description names it. */
  route?: string;
  /** GraphQL points. */
  points: number;
  write: boolean;
  /** How many issues, pull requests, comments and reviews it created. */
  content: number;
  /** Arrival by the simulator's clock. */
  at: number;
  /** Arrival and answer, in one sequence shared by all requests. */
  start: number;
  end: number | null;
  /** These two are not enumerable, so they stay out of JSON and of assertion messages. */
  readonly body: string;
  readonly headers: IncomingHttpHeaders;
};

type Text = string | RegExp;
/** Every given key must match. `path` and `body` match a substring; other strings, the whole value. */
export type Matcher =
  | ((request: LoggedRequest) => boolean)
  | Partial<Record<"kind" | "method" | "path" | "login" | "operation" | "body", Text> & { write: boolean }>;

export type Fault = {
  /** Answers with this status, and `body` and `headers` if given, in place of the real answer. */
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** Drops the connection. */
  reset?: boolean;
  /** Never answers. */
  hang?: boolean;
  /** Carries the request out before failing it. */
  land?: boolean;
  /** Reads refs as they were before the latest transaction. */
  stale?: boolean;
  partial?: string | RegExp | PartialAnswer;
  rateLimit?: "primary" | "secondary";
  retryAfterS?: number;
};

/** Lets `skip` matching requests pass, and then applies to the next `times`. */
export type Schedule = { skip?: number; times?: number };
export type Moment = "before" | "after";
export type Hook = { hits: number; remove(): void };

type Entry = Hook & {
  matcher: Matcher;
  skip: number;
  times: number;
  fault?: Fault;
  when?: Moment;
  action?: (request: LoggedRequest) => unknown;
};

export function matches(matcher: Matcher, request: LoggedRequest): boolean {
  if (typeof matcher === "function") return matcher(request);
  return Object.entries(matcher).every(([key, wanted]) => {
    const actual = request[key as keyof LoggedRequest];
    if (wanted instanceof RegExp) return wanted.test(String(actual));
    return key === "path" || key === "body" ? String(actual).includes(String(wanted)) : actual === wanted;
  });
}

/** The length of the longest chain of requests in which each began after the one before had been answered. */
export function roundTrips(requests: LoggedRequest[]): number {
  let count = 0;
  let answered = -1;
  for (const { start, end } of requests.toSorted((a, b) => (a.end ?? Infinity) - (b.end ?? Infinity))) {
    if (start < answered) continue;
    count++;
    answered = end ?? Infinity;
  }
  return count;
}

export class Traffic {
  readonly log: LoggedRequest[] = [];
  latencyMs = 0;
  private sequence = 0;
  private readonly hooks = new Set<Entry>();

  tick(): number {
    return ++this.sequence;
  }

  add(matcher: Matcher, { skip = 0, times = 1 }: Schedule, effect: Pick<Entry, "fault" | "when" | "action">): Hook {
    const hook: Entry = { matcher, skip, times, ...effect, hits: 0, remove: () => this.hooks.delete(hook) };
    this.hooks.add(hook);
    return hook;
  }

  clearHooks(): void {
    this.hooks.clear();
  }

  /** Uses up the hooks that apply to a request that has just arrived. */
  claim(request: LoggedRequest): { fault: Fault; run(when: Moment): Promise<void> } {
    const due: Entry[] = [];
    for (const hook of this.hooks) {
      if (!matches(hook.matcher, request) || hook.skip-- > 0) continue;
      if (hook.fault && due.some(({ fault }) => fault)) continue;
      if (++hook.hits >= hook.times) hook.remove();
      due.push(hook);
    }
    return {
      fault: due.find(({ fault }) => fault)?.fault ?? {},
      async run(when) {
        for (const hook of due) if (hook.when === when) await hook.action?.(request);
      },
    };
  }
}
