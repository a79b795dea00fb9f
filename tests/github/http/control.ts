/** The `/_sim` endpoints, for a test that runs in another process. */
import type { Switches, TokenOptions } from "../model/hub.ts";
import type { Role } from "../model/types.ts";
import { ok, type Reply } from "../rest/call.ts";
import type { Simulator } from "../simulator.ts";
import type { Fault, Matcher, Schedule } from "./traffic.ts";

type Input = {
  advance_s?: unknown;
  ms?: unknown;
  login?: string;
  role?: Role;
  match?: Matcher;
  fault?: Fault;
} & TokenOptions &
  Schedule;

const bad = (message: string): Reply => ({ status: 400, body: { message } });

export function serveControl(sim: Simulator, route: string, input: Input | undefined): Reply {
  if (!input) return bad("The body must be JSON.");
  switch (route) {
    case "POST /_sim/clock":
      if (typeof input.advance_s !== "number") return bad('Send {"advance_s": seconds}.');
      sim.advance(input.advance_s);
      return ok({ now: new Date(sim.hub.now()).toISOString() });
    case "POST /_sim/latency":
      if (typeof input.ms !== "number") return bad('Send {"ms": milliseconds}.');
      sim.traffic.latencyMs = input.ms;
      return ok({ ms: input.ms });
    case "GET /_sim/requests":
      return ok(sim.requests);
    case "DELETE /_sim/requests":
      sim.traffic.log.length = 0;
      return ok([]);
    case "GET /_sim/history":
      return ok(sim.hub.history);
    case "POST /_sim/switches":
      return ok(Object.assign(sim.hub.switches, input as Partial<Switches>));
    case "POST /_sim/tokens":
      if (!input.login) return bad('Send {"login": name}, with any of role, permissions and expiresInS.');
      return ok({ token: sim.addUser(input.login, input).secret });
    case "POST /_sim/faults":
      if (!input.fault) return bad('Send {"match": {…}, "fault": {…}}, with any of skip and times.');
      sim.fault(input.match ?? {}, input.fault, input);
      return ok({});
    case "DELETE /_sim/faults":
      sim.traffic.clearHooks();
      return ok({});
    default:
      return { status: 404, body: { message: `There is no ${route}.` } };
  }
}
