/** What goes wrong between Swarm and GitHub. */
import type { Fault, LoggedRequest } from "../github/http/traffic.ts";
import { ACTIONS_LOGIN } from "../github/model/hub.ts";
import type { Read } from "./replay.ts";
import type { Scene } from "./scene.ts";

/** `rough` is the probability on a rough night, when faults that must coincide to do harm often do. */
type Kind = { probability: number; rough?: number; applies(request: LoggedRequest): boolean; variants: Fault[] };

const isApi = ({ kind }: LoggedRequest) => kind === "rest" || kind === "graphql";
const isQuery = ({ kind, write }: LoggedRequest) => kind === "graphql" && !write;
const FAILURES: Fault[] = [
  { status: 500 },
  { status: 502, body: "<h1>Bad gateway</h1>" },
  { status: 503 },
  { reset: true },
];
/** Everything that a wrong "none" would make dangerous. */
const FIELDS =
  "comments reviews labels blockedBy statusCheckRollup contexts config paused rules target prs\\d+ ledger\\d+";

const KINDS: Record<string, Kind> = {
  "failed requests": { probability: 0.05, rough: 0.12, applies: () => true, variants: FAILURES },
  "writes that landed and then failed": {
    probability: 0.03,
    rough: 0.12,
    applies: ({ write }) => write,
    variants: FAILURES.map((failure) => ({ ...failure, land: true })),
  },
  // An Action's clock is not sped up, so its time-out would hold the whole soak for 20 seconds.
  "writes that landed and then timed out": {
    probability: 0.005,
    applies: (request) => request.write && isApi(request) && request.login !== ACTIONS_LOGIN,
    variants: [{ hang: true, land: true }],
  },
  "stale reads": {
    probability: 0.03,
    rough: 0.3,
    applies: (it) => isApi(it) && !it.write,
    variants: [{ stale: true }],
  },
  "partial answers": {
    probability: 0.05,
    applies: isQuery,
    variants: FIELDS.split(" ").map((field) => ({ partial: new RegExp(`(^|\\.)${field}$`) })),
  },
  "primary rate limits": { probability: 0.001, applies: isApi, variants: [{ rateLimit: "primary", retryAfterS: 1 }] },
  "secondary rate limits": {
    probability: 0.0005,
    applies: isApi,
    variants: [403, 429].map((status) => ({ rateLimit: "secondary", retryAfterS: 1, status })),
  },
};

export function injectFaults(scene: Scene, isRough = false): void {
  const { world, dice } = scene;
  // A request gets at most one fault.
  const hit = new WeakSet<LoggedRequest>();
  for (const [name, { probability: usual, rough = usual, applies, variants }] of Object.entries(KINDS)) {
    const probability = isRough ? rough : usual;
    for (const variant of variants) {
      const strikes = (request: LoggedRequest) => {
        const struck = scene.stormy && applies(request) && !hit.has(request);
        if (!struck || !dice.chance(name, probability / variants.length)) return false;
        hit.add(request);
        scene.count(name);
        return true;
      };
      world.fault(strikes, variant, { times: Infinity });
    }
  }
  // The client checked its claim long ago by the time that these arrive, so only the server can refuse them.
  const isDelayed = ({ operation, body }: LoggedRequest) =>
    operation === "push" && body.includes("refs/heads/agent/") && scene.strikes("pushes held for hours", 0.04);
  world.intercept(isDelayed, () => scene.wait(dice.between("push delay", 100, 240)), { times: Infinity });
}

/** Notes which issues each query names, for the checker's windows. */
export function recordReads({ world }: Scene): Read[] {
  const reads: Read[] = [];
  const note = ({ login, body }: LoggedRequest) => {
    const numbers = Array.from(body.matchAll(/\(number:(\d+)\)/g), ([, number]) => Number(number));
    if (login && numbers.length > 0) reads.push({ seq: world.history.length, actor: login, numbers });
  };
  world.intercept(isQuery, note, { times: Infinity });
  return reads;
}
