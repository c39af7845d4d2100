/** The interface that each type of sink implements, and the results that it returns. */

import type { AuditEvent, SinkAllowlist } from "@headgate/audit";

/** The result of sending one event. A reason is shown to the tenant, so it must contain no secret. */
export type DeliveryResult =
  | { readonly kind: "delivered" }
  /** The receiver will never accept this event. It becomes a dead letter. */
  | { readonly kind: "rejected"; readonly reason: string }
  /** The receiver cannot accept the event now. `afterMs` is how long it asked the sender to wait. */
  | { readonly kind: "deferred"; readonly reason: string; readonly afterMs?: number };

/** A connection to one receiver. It makes a single attempt, and `RetryingSender` does all the waiting and retrying. */
export type Transport = {
  /** The most events that `send` is given. */
  readonly eventsMax: number;
  /**
   * Returns a result for each event, in order. Throwing defers them all. Calls never overlap, and each must end soon
   * after the signal aborts.
   */
  send(events: readonly AuditEvent[], signal: AbortSignal): Promise<readonly DeliveryResult[]>;
  close(): Promise<void>;
};

/** What transports and formats need to know about this server. */
export type ServerInfo = SinkAllowlist & {
  readonly version: string;
  /** The URL at which people reach this Headgate, if the operator has set one. */
  readonly publicUrl: string | undefined;
};

export type Deferred = Extract<DeliveryResult, { kind: "deferred" }>;

export const DELIVERED: DeliveryResult = { kind: "delivered" };

export const rejected = (reason: string): DeliveryResult => ({ kind: "rejected", reason });

export function deferred(reason: string, afterMs?: number): Deferred {
  return afterMs === undefined ? { kind: "deferred", reason } : { kind: "deferred", reason, afterMs };
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/**
 * Defers an event because of an error. A connection that failed on each of a host's addresses has a code and no
 * message.
 */
export function deferredByError(error: unknown): Deferred {
  return deferred((error instanceof Error && error.message) || codeOf(error) || String(error));
}

/** Makes one attempt to send the events. If it throws, every event is deferred. */
export async function sendOrDefer(
  events: readonly AuditEvent[],
  send: () => Promise<readonly DeliveryResult[]>,
): Promise<readonly DeliveryResult[]> {
  try {
    return await send();
  } catch (error) {
    const result = deferredByError(error);
    return events.map(() => result);
  }
}
