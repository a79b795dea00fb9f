/** Refusals, in a form that REST, GraphQL and git can each put in their own words. */

const GRAPHQL_TYPES: Record<number, string> = { 401: "FORBIDDEN", 403: "FORBIDDEN", 404: "NOT_FOUND" };

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    /** `type: null` is a GraphQL error with no type. `errors` is REST's list of details. */
    readonly extra: { type?: string | null; errors?: unknown[]; graphqlMessage?: string } = {},
  ) {
    super(message);
  }

  get graphqlType(): string | undefined {
    return this.extra.type === null ? undefined : (this.extra.type ?? GRAPHQL_TYPES[this.status] ?? "UNPROCESSABLE");
  }
}

/** Something that GitHub serves and the simulator does not. It must never pass for an answer. */
export class NotSimulated extends Error {
  constructor(what: string) {
    super(`The simulator does not serve ${what}`);
  }
}

export function found<T>(value: T | undefined | null, graphqlMessage?: string): T {
  if (value === undefined || value === null) throw new ApiError(404, "Not Found", { graphqlMessage });
  return value;
}

export function invalid(resource: string, message: string, field?: string, code = "custom"): ApiError {
  return new ApiError(422, "Validation Failed", {
    errors: [{ resource, code, field, message }],
    graphqlMessage: message,
  });
}

export function required<T>(value: T | undefined | null, name: string): T {
  if (value === undefined || value === null) throw new ApiError(422, `Invalid request.\n\n"${name}" wasn't supplied.`);
  return value;
}

export function oneOf<T extends string>(value: string | undefined, allowed: readonly T[], name: string): T {
  if (allowed.includes(value as T)) return value as T;
  throw new ApiError(422, `Invalid request.\n\n${name} must be one of ${allowed.join(", ")}.`);
}
