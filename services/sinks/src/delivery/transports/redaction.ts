/**
 * Removes a sink's secrets from error messages. A receiver's reply may repeat what it was sent, and tenants see the
 * reasons for failures.
 */

import { addressesOf, SECRET_FIELDS, type SinkSettings } from "@headgate/audit";
import { type DeliveryResult, sendOrDefer, type Transport } from "./transport.ts";

const REASON_LENGTH_MAX = 220;
/** A reply may truncate a secret or escape a part of it, so any substring of a secret with this length is hidden. */
const RUN_LENGTH = 8;

/**
 * Wraps a transport so that it never throws, and so that no reason in its results contains a secret from the settings.
 */
export function withRedactedErrors(transport: Transport, settings: SinkSettings): Transport {
  const secrets = secretsOf(settings);
  return {
    eventsMax: transport.eventsMax,
    async send(events, signal) {
      const results = await sendOrDefer(events, () => transport.send(events, signal));
      const cleaned = new Map<DeliveryResult, DeliveryResult>();
      for (const result of new Set(results)) {
        if ("reason" in result) cleaned.set(result, { ...result, reason: redactSecrets(result.reason, secrets) });
      }
      return results.map((result) => cleaned.get(result) ?? result);
    },
    close: () => transport.close(),
  };
}

function secretsOf(settings: SinkSettings): string[] {
  const fields = Object.entries(settings).flatMap(([field, value]) => (SECRET_FIELDS.includes(field) ? value : []));
  const urls = addressesOf(settings).flatMap(([, { pathname, search, searchParams }]) => [
    ...(pathname.length > 1 ? [pathname] : []),
    search.slice(1),
    ...[...searchParams.values()].filter((value) => value.length >= RUN_LENGTH),
  ]);
  const basic = "password" in settings && settings.password ? [btoa(`${settings.username}:${settings.password}`)] : [];
  return [...fields, ...urls, ...basic].flatMap((secret) =>
    secret ? [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)] : [],
  );
}

/** Hides the secrets in a reason, and shortens it to one line. */
export function redactSecrets(reason: string, secrets: readonly string[]): string {
  const kept = reason.slice(0, REASON_LENGTH_MAX).split("");
  for (const secret of secrets) {
    const length = Math.min(secret.length, RUN_LENGTH);
    for (let start = 0; start < kept.length && start + length <= reason.length; start++) {
      if (secret.includes(reason.slice(start, start + length))) kept.fill("\0", start, start + length);
    }
  }
  const line = kept
    .join("")
    .replace(/\0+/g, "[hidden]")
    .replace(/[\p{C}\s]+/gu, " ")
    .trim();
  const isCut = Math.max(reason.length, line.length) > REASON_LENGTH_MAX;
  return isCut ? `${line.slice(0, REASON_LENGTH_MAX).toWellFormed()}…` : line;
}
