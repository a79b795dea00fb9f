// `npm run docs`: regenerates the configuration's JSON Schema and the reference pages.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { main, root, run } from "./commands.js";
import { installNodeModules } from "./tools.js";

await main(async () => {
  installNodeModules();
  run(["cargo", "test", "--quiet", "--locked", "-p", "swarm-model", "--lib", "schema"], { SWARM_WRITE_DOCS: "1" });
  run(["cargo", "build", "--quiet", "--locked", "-p", "swarm-cli"]);
  const { references } = await import("./references.js");
  const pages = references(join(root, "target", "debug", "swarm"));
  for (const [path, text] of Object.entries(pages)) writeFileSync(join(root, path), text);
});
