/** The schemas of a sink in the HTTP API, and the conversions to them. */
import {
  addressesOf,
  newSinkFilter,
  SECRET_FIELDS,
  type SinkSettings,
  sinkFilter,
  sinkSettings,
} from "@headgate/audit";
import type { Sink, SinkStatus } from "@headgate/schemas";
import { z } from "zod";
import type { Front } from "../../front.ts";
import { epochSeconds, optionalSeconds, seconds } from "../../http/schemas.ts";
import { windowInBody } from "../time-window.ts";

export const SINKS = "/v1/tenant/me/sinks";
const HIDDEN = "***";

export const sinkParams = z.object({
  id: z.string().regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "must be 1 to 64 letters, digits or _ . -"),
});

export const newSink = z
  .strictObject({
    settings: sinkSettings,
    filter: newSinkFilter.nullish().describe("The default is all events, or approval requests for Slack."),
    enabled: z.boolean().default(true),
    since: windowInBody.since.describe("If set, the sink starts again from this time in the history."),
  })
  .superRefine(({ settings }, context) => {
    for (const [field, value] of Object.entries(settings)) {
      if (typeof value !== "string" || !value.endsWith(HIDDEN)) continue;
      context.addIssue({ code: "custom", path: ["settings", field], message: `give the real value, not ${HIDDEN}` });
    }
  });

export const sinkSchema = z
  .object({
    id: z.string(),
    type: z.string(),
    settings: z
      .record(z.string(), z.unknown())
      .nullable()
      .describe("The settings without secrets, or null if they cannot be decrypted."),
    filter: sinkFilter,
    enabled: z.boolean(),
    since: epochSeconds,
    updated_at: epochSeconds,
  })
  .meta({ id: "Sink" });

export const sinkWithDelivery = sinkSchema.extend({
  delivery: z
    .object({
      status: z.enum(["ok", "failing", "disabled"]),
      error: z.string().nullable(),
      pending_since: epochSeconds.nullable().describe("The time of the oldest undelivered event."),
      delivered_at: epochSeconds
        .nullable()
        .describe("The time of the last delivery since the service or sink started."),
      dead_letters: z.int(),
    })
    .nullable()
    .describe("This is null if the sinks service did not answer."),
});

/** Converts a sink for the API, with its secrets hidden. */
export function showSink({ sealer }: Front, tenant: string, sink: Sink): z.infer<typeof sinkSchema> {
  const { id, terms, startsAtMs, updatedAtMs } = sink;
  let settings: SinkSettings | null = null;
  try {
    settings = JSON.parse(sealer.open(tenant, terms.settings).toString());
  } catch {
    // A sink that cannot be decrypted must still be listed, so that it can be saved again or removed.
  }
  return {
    id,
    type: terms.type,
    settings: settings && withoutSecrets(settings),
    filter: JSON.parse(terms.filterJson),
    enabled: terms.isEnabled,
    since: seconds(startsAtMs),
    updated_at: seconds(updatedAtMs),
  };
}

function withoutSecrets(settings: SinkSettings): Record<string, unknown> {
  // A webhook's path is often its secret, and any URL may carry one in its query.
  const isHook = settings.type === "slack" || settings.type === "webhook";
  const urls = addressesOf(settings).map(([field, url]) => {
    const start = `${url.protocol}//${url.host}`;
    return [field, isHook ? `${start}/${HIDDEN}` : url.href.replace(/[?#].*/s, `?${HIDDEN}`)];
  });
  const secrets = SECRET_FIELDS.filter((field) => field in settings).map((field) => [field, HIDDEN]);
  return { ...settings, ...Object.fromEntries([...urls, ...secrets]) };
}

/**
 * Finds a mistake in a stored filter. Such a sink has no events waiting, so it would otherwise seem to be up to date.
 */
function findFilterMistake(filterJson: string): string | null {
  const [typo] = newSinkFilter.safeParse(JSON.parse(filterJson)).error?.issues ?? [];
  return typo ? `${["filter", ...typo.path].join(".")}: ${typo.message}` : null;
}

export function showDelivery({ terms }: Sink, status: SinkStatus): z.infer<typeof sinkWithDelivery>["delivery"] {
  const error = status.error ?? findFilterMistake(terms.filterJson);
  return {
    status: !terms.isEnabled ? "disabled" : error === null ? "ok" : "failing",
    error,
    pending_since: optionalSeconds(status.pendingSinceMs),
    delivered_at: optionalSeconds(status.deliveredAtMs),
    dead_letters: status.deadLetters,
  };
}
