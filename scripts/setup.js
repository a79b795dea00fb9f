// `npm run setup [-- GROUP…]`: installs what is missing from the named groups, or from all of them.

import { Failure, main } from "./commands.js";
import * as tools from "./tools.js";

/** @type {Record<string, () => void>} */
const GROUPS = {
  npm: tools.installNodeModules,
  wasm() {
    tools.installWasmTarget();
    tools.installWasmBindgen();
    tools.installWasmPack();
    tools.installWasmOpt();
  },
  "test-tools"() {
    const missing = tools.TEST_TOOLS.filter((tool) => !tools.installTool(tool));
    if (missing.length > 0) console.error(`Not installed, so their tests will skip: ${missing.join(", ")}`);
  },
};

await main(() => {
  const asked = process.argv.slice(2);
  const known = Object.keys(GROUPS);
  const unknown = asked.find((group) => !known.includes(group));
  if (unknown) throw new Failure(`there is no group "${unknown}"; choose from ${known.join(", ")}`);
  for (const group of asked.length > 0 ? asked : known) GROUPS[group]();
});
