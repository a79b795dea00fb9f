// Changes one token of a file. Prism, a highlighter that shares nothing with our parsers, says what the tokens are.

import Prism from "prismjs";
import loadLanguages from "prismjs/components/index.js";

loadLanguages(["go", "jsx", "python", "rust", "typescript"]);

/** @typedef {{ type: string, text: string }} Token */

/** How many places to try for each kind of change, since some changes break the syntax. */
const ATTEMPTS = 5;

const OPPOSITES = new Map(
  [
    ["+", "-"],
    ["==", "!="],
    ["===", "!=="],
    ["&&", "||"],
    ["and", "or"],
    ["<=", ">="],
    ["+=", "-="],
    ["true", "false"],
    ["True", "False"],
    ["break", "continue"],
  ].flatMap(
    ([a, b]) =>
      /** @type {[string, string][]} */ ([
        [a, b],
        [b, a],
      ]),
  ),
);

/** @type {Record<string, (token: Token) => string | undefined>} The changed text, if the kind applies to the token. */
const CHANGES = {
  name: ({ type, text }) =>
    /^(plain|function|class-name)$/.test(type) && /\w/.test(text) ? text.replace(/\w+/, "$&x") : undefined,
  number: ({ type, text }) => (type === "number" && /^\d+$/.test(text) ? String(BigInt(text) + 1n) : undefined),
  operator: ({ type, text }) => (/^(operator|keyword|boolean)$/.test(type) ? OPPOSITES.get(text) : undefined),
  // A space is the smallest change, and the one most like formatting.
  string: ({ type, text }) =>
    type === "string" && /^["'].+["']$/.test(text) ? `${text[0]} ${text.slice(1)}` : undefined,
};

/**
 * The outermost tokens of `source`. Comments and docstrings have types of their own, which no change applies to.
 * @param {string} source
 * @param {string} grammar
 * @returns {Token[]}
 */
export function tokens(source, grammar) {
  return Prism.tokenize(source, Prism.languages[grammar]).map((token) => {
    const text = textOf(token);

    return { type: typeof token === "string" ? "plain" : token.type, text };
  });
}

/**
 * @param {Prism.TokenStream} stream
 * @returns {string}
 */
function textOf(stream) {
  if (typeof stream === "string") return stream;
  return Array.isArray(stream) ? stream.map(textOf).join("") : textOf(stream.content);
}

/**
 * Up to one mutant of each kind. Each still parses, or it would be material for that reason alone.
 * @param {string} source
 * @param {string} grammar
 * @param {number} seed chooses the places
 * @param {(source: string) => Promise<boolean>} parses
 */
export async function* mutants(source, grammar, seed, parses) {
  const all = tokens(source, grammar);
  // Prism knows a docstring only by its triple quotes, but any string that is a whole line may be one.
  const isDocstring = (/** @type {number} */ index) =>
    grammar === "python" &&
    all[index].type === "string" &&
    /\n\s*$/.test(all[index - 1]?.text ?? "\n") &&
    /^\s*\n/.test(all[index + 1]?.text ?? "\n");
  for (const [kind, change] of Object.entries(CHANGES)) {
    const places = all.filter((token, index) => change(token) !== undefined && !isDocstring(index));
    for (let attempt = 0; attempt < Math.min(ATTEMPTS, places.length); attempt++) {
      const place = places[(seed + attempt) % places.length];
      const text = all.map((token) => (token === place ? change(token) : token.text)).join("");
      if (await parses(text)) {
        yield { kind, text };
        break;
      }
    }
  }
}
