import type { AuditEvent } from "@headgate/audit";

/** What became of one event. A reason is shown to the tenant, so it must hold no secret. */
export type Fate =
  | { readonly kind: "delivered" }
  /** The receiver will never take this event. It becomes a dead letter. */
  | { readonly kind: "rejected"; readonly reason: string }
  /** The receiver cannot take it now. `afterMs` is how long it asked to be left alone. */
  | { readonly kind: "deferred"; readonly reason: string; readonly afterMs?: number };

/** One way to one receiver. It tries once: the delivery loop does all the waiting and the retrying. */
export type Transport = {
  /** The most events that `send` is given. */
  readonly eventsMax: number;
  /**
   * Gives a fate for each event, in order. To throw is to defer them all. It is called once at a time, and ends soon
   * after the signal aborts.
   */
  send(events: readonly AuditEvent[], signal: AbortSignal): Promise<readonly Fate[]>;
  close(): Promise<void>;
};

/** What every transport and format may need to know of the server. */
export type Surroundings = {
  readonly version: string;
  /** Where people reach this Headgate, if the operator has said. */
  readonly publicUrl: string | undefined;
  /** The operator's HEADGATE_ALLOWED_HOSTS. */
  readonly allowedHosts: readonly string[];
  /** The path of each file that a sink may name. */
  readonly sinkFiles: ReadonlyMap<string, string>;
};
