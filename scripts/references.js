// The reference pages, made from the sources that define what they describe.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { root } from "./commands.js";
import { actionNames } from "./fingerprint.js";

/**
 * @typedef {object} Schema
 * @property {string} [type]
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema | false} [additionalProperties]
 */
/** @typedef {Record<string, { description: string, default?: string }>} Fields */

/** @param {string} path */
const read = (path) => readFileSync(join(root, path), "utf8");

/**
 * @param {string} title
 * @param {string} source
 * @param {string[]} blocks
 */
function page(title, source, blocks) {
  return [`<!-- Generated from ${source} by \`npm run docs\`. -->\n# ${title}`, ...blocks].join("\n\n") + "\n";
}

/**
 * @param {string[]} columns
 * @param {string[][]} rows
 */
function table(columns, rows) {
  /** @param {string[]} cells */
  const line = (cells) =>
    `| ${cells.map((cell) => cell.trim().replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;
  return [columns, columns.map(() => "---"), ...rows].map(line).join("\n");
}

/**
 * @param {Schema} schema
 * @returns {string}
 */
function typeName({ type, items, additionalProperties }) {
  if (items) return `list of ${typeName(items)}s`;
  if (additionalProperties) return `table of ${typeName(additionalProperties)}s`;
  return type === "object" ? "table" : String(type);
}

/**
 * A value as TOML writes it; nothing for one that is absent or empty.
 * @param {unknown} value
 */
function tomlValue(value) {
  const json = JSON.stringify(value) ?? "[]";
  return ["[]", "{}", '""'].includes(json) ? "" : `\`${json.replace(/"(\w+)":/g, "$1 = ")}\``;
}

/**
 * One table's keys, and then the tables inside it.
 * @param {string} heading
 * @param {string[]} path
 * @param {Schema} schema
 * @returns {string[]}
 */
function sections(heading, path, { description = "", properties = {} }) {
  const rows = [];
  const inner = [];
  for (const [key, field] of Object.entries(properties)) {
    const { items, additionalProperties: named } = field;
    const name = [...path, key].join(".");
    if (field.properties) {
      inner.push(...sections(`\`[${name}]\``, [name], field));
    } else if (named && named.properties) {
      const both = { ...named, description: `${field.description}\n\n${named.description}` };
      inner.push(...sections(`\`[${name}.NAME]\``, [name, "NAME"], both));
    } else {
      rows.push([`\`${key}\``, typeName(field), tomlValue(field.default), field.description ?? ""]);
      if (items?.properties) inner.push(...sections(`\`[[${name}]]\``, [name], items));
    }
  }
  return [`## ${heading}`, description, table(["Key", "Type", "Default", "Meaning"], rows), ...inner];
}

function configuration() {
  return page("Configuration", "crates/model/src/config", [
    "`.github/swarm.toml` is optional, and so is every key. It is read through the API from the default branch, so a\n" +
      "pull request cannot change its own rules. An unknown key is an error that names its line and the nearest key.\n" +
      "`swarm doctor` checks an edit before you push it, and editors can use the [JSON Schema](swarm.schema.json).\n" +
      'A length of time is a string such as `"90m"` or `"1h 30m"`.',
    ...sections("Top level", [], JSON.parse(read("docs/swarm.schema.json"))),
  ]);
}

/** @param {string} binary */
function commandLine(binary) {
  // With no environment, the help shows no variable's value and is as wide as it may be.
  /** @param {string[]} args */
  const help = (...args) => execFileSync(binary, args, { encoding: "utf8", env: {} }).replace(/ +$/gm, "").trim();
  /** @param {string} text */
  const fenced = (text) => `\`\`\`text\n${text.replaceAll("swarm.exe", "swarm")}\n\`\`\``;
  const overview = help("--help");
  const names = [...overview.matchAll(/^ {2}([a-z]+) {2,}/gm)]
    .map(([, name]) => name)
    .filter((name) => name !== "help");
  const ownHelp = (/** @type {string} */ name) =>
    help(name, "--help")
      .replace(/^Global options:\n(?:(?: .*)?\n)*/m, "")
      .replace(/^ +-h, --help\n.*\n\n?/m, "")
      .replace(/^Options:\n(?=\S|$)/m, "")
      .replace(/\n\n(?= )(?! *Examples)/g, "\n")
      .trim();
  return page("Command line", "`swarm --help`", [
    fenced(overview),
    "[How it works](how-it-works.md#results) describes the JSON, and where the repository and the token come from.",
    ...names.flatMap((name) => [`## swarm ${name}`, fenced(ownHelp(name))]),
  ]);
}

function actions() {
  const blocks = actionNames().flatMap((name) => {
    /** @type {{ description: string, inputs: Fields, outputs: Fields }} */
    const { description, inputs, outputs } = parse(read(`${name}/action.yml`));
    const input = Object.entries(inputs).map(([key, it]) => [
      `\`${key}\``,
      it.default ? `\`${it.default}\`` : "",
      it.description,
    ]);
    const output = Object.entries(outputs).map(([key, it]) => [`\`${key}\``, it.description]);
    return [
      `## ${name}`,
      description,
      `\`\`\`yaml\n- uses: org/swarm/${name}@v1\n\`\`\``,
      table(["Input", "Default", "Meaning"], input),
      table(["Output", "Meaning"], output),
    ];
  });
  return page("Actions", "each action.yml", [
    "Each Action runs on Node 24 with no checkout and no install, and writes a job summary. `swarm init` writes their\n" +
      "[workflows](../crates/cli/templates/workflows), whose comments give the reason for each trigger and permission.",
    ...blocks,
  ]);
}

/**
 * Each page's text, by its path.
 * @param {string} binary a current build of `swarm`
 */
export function references(binary) {
  return { "docs/configuration.md": configuration(), "docs/cli.md": commandLine(binary), "docs/actions.md": actions() };
}
