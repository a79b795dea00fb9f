// `npm run demo`: installs and builds what is missing, then tells the story in tests/support/demo.ts.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { main, run } from "./commands.js";
import { actionNames, dist } from "./fingerprint.js";
import { installNodeModules } from "./tools.js";

await main(() => {
  installNodeModules();
  if (!process.env.SWARM_BIN) run(["cargo", "build", "--locked", "-p", "swarm-cli"]);
  const isBuilt = actionNames().every((name) => existsSync(join(dist, `${name}.cjs`)));
  if (!isBuilt) run([process.execPath, "scripts/build.js"]);
  run([process.execPath, "--import", "tsx", "tests/support/demo.ts"]);
});
