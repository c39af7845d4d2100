import type { BodyOf, Outcome } from "@headgate/schemas";
import { type Draft, rejected } from "../state/draft.ts";
import { audited } from "./audit.ts";

/** A sink that is changed keeps its place in the history. One that is made anew starts now, or at `sinceMs`. */
export function setSink({ id, terms, sinceMs }: BodyOf<"SinkSet">, draft: Draft): Outcome {
  const earlier = draft.read("Sink", id);
  if (!terms) {
    if (!earlier) return unknownSink(id);
    draft.remove("Sink", id);
    return audited(draft, { action: "sink.remove", target: id });
  }
  const isAnew = !earlier || sinceMs !== null;
  const { sequence, startsAtMs } = isAnew ? { sequence: draft.sequence, startsAtMs: sinceMs ?? draft.atMs } : earlier;
  draft.put(id, { kind: "Sink", id, terms, sequence, startsAtMs, updatedAtMs: draft.atMs });
  const detail = terms.isEnabled ? terms.type : `${terms.type}, disabled`;
  return audited(draft, { action: earlier ? "sink.update" : "sink.create", target: id, detail });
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
