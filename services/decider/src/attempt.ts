/** Runs the engine on one event, and encodes the result as a decision. */

import type { Moment } from "@headgate/clock";
import { type DecideResult, deadlineOf, decide, ENGINE_VERSION } from "@headgate/engine";
import { type Encoded, NO_TENANT, nextLink } from "@headgate/event-store";
import { APPEND_BYTES_MAX } from "@headgate/log";
import { type Decision, type ToolEvent, Undecodable } from "@headgate/schemas";
import type { PartitionContext } from "./context.ts";
import type { WorkingSet } from "./working-set.ts";

/** A batch is committed once it holds this many bytes. With one more decision, it must still fit in an append. */
export const COMMIT_BYTES = 512 * 1024;
const DECISION_BYTES_MAX = APPEND_BYTES_MAX - 4 * COMMIT_BYTES;

/** An event as it was read from the log, with the time at which it is decided. */
export type Arrival = Moment & { readonly event: ToolEvent | Undecodable; readonly inputOffset: number };

/** An undecodable record names no tenant, so its decision goes in the partition's own chain. */
const NO_METADATA = { tenant: NO_TENANT, id: null, keyId: null, traceparent: null };

/** The result of one try. After `state-missing`, the caller loads the missing entities and tries again. */
export type Attempt =
  | ({ readonly kind: "decided"; readonly deadLetterReason: string | null } & Encoded)
  | { readonly kind: "repeat" }
  | { readonly kind: "state-missing" };

/** Runs the engine on the entities that are loaded. It changes no state. */
export function attempt(context: PartitionContext, state: WorkingSet, arrival: Arrival): Attempt {
  const { event, inputOffset, atMs, unconfirmedMs } = arrival;
  const { codecs, logger, metrics } = context;
  const { tenant, id: cause, keyId, traceparent } = event instanceof Undecodable ? NO_METADATA : event.metadata;
  const { sequence, previousHash } = nextLink(state.get, tenant);
  const deadlineMs = event instanceof Undecodable ? null : deadlineOf(event.body);
  const isPastDeadline = deadlineMs !== null && Date.now() > deadlineMs;
  const ruling =
    event instanceof Undecodable
      ? rejection(event)
      : decide({ event, sequence, inputOffset, atMs, unconfirmedMs, isPastDeadline }, state.get);
  if (state.isMissingSome) return { kind: "state-missing" };
  if (ruling === null) return { kind: "repeat" };

  const { outcome, changes, policyVersion, error } = ruling;
  if (error !== undefined) {
    logger.error({ err: error, tenant, sequence }, "the engine failed on an event");
    metrics.engineErrors.inc();
  }
  const decision: Decision = {
    tenant,
    sequence,
    previousHash,
    cause,
    inputOffset,
    atMs,
    keyId,
    traceparent,
    engineVersion: ENGINE_VERSION,
    policyVersion,
    outcome,
    changes,
    unconfirmedMs,
  };
  const bytes = codecs.decisions.encode(decision);
  if (bytes.length > DECISION_BYTES_MAX) {
    const tooLarge = new Undecodable(`its decision would take ${bytes.length} bytes`);
    return attempt(context, state, { ...arrival, event: tooLarge });
  }
  return { kind: "decided", decision, bytes, deadLetterReason: event instanceof Undecodable ? event.reason : null };
}

function rejection({ reason }: Undecodable): DecideResult {
  return { outcome: { kind: "Rejected", reason: "undecodable", message: reason }, changes: [], policyVersion: 0 };
}
