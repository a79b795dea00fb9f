/** Checks a REST answer against GitHub's OpenAPI description. Fields may be left out, but none may be invented. */
import { readFileSync } from "node:fs";
import { Ajv } from "ajv";

type Schema = { [keyword: string]: unknown; properties?: Record<string, Schema> };
type Response = { $ref?: string; content?: Record<string, { schema: Schema }> };
type Description = {
  paths: Record<string, Record<string, { responses: Record<string, Response> }>>;
  components: { schemas: Record<string, Schema>; responses: Record<string, Response> };
};

const file = new URL("generated/api.github.com.json", import.meta.resolve("@octokit/openapi"));
const { paths, components }: Description = JSON.parse(readFileSync(file, "utf8"));
const lastPart = (ref: unknown) => String(ref).split("/").at(-1) ?? "";

function mapValues(schemas: Record<string, Schema>, change: (schema: Schema) => Schema): Record<string, Schema> {
  return Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, change(schema)]));
}

/** One object schema with the properties of all the parts, so that it can be closed to others. */
function flatten(schema: Schema): Schema {
  if (schema.$ref) return flatten(components.schemas[lastPart(schema.$ref)]);
  if (!schema.allOf) return schema;
  const parts = (schema.allOf as Schema[]).map(flatten);
  return { type: "object", properties: Object.assign({}, ...parts.map((part) => part.properties)) };
}

/** OpenAPI's dialect as JSON Schema, with nothing required and nothing extra allowed. */
function tighten(original: Schema): Schema {
  const schema = original.allOf ? flatten(original) : original;
  const choices = (schema.oneOf ?? schema.anyOf) as Schema[] | undefined;
  const result: Schema = schema.$ref
    ? { $ref: `github#/definitions/${lastPart(schema.$ref)}` }
    : {
        type: schema.type,
        enum: schema.enum,
        items: schema.items && tighten(schema.items as Schema),
        anyOf: choices?.map(tighten),
        ...(schema.properties && { properties: mapValues(schema.properties, tighten), additionalProperties: false }),
      };
  return original.nullable ? { anyOf: [{ type: "null" }, result] } : result;
}

const ajv = new Ajv({ strict: false, validateSchema: false, inlineRefs: false, code: { optimize: false } });
ajv.addSchema({ definitions: mapValues(components.schemas, tighten) }, "github");

/** What is wrong with an answer to `route`, such as "GET /repos/{owner}/{repo}". */
export function violations(route: string, status: number, body: unknown): string[] {
  const [method, path] = route.split(" ");
  const operation = paths[path]?.[method.toLowerCase()];
  if (!operation) return [`${route} is not in the description`];
  const declared = operation.responses[status];
  if (!declared) return [`${route} does not declare ${status}`];
  const { content } = declared.$ref ? components.responses[lastPart(declared.$ref)] : declared;
  const schema = content?.["application/json"]?.schema;
  if (!schema || status >= 300 || ajv.validate(tighten(schema), body)) return [];
  return (ajv.errors ?? []).map(({ instancePath, message, params }) => {
    return `${route}: ${instancePath} ${message} ${JSON.stringify(params)}`;
  });
}
