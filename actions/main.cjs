// Loads the WASM module and lends it what it cannot do for itself. Every decision is made in crates/wasm.
// Most of an Action's time is Node starting, so this is CommonJS and requires things only when they are used.

const { appendFileSync, readFileSync, writeFileSync } = require("node:fs");
const { setFlagsFromString } = require("node:v8");
const { send } = require("./transport.cjs");

const STDOUT = 1;
/** Some twenty times V8's own: optimizing the parsers takes longer than parsing a usual pull request. */
const PARSERS_TIERING_BUDGET = 300_000_000;

/**
 * Loads a module's bindings, and has V8 validate each function at its first call, since most are never called.
 * @param {string} path
 */
function load(path) {
  setFlagsFromString("--wasm-lazy-validation");
  try {
    return require(path);
  } finally {
    // While any flag is changed, Node cannot use the compiled copies of its own modules.
    setFlagsFromString("--no-wasm-lazy-validation");
  }
}

const PARSERS = `${__dirname}/syntax.cjs`;

/** The parsers' module, which is loaded at the first call. */
function parsers() {
  const loaded = require.cache[require.resolve(PARSERS)];
  if (loaded) return loaded.exports;
  setFlagsFromString(`--wasm-tiering-budget=${PARSERS_TIERING_BUDGET}`);
  return load(PARSERS);
}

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
