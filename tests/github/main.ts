/** `npm run -s sim`: starts a simulator, prints how to reach it, and runs until it is signalled. */
import { githubSchema } from "./graphql/schema.ts";
import { Simulator } from "./simulator.ts";

const sim = await Simulator.start();
// Built now, so that a benchmark's first request does not pay for it.
githubSchema();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => {
    sim.close();
    process.exit(0);
  });
}
console.log(JSON.stringify(sim.describe()));
