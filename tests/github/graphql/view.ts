/**
 * A view is an object of the schema: each key is a field, and a function is a field that is worked out on demand from
 * its arguments. Asking for a field that a view lacks fails the request.
 */
import { association } from "../model/access.ts";
import { ApiError } from "../model/errors.ts";
import { iso, type Hub } from "../model/hub.ts";
import { REACTIONS } from "../model/issues.ts";
import type { Repository } from "../model/repository.ts";
import type { Account, Entity, Post, Token } from "../model/types.ts";

export type View = Record<string, unknown>;
export type Context = { hub: Hub; token: Token; rateLimit: View };
export type Paging = { first?: number; last?: number; before?: string; after?: string };
export type Order = { orderBy?: { field: string; direction: string } };

const keyOf = (item: unknown) => (typeof item === "string" ? item : (item as { id?: number }).id);

/** A cursor names its item, so a page still follows on when earlier items have left the list. */
function locate<T>(items: T[], cursor: string): { index: number; present: boolean } {
  const [, place, key] = /^cursor:(\d+):(.*)$/s.exec(Buffer.from(cursor, "base64").toString()) ?? [];
  if (!place) {
    throw new ApiError(422, `\`${cursor}\` does not appear to be a valid cursor.`, {
      type: "INVALID_CURSOR_ARGUMENTS",
    });
  }
  if (key === "") return { index: Number(place), present: true };
  const index = items.findIndex((item) => String(keyOf(item)) === key);
  return { index: index < 0 ? Number(place) : index, present: index >= 0 };
}

export function connection<T>(items: T[], paging: Paging, view: (item: T) => unknown, edge?: (item: T) => View): View {
  const after = paging.after ? locate(items, paging.after) : { index: 0, present: false };
  let start = after.index + Number(after.present);
  let end = paging.before ? locate(items, paging.before).index : items.length;
  if (paging.first != null) end = Math.min(end, start + paging.first);
  if (paging.last != null) start = Math.max(start, end - paging.last);
  const page = items.slice(start, end);
  const cursor = (offset: number) =>
    offset in page ? Buffer.from(`cursor:${start + offset}:${keyOf(page[offset]) ?? ""}`).toString("base64") : null;
  return {
    totalCount: items.length,
    nodes: () => page.map((item) => view(item)),
    edges: () => page.map((item, offset) => ({ cursor: cursor(offset), node: view(item), ...edge?.(item) })),
    pageInfo: () => ({
      hasNextPage: end < items.length,
      hasPreviousPage: start > 0,
      startCursor: cursor(0),
      endCursor: cursor(page.length - 1),
    }),
  };
}

/** A connection field that takes no arguments but paging. */
export function paged<T>(items: () => T[], view: (item: T) => unknown) {
  return (paging: Paging): View => connection(items(), paging, view);
}

export function nodeFields({ kind, id, nodeId }: Entity<string>): View {
  return { __typename: kind, id: nodeId, databaseId: id, fullDatabaseId: String(id) };
}

/** GraphQL spells a bot's login without `[bot]`. */
export function actorView(account: Account | undefined): View | null {
  if (!account || account.deleted) return null;
  const login = account.login.replace(/\[bot\]$/, "");
  const resourcePath = account.kind === "Bot" ? `/apps/${login}` : `/${login}`;
  const url = (_: unknown, { hub }: Context) => hub.url + resourcePath;
  return { ...nodeFields(account), login, name: null, email: "", resourcePath, url };
}

export function postFields(repo: Repository, post: Post): View {
  const edit = post.edits.at(-1);
  return {
    body: post.body,
    author: () => actorView(post.author),
    authorAssociation: () => association(repo, post.author),
    createdAt: () => iso(post.createdAt),
    publishedAt: () => iso(post.createdAt),
    updatedAt: () => iso(post.updatedAt),
    lastEditedAt: () => iso(edit?.at),
    editor: () => actorView(edit?.editor),
    includesCreatedEdit: edit !== undefined,
    isMinimized: false,
    minimizedReason: null,
    viewerDidAuthor: (_: unknown, { token }: Context) => token.account === post.author,
    userContentEdits: paged(
      () => post.edits.toReversed(),
      ({ editor, at, body }) => ({ editor: actorView(editor), createdAt: iso(at), editedAt: iso(at), diff: body }),
    ),
    reactions: (args: Paging & { content?: string }) =>
      connection(
        post.reactions.filter(({ content }) => !args.content || REACTIONS[content] === args.content),
        args,
        (reaction) => ({
          ...nodeFields(reaction),
          content: REACTIONS[reaction.content],
          createdAt: iso(reaction.createdAt),
          // The field's type is User, so a bot appears as one, under its REST login.
          user: { ...actorView(reaction.account), login: reaction.account.login },
        }),
      ),
  };
}

export const camelCase = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
export const pascalCase = (name: string): string => camelCase(`_${name.toLowerCase()}`);
