/** Prints the tables of docs/performance.md. */
import { cpus, totalmem, type } from "node:os";
import { commands } from "./commands.ts";
import { history } from "./history.ts";
import { hour } from "./hour.ts";
import { launcher } from "./launcher.ts";
import { processes } from "./processes.ts";
import { reference } from "./reference.ts";
import { WORK } from "./work.ts";

const asked = process.argv.slice(2);
const commandNames = new Set(Object.keys(WORK).map((name) => name.split(" ")[0]));
const rows = asked.filter((name) => commandNames.has(name));
const PARTS = { reference, processes, launcher, history, commands: () => commands(rows), hour };

const unknown = asked.find((name) => !Object.hasOwn(PARTS, name) && !commandNames.has(name));
if (unknown) {
  console.error(
    `error: there is no part "${unknown}"; choose from ${Object.keys(PARTS).join(", ")}, or name a command`,
  );
  process.exit(2);
}

// Through `exit`, so that a launcher is stopped too.
process.on("SIGTERM", () => process.exit(1));

console.log(
  `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()}, Node ${process.version}\n`,
);
for (const [name, part] of Object.entries(PARTS)) {
  if (asked.length > 0 && !asked.includes(name) && !(name === "commands" && rows.length > 0)) continue;
  console.error(`== ${name}`);
  console.log(await part());
}
