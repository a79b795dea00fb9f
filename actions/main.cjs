// Loads the WASM module and lends it what it cannot do for itself. Every decision is made in crates/wasm.
// Most of an Action's time is Node starting, so this is CommonJS and requires things only when they are used.

const { appendFileSync, readFileSync, writeFileSync } = require("node:fs");
const { setFlagsFromString } = require("node:v8");
const { send } = require("./transport.cjs");

const STDOUT = 1;
/**
 * Each V8 flag that a module is loaded under, and its default in Node 24. Functions are validated at their first call,
 * since most are never called. They are optimized far later than usual, since the process cannot exit during that.
 */
const FLAGS = [
  ["--wasm-lazy-validation", "--no-wasm-lazy-validation"],
  ["--wasm-tiering-budget=300000000", "--wasm-tiering-budget=13000000"],
];

/** @param {string} path a module's bindings */
function load(path) {
  for (const [ours] of FLAGS) setFlagsFromString(ours);
  try {
    return require(path);
  } finally {
    // While any flag is changed, Node cannot use the compiled copies of its own modules.
    for (const [, usual] of FLAGS) setFlagsFromString(usual);
  }
}

const PARSERS = `${__dirname}/syntax.cjs`;

/** The parsers' module, which is loaded at the first call. */
const parsers = () => require.cache[require.resolve(PARSERS)]?.exports ?? load(PARSERS);

/**
 * Whether two versions of a file mean the same.
 * @param {string} path
 * @param {Uint8Array} before
 * @param {Uint8Array} after
 * @returns {boolean}
 */
function equivalent(path, before, after) {
  const bindings = parsers();
  try {
    return bindings.equivalent(path, before, after);
  } catch {
    // A trap leaves the instance in an unknown state, so the next call gets a new one. In doubt, a change is material.
    delete require.cache[require.resolve(PARSERS)];
    return false;
  }
}

/** The other side of this is `Host` in crates/wasm/src/host.rs. */
const host = {
  send,
  equivalent,
  /** @param {string} markdown */
  unquotedHtml: (markdown) => parsers().unquotedHtml(markdown),
  /** @param {string} name */
  env: (name) => process.env[name],
  /** @param {string} path */
  read: (path) => readFileSync(path, "utf8"),
  append: appendFileSync,
  /** @param {string} text */
  print: (text) => writeFileSync(STDOUT, text),
  uptime: () => process.uptime(),
  /** @param {number} milliseconds */
  sleep: (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds)),
  /** @param {number} status */
  exit: (status) => process.exit(status),
};

/**
 * Runs one Action, which ends the process.
 * @param {string} action
 */
function run(action) {
  // A trap with no panic behind it, such as running out of memory, cannot be reported from inside the module.
  process.on("uncaughtException", (error) => {
    host.print(`::error::Swarm crashed: ${String(error).replace(/[%#\r\n]/g, " ")}\n`);
    host.exit(1);
  });
  load(`${__dirname}/swarm.cjs`).run(action, host);
}

module.exports = { host, run };
