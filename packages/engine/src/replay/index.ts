/** What replays and simulations need: past events, and the engine's own judgement and memory applied to them. */

export { isRelayed } from "../calls/gateway.ts";
export { type Action, letsThrough } from "../calls/verdict.ts";
export { isLabelled } from "../labels.ts";
export { sessionOwner } from "../lineage/owners.ts";
export { originsId, writtenId } from "../provenance/recording.ts";
export { applyPastEvent, lineageAt, type ReplayContext, rejudgeCall } from "./apply.ts";
export { itemsUsedBy } from "./items.ts";
export { type RemaskedOutput, remaskOutput } from "./masking.ts";
export {
  type CallResult,
  callResultOf,
  canReplaceOutputs,
  confirmedMsAt,
  hadArguments,
  type PastCall,
  type PastEvent,
  type PastOutput,
} from "./past.ts";
export { type Scenario, type Simulation, simulate } from "./simulate.ts";
