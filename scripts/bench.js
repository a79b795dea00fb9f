// `npm run bench [-- PART…]`: installs and builds what is missing, then runs bench/main.ts.

import { main, releaseBinary, run } from "./commands.js";
import { checkFingerprint } from "./fingerprint.js";
import { installNodeModules, installOfficialNode24 } from "./tools.js";

await main(() => {
  installNodeModules();
  checkFingerprint();
  const SWARM_BIN = process.env.SWARM_BIN ?? releaseBinary();
  const SWARM_NODE = process.env.SWARM_NODE ?? installOfficialNode24();
  run([SWARM_NODE, "--import", "tsx", "bench/main.ts", ...process.argv.slice(2)], { SWARM_BIN, SWARM_NODE });
});
