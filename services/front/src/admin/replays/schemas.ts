/** What the routes for replays, the shadow and the history share. */
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { instant, type Report } from "@headgate/replay";
import type { Sealed } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../parts.ts";

const time = instant.meta({ description: "Seconds since 1970, or ISO 8601 with a zone" });
/** Not by `z.preprocess`: behind that, the OpenAPI document gets a union with no members, which no value fits. */
const queryTime = z
  .unknown()
  .transform((text) => (/^\d+(\.\d+)?$/.test(String(text)) ? Number(text) : text))
  .pipe(instant)
  .meta({ description: time.description, anyOf: z.toJSONSchema(instant, { io: "input" }).anyOf });

type Window = { readonly since?: number | null; readonly until?: number | null };

export const windowInBody = { since: time.nullish(), until: time.nullish() };
export const windowInQuery = { since: queryTime.optional(), until: queryTime.optional() };

export function isInOrder({ since, until }: Window): boolean {
  return (since ?? Number.NEGATIVE_INFINITY) < (until ?? Number.POSITIVE_INFINITY);
}
export const OUT_OF_ORDER = { path: ["until"], error: "must be later than since" };

export const enforce = z.boolean().default(false).describe("Sets aside the monitor mode of the policy and the tenant");

export function unpacked({ sealer }: Front, tenant: string, sealed: Sealed): Promise<Buffer> {
  return promisify(gunzip)(sealer.open(tenant, sealed));
}

export async function reportIn(front: Front, tenant: string, sealed: Sealed): Promise<Report> {
  return JSON.parse((await unpacked(front, tenant, sealed)).toString());
}
