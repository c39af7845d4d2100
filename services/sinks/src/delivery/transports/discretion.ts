/** A receiver's reply may repeat what it was sent, so every reason passes through here on its way to the tenant. */
import { addressesOf, SECRET_FIELDS, type SinkSettings } from "@headgate/audit";
import { failed } from "./fates.ts";
import type { Fate, Transport } from "./port.ts";

const REASON_LENGTH_MAX = 220;
/** A reply may cut a secret short or escape a part of it, so any run of this length from one is hidden. */
const RUN_LENGTH = 8;

export function discreet(transport: Transport, settings: SinkSettings): Transport {
  const secrets = secretsOf(settings);
  return {
    eventsMax: transport.eventsMax,
    async send(events, signal) {
      const fates = await transport.send(events, signal).catch((error) => {
        const fate = failed(error);
        return events.map(() => fate);
      });
      const cleaned = new Map<Fate, Fate>();
      for (const fate of new Set(fates)) {
        if ("reason" in fate) cleaned.set(fate, { ...fate, reason: withoutSecrets(fate.reason, secrets) });
      }
      return fates.map((fate) => cleaned.get(fate) ?? fate);
    },
    close: () => transport.close(),
  };
}

function secretsOf(settings: SinkSettings): string[] {
  const fields = Object.entries(settings).flatMap(([field, value]) => (SECRET_FIELDS.includes(field) ? value : []));
  const places = addressesOf(settings).flatMap(([, { pathname, search, searchParams }]) => [
    ...(pathname.length > 1 ? [pathname] : []),
    search.slice(1),
    ...[...searchParams.values()].filter((value) => value.length >= RUN_LENGTH),
  ]);
  const basic = "password" in settings && settings.password ? [btoa(`${settings.username}:${settings.password}`)] : [];
  return [...fields, ...places, ...basic].flatMap((secret) =>
    secret ? [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)] : [],
  );
}

/** Gives one short line. */
export function withoutSecrets(reason: string, secrets: readonly string[]): string {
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
