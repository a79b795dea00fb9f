// `npm run soak [-- OPTION…]`: installs what is missing, then runs tests/soak/main.ts on the Actions' own Node.

import { main, run } from "./commands.js";
import { installNodeModules, installOfficialNode24 } from "./tools.js";

await main(() => {
  installNodeModules();
  const node = process.env.SWARM_NODE ?? installOfficialNode24();
  // The simulator's GraphQL library checks itself at every field unless it is told that this is production.
  const command = [node, "--max-semi-space-size=64", "--import", "tsx", "tests/soak/main.ts"];
  run([...command, ...process.argv.slice(2)], { NODE_ENV: "production" });
});
