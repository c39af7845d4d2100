/** The pieces that several routes' schemas share. */

import { isRecord, type JsonObject } from "@headgate/common/json";
import { OWN_SESSION_PREFIX } from "@headgate/engine/state";
import type {
  FastifyBaseLogger,
  FastifyContextConfig,
  FastifyInstance,
  FastifySchema,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import { z } from "zod";
import { limits } from "../limits.ts";
import type { Access } from "./access.ts";

/** The server, typed so that a route's zod schemas give its handler's types. */
export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export const FLOW_CONTROL = "/v1/tenant/me/flow-control";

/**
 * Text of limited length that is well-formed. The log stores UTF-8, in which every lone surrogate would become U+FFFD,
 * so two different ids could become one.
 */
export const text = (charsMax: number) =>
  z
    .string()
    .max(charsMax)
    .refine((value) => value.isWellFormed(), "holds half of a surrogate pair");

export const name = text(limits.nameCharsMax).min(1);
export const optionalText = (charsMax: number) => text(charsMax).nullish();
/** A session id that a caller chooses. It cannot name the session of a key or a mandate. */
export const sessionId = text(limits.sessionCharsMax).refine(
  (id) => !id.startsWith(OWN_SESSION_PREFIX),
  `ids that start with '${OWN_SESSION_PREFIX}' are Headgate's own`,
);
export const names = z.array(z.string()).readonly();

/**
 * A JSON object, passed on as it is. A schema that copied it would drop a key named `__proto__`, and whatever is under
 * it.
 */
export const jsonObject = z
  .custom<JsonObject>(isRecord, "must be a JSON object")
  .meta({ type: "object", additionalProperties: true });

/** The query of a list that comes in pages. */
export const page = z.object({
  limit: z.coerce.number().int().min(1).max(limits.pageMax).default(100),
  before: z.coerce.number().int().min(1).optional().describe("The `next` value of the previous page."),
});

/** Cuts one page from a list, newest first. `numberOf` gives a number that rises with time. */
export function pageOf<Item>(items: readonly Item[], numberOf: (item: Item) => number, query: z.infer<typeof page>) {
  const older = items.filter((item) => numberOf(item) < (query.before ?? Number.POSITIVE_INFINITY));
  const shown = older.sort((a, b) => numberOf(b) - numberOf(a)).slice(0, query.limit);
  const last = shown.at(-1);
  return { shown, next: last !== undefined && older.length > shown.length ? numberOf(last) : null };
}

const refusal = z
  .object({
    detail: z.union([z.string(), z.array(z.unknown()), z.looseObject({})]),
    error: z.string().optional(),
  })
  .meta({ id: "Refusal", description: "Why the request was refused." });

/** The response schemas of a route: this one for success, and the common one for refusals. */
export function responses<Answer extends z.ZodType>(answer: Answer) {
  return { 200: answer, "4xx": refusal, 503: refusal };
}

export const epochSeconds = z.number().describe("A time in seconds since 1970.");

export function seconds(ms: number): number {
  return ms / 1000;
}

export function optionalSeconds(ms: number | null): number | null {
  return ms === null ? null : seconds(ms);
}

/** A person's own words, for the audit. */
export const reason = text(limits.descriptionCharsMax).trim();

/**
 * Builds a route's options from its summary for the OpenAPI document, who may call it, and its schemas. Every route in
 * that document is declared with it. A route that needs more settings than its access gives its whole config instead.
 */
export function spec<Schemas extends FastifySchema>(
  summary: string,
  access: Access | FastifyContextConfig,
  schemas: Schemas,
) {
  const config: FastifyContextConfig = typeof access === "string" ? { access } : access;
  return { schema: { summary, ...schemas }, config };
}

/** How long a long poll waits, as a query parameter. */
export const waitSeconds = z.coerce.number().min(0).max(limits.waitSecondsMax);

/** A whole number in a query string. */
export const queryInt = z.coerce.number().int();
