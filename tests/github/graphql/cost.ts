/** What a query costs, and the paging limits that GitHub checks before running it. */
import {
  Kind,
  getNamedType,
  isInterfaceType,
  isObjectType,
  valueFromASTUntyped,
  type DocumentNode,
  type FieldNode,
  type GraphQLNamedType,
  type OperationDefinitionNode,
  type SelectionSetNode,
} from "graphql";
import { ApiError } from "../model/errors.ts";
import { githubSchema } from "./schema.ts";

const MAX_PAGE = 100;
const MAX_NODES = 500_000;

export type Cost = { points: number; nodes: number };

const refuse = (type: string, message: string) => new ApiError(422, message, { type });

export function costOf(document: DocumentNode, operation: OperationDefinitionNode, given: object): Cost {
  const schema = githubSchema();
  const defaults = (operation.variableDefinitions ?? []).map(({ variable, defaultValue }) => [
    variable.name.value,
    defaultValue && valueFromASTUntyped(defaultValue),
  ]);
  const variables = { ...Object.fromEntries(defaults), ...given };
  const fragments = document.definitions.filter((definition) => definition.kind === Kind.FRAGMENT_DEFINITION);
  let requests = 0;
  let nodes = 0;

  const argument = (owner: Pick<FieldNode, "arguments">, name: string) => {
    const node = owner.arguments?.find((candidate) => candidate.name.value === name);
    return node && valueFromASTUntyped(node.value, variables);
  };

  function pageSize(field: FieldNode): number {
    const name = field.name.value;
    const sizes = [argument(field, "first"), argument(field, "last")].filter((size) => typeof size === "number");
    const countsOnly = field.selectionSet?.selections.every(
      (inner) => inner.kind === Kind.FIELD && !["nodes", "edges"].includes(inner.name.value),
    );
    if (sizes.length === 0 && !countsOnly) {
      const message = `You must provide a \`first\` or \`last\` value to properly paginate the \`${name}\` connection.`;
      throw refuse("MISSING_PAGINATION_BOUNDARIES", message);
    }
    if (sizes.length > 1 || sizes[0] < 0) {
      throw refuse("INVALID_PAGINATION", `Pass one of \`first\` and \`last\`, not negative, to \`${name}\`.`);
    }
    if (sizes[0] > MAX_PAGE) {
      const message = `Requesting ${sizes[0]} records on the \`${name}\` connection exceeds the limit of 100 records.`;
      throw refuse("EXCESSIVE_PAGINATION", message);
    }
    return sizes[0] ?? 0;
  }

  /** `parents` is the most objects on which this selection could run. */
  function walk(set: SelectionSetNode | undefined, type: GraphQLNamedType | null | undefined, parents: number): void {
    for (const selection of set?.selections ?? []) {
      if (selection.directives?.some((d) => argument(d, "if") === (d.name.value === "skip"))) continue;
      if (selection.kind !== Kind.FIELD) {
        const fragment =
          selection.kind === Kind.INLINE_FRAGMENT
            ? selection
            : fragments.find(({ name }) => name.value === selection.name.value);
        const condition = fragment?.typeCondition?.name.value;
        walk(fragment?.selectionSet, condition ? schema.getType(condition) : type, parents);
        continue;
      }
      const field = isObjectType(type) || isInterfaceType(type) ? type.getFields()[selection.name.value] : undefined;
      if (!field || !selection.selectionSet) continue;
      const inner = getNamedType(field.type);
      let children = parents;
      if (inner.name.endsWith("Connection")) {
        children *= pageSize(selection);
        requests += parents;
        nodes += children;
      } else if (type === schema.getQueryType() && field.name === "nodes") {
        children *= [argument(selection, "ids")].flat().length;
      }
      walk(selection.selectionSet, inner, children);
    }
  }

  walk(operation.selectionSet, schema.getRootType(operation.operation), 1);
  if (nodes > MAX_NODES) {
    const message = `This query requests up to ${nodes} possible nodes which exceeds the maximum limit of 500,000.`;
    throw refuse("MAX_NODE_LIMIT_EXCEEDED", message);
  }
  return { points: Math.max(1, Math.round(requests / 100)), nodes };
}
