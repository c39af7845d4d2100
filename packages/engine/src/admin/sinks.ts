/** Creates, changes and removes the sinks to which a tenant's audit events are delivered. */

import type { BodyOf, Outcome } from "@headgate/schemas";
import { stateLimits } from "../limits.ts";
import { type Draft, rejected } from "../state/draft.ts";
import { audited, unknownTenant } from "./audit.ts";

const FILTER_CHARS_SHOWN = 1000;

/**
 * Sets or removes a sink. One that is changed keeps its place in the history. A new one starts now, or at `sinceMs`.
 */
export function setSink({ id, terms, sinceMs }: BodyOf<"SinkSet">, draft: Draft): Outcome {
  const [earlier, tenant] = [draft.read("Sink", id), draft.read("Tenant")];
  if (!tenant) return unknownTenant(draft);
  if (!terms) {
    if (!earlier) return unknownSink(id);
    draft.remove("Sink", id);
    return audited(draft, { action: "sink.remove", target: id, tenant: { ...tenant, sinks: tenant.sinks - 1 } });
  }
  const sinks = tenant.sinks + (earlier ? 0 : 1);
  if (sinks > stateLimits.sinksMax) return rejected("conflict", `A tenant may have ${stateLimits.sinksMax} sinks`);
  const isAnew = !earlier || sinceMs !== null;
  // A start in the future would silence the sink, and nothing would show it.
  const start = { sequence: draft.sequence, startsAtMs: Math.min(sinceMs ?? draft.atMs, draft.atMs) };
  const { sequence, startsAtMs } = isAnew ? start : earlier;
  draft.put(id, { kind: "Sink", id, terms, sequence, startsAtMs, updatedAtMs: draft.atMs });
  const detail = [
    `${terms.type} at ${terms.place}`,
    !terms.isEnabled && "disabled",
    sinceMs !== null && `started anew from ${new Date(startsAtMs).toISOString()}`,
    terms.filterJson !== "{}" && `filter ${terms.filterJson.slice(0, FILTER_CHARS_SHOWN).toWellFormed()}`,
  ];
  const action = earlier ? "sink.update" : "sink.create";
  return audited(draft, {
    action,
    target: id,
    detail: detail.filter(Boolean).join(", "),
    tenant: { ...tenant, sinks },
  });
}

export function adjustSink({ id, filterJson, isEnabled }: BodyOf<"SinkAdjusted">, draft: Draft): Outcome {
  const earlier = draft.read("Sink", id)?.terms;
  if (!earlier) return unknownSink(id);
  const terms = { ...earlier, filterJson: filterJson ?? earlier.filterJson, isEnabled: isEnabled ?? earlier.isEnabled };
  return setSink({ kind: "SinkSet", id, terms, sinceMs: null }, draft);
}

function unknownSink(id: string): Outcome {
  return rejected("not_found", `Sink '${id}' not found`);
}
