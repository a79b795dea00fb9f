// `npm run bench [-- PART…]`: installs and builds what is missing, then runs bench/main.ts.

import { join } from "node:path";
import { capture, main, run } from "./commands.js";
import { checkFingerprint } from "./fingerprint.js";
import { installNodeModules, installOfficialNode24 } from "./tools.js";

function buildBinary() {
  run(["cargo", "build", "--locked", "--release", "-p", "swarm-cli"]);
  const target = JSON.parse(capture(["cargo", "metadata", "--no-deps", "--format-version", "1"])).target_directory;
  return join(target, "release", "swarm");
}

await main(() => {
  installNodeModules();
  checkFingerprint();
  const SWARM_BIN = process.env.SWARM_BIN ?? buildBinary();
  const SWARM_NODE = process.env.SWARM_NODE ?? installOfficialNode24();
  run([SWARM_NODE, "--import", "tsx", "bench/main.ts", ...process.argv.slice(2)], { SWARM_BIN, SWARM_NODE });
});
