/** Runs one GraphQL request, and words its errors as GitHub does. */
import {
  executeSync,
  getOperationAST,
  responsePathAsArray,
  type GraphQLError,
  type GraphQLFieldResolver,
  type GraphQLResolveInfo,
} from "graphql";
import { ApiError, NotSimulated } from "../model/errors.ts";
import { costOf, type Cost } from "./cost.ts";
import { mutations } from "./mutations.ts";
import { queryRoot } from "./query.ts";
import { githubSchema, prepare } from "./schema.ts";
import type { Context, View } from "./view.ts";

export type GraphqlInput = { query?: string; variables?: Record<string, unknown> | null; operationName?: string };

/** Fails the fields whose dotted response path ends with this text, or matches this pattern. */
export type PartialAnswer = { path: string | RegExp; type?: string; message?: string };

export type Plan = {
  name?: string;
  isMutation: boolean;
  cost: Cost;
  run(context: Context, partial?: PartialAnswer): object;
};

function describe(error: GraphQLError): object {
  const cause = error.originalError;
  const { path, locations, message } = error;
  if (cause instanceof ApiError) {
    return { type: cause.graphqlType, path, locations, message: cause.extra.graphqlMessage ?? message };
  }
  // Any other failure inside a field is the simulator's own.
  if (path) throw cause ?? error;
  return { locations, message };
}

const resolveField: GraphQLFieldResolver<View, Context> = (source, args, context, info) => {
  if (!(info.fieldName in source))
    throw new NotSimulated(`the GraphQL field ${info.parentType.name}.${info.fieldName}`);
  const field = source[info.fieldName];
  return typeof field === "function" ? field(args, context) : field;
};

function failIfChosen({ path, type = "RESOURCE_LIMITS_EXCEEDED", message }: PartialAnswer, info: GraphQLResolveInfo) {
  const here = responsePathAsArray(info.path).join(".");
  if (typeof path === "string" ? `.${here}`.endsWith(`.${path}`) : path.test(here)) {
    throw new ApiError(500, message ?? "Resource limits for this query exceeded.", { type });
  }
}

const rejected = (errors: object[]): Plan => ({
  isMutation: false,
  cost: { points: 1, nodes: 0 },
  run: () => ({ errors }),
});

/** Checks and prices a request without running it, since limits and hooks come in between. */
export function plan({ query, variables, operationName }: GraphqlInput): Plan {
  if (typeof query !== "string") {
    return rejected([{ message: "A query attribute must be specified and must be a string." }]);
  }
  const { document, errors } = prepare(query);
  if (!document || errors.length > 0) return rejected(errors.map(describe));
  const operation = getOperationAST(document, operationName || undefined);
  if (!operation) return rejected([{ message: "An operation name is required" }]);
  const name = operation.name?.value;
  const isMutation = operation.operation === "mutation";
  let cost: Cost;
  try {
    cost = costOf(document, operation, variables ?? {});
  } catch (error) {
    if (error instanceof ApiError) return { ...rejected([{ type: error.graphqlType, message: error.message }]), name };
    throw error;
  }
  function run(context: Context, partial?: PartialAnswer): object {
    const result = executeSync({
      schema: githubSchema(),
      document: document!,
      operationName: name,
      variableValues: variables,
      rootValue: isMutation ? mutations : queryRoot,
      contextValue: context,
      fieldResolver(source, args, _, info) {
        if (partial) failIfChosen(partial, info);
        return resolveField(source, args, context, info);
      },
    });
    return { data: result.data, errors: result.errors?.map(describe) };
  }
  return { name, isMutation, cost, run };
}
