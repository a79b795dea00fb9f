/** GitHub's published schema, and documents parsed and validated against it once. */
import { readFileSync } from "node:fs";
import {
  GraphQLError,
  GraphQLInt,
  assertScalarType,
  buildClientSchema,
  parse,
  validate,
  valueFromASTUntyped,
  type DocumentNode,
  type GraphQLSchema,
} from "graphql";
import { isOid } from "../git/objects.ts";

const MAX_CACHED_DOCUMENTS = 200;
const documents = new Map<string, Prepared>();
/** Validation is slow, and holds for every document that differs from a valid one only in its ids and small numbers. */
const validShapes = new Set<string>();
let schema: GraphQLSchema | undefined;

export type Prepared = { document?: DocumentNode; errors: readonly GraphQLError[] };

function parseOid(value: unknown): string {
  if (isOid(value)) return String(value);
  throw new GraphQLError(`Could not coerce value ${JSON.stringify(value)} to GitObjectID`);
}

export function githubSchema(): GraphQLSchema {
  if (schema) return schema;
  // Importing the package would also build a second schema for its own validator.
  const file = new URL("schema.json", import.meta.resolve("@octokit/graphql-schema"));
  schema = buildClientSchema(JSON.parse(readFileSync(file, "utf8")), { assumeValid: true });
  const oid = assertScalarType(schema.getType("GitObjectID"));
  oid.parseValue = parseOid;
  oid.parseLiteral = (node) => parseOid(valueFromASTUntyped(node));
  // GitHub sends database ids wider than 32 bits in fields that it declares as Int.
  GraphQLInt.serialize = Number;
  return schema;
}

function parseAndValidate(query: string): Prepared {
  try {
    const document = parse(query);
    const shape = query.replace(/"[0-9a-f]{40}"|(?<!\d)\d{1,9}(?!\d)/g, (found) => (found[0] === '"' ? "OID" : "0"));
    const errors = validShapes.has(shape) ? [] : validate(githubSchema(), document);
    if (errors.length === 0) validShapes.add(shape);
    return { document, errors };
  } catch (error) {
    if (error instanceof GraphQLError) return { errors: [error] };
    throw error;
  }
}

export function prepare(query: string): Prepared {
  for (const cache of [documents, validShapes]) if (cache.size > MAX_CACHED_DOCUMENTS) cache.clear();
  const prepared = documents.get(query) ?? parseAndValidate(query);
  documents.set(query, prepared);
  return prepared;
}
