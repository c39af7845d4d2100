/** The records that Headgate stores, their codecs, and the topics that carry them. */

export { Codec, type Codecs, openCodec, openCodecs } from "./codec.ts";
export { type Decoder, Undecodable } from "./decoder.ts";
export type * from "./records/approvals.ts";
export { REQUEST_STATUSES } from "./records/approvals.ts";
export type * from "./records/audit.ts";
export { CHAIN_FAULTS, EXPORT_FORMATS, INDEX_STATES, PIN_STATES } from "./records/audit.ts";
export type * from "./records/calls.ts";
export type * from "./records/dead-letters.ts";
export type * from "./records/decisions.ts";
export { GUARDRAILS } from "./records/decisions.ts";
export type * from "./records/entities.ts";
export type * from "./records/events.ts";
export type * from "./records/findings.ts";
export { VALUE_ORIGINS } from "./records/findings.ts";
export type * from "./records/mandates.ts";
export { DENIAL_CODES, RUN_ENDINGS } from "./records/mandates.ts";
export type * from "./records/provenance.ts";
export type * from "./records/queries.ts";
export { QUERY_SERVICES } from "./records/queries.ts";
export type * from "./records/references.ts";
export type * from "./records/replays.ts";
export { REPLAY_STATUSES } from "./records/replays.ts";
export type * from "./records/sign-ins.ts";
export type * from "./records/sinks.ts";
export type * from "./records/tokens.ts";
export type { EventId, KeyScope, Sealed } from "./records/vocabulary.ts";
export {
  AGENT_STATUSES,
  CLOCK_SKEW_MS_MAX,
  ENTRY_POINTS,
  formatEventId,
  KEY_SCOPES,
  MODES,
  PATHS,
} from "./records/vocabulary.ts";
export { openRegistry, type Registry } from "./registry.ts";
export type { Selected, Selection } from "./selection.ts";
export * from "./topics.ts";
export type { ValueOf } from "./values.ts";
