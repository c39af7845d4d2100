/** The draft of a decision, which collects its changes of state, and the outcomes that many kinds of event share. */

import type {
  Change,
  EntityChange,
  EntityKind,
  EntityState,
  EventMetadata,
  NewKey,
  Outcome,
  OutcomeOf,
  Swap,
  ToolEvent,
} from "@headgate/schemas";
import { type Slot, type State, TenantState } from "./entities.ts";

/** An event, with the place and the time that the decider gives it. */
export type Input = {
  readonly event: ToolEvent;
  readonly sequence: number;
  readonly inputOffset: number;
  readonly atMs: number;
  /** How much of the time up to `atMs` may be due to a wrong clock. By default, none is. */
  readonly unconfirmedMs?: number | undefined;
  /** Whether the decider's clock has passed the event's deadline. The decision records this, as `CallExpired`. */
  readonly isPastDeadline?: boolean;
};

type DraftInput = Omit<Input, "event"> & { readonly event: Pick<ToolEvent, "metadata"> };

/**
 * A draft remembers this many lookups, which is more than a plain call makes. They are searched one by one, so a call
 * that reads a thousand items must not keep them all.
 */
const SLOTS_KEPT_MAX = 12;

/** A decision in the making: the state before it, and the changes that it will carry. Reads do not see the changes. */
export class Draft extends TenantState {
  readonly metadata: EventMetadata;
  readonly sequence: number;
  readonly inputOffset: number;
  readonly changes: EntityChange[] = [];
  readonly #slots: Slot[] = [];

  constructor(state: State, input: DraftInput) {
    super(state, input.event.metadata.tenant, input.atMs, input.unconfirmedMs);
    this.metadata = input.event.metadata;
    this.sequence = input.sequence;
    this.inputOffset = input.inputOffset;
  }

  /** The key that sent the event. The operator and the services have none. */
  get key(): NewKey | undefined {
    return this.metadata.keyId === null ? undefined : this.read("ApiKey", this.metadata.keyId)?.key;
  }

  change(kind: EntityKind, id: string, change: Change, expiresAtMs: number | null): void {
    const { key, entity } = this.slotOf(kind, id);
    this.changes.push({ entity: key, previousVersion: entity?.version ?? null, expiresAtMs, change });
  }

  put(id: string, state: EntityState, expiresAtMs: number | null = null): void {
    this.change(state.kind, id, { kind: "Replaced", state }, expiresAtMs);
  }

  remove(kind: EntityKind, id: string): void {
    this.change(kind, id, { kind: "Replaced", state: { kind: "Removed" } }, null);
  }

  /** A call reads its session and its principal several times, and looking them up is its largest cost. */
  protected override slotOf(kind: EntityKind, id: string): Slot {
    for (const slot of this.#slots) if (slot.kind === kind && slot.id === id) return slot;
    const slot = super.slotOf(kind, id);
    if (this.#slots.length < SLOTS_KEPT_MAX) this.#slots.push(slot);
    return slot;
  }
}

/** The outcome of an event that has no effect. */
export function rejected(reason: OutcomeOf<"Rejected">["reason"], message: string): Outcome {
  return { kind: "Rejected", reason, message };
}

type AssessmentNeeded = OutcomeOf<"AssessmentNeeded">;

/** The outcome that asks a front to read a call's arguments again, and to send the call once more. */
export function assessmentNeeded(
  swaps: readonly Swap[] = [],
  capability: AssessmentNeeded["capability"] = null,
): AssessmentNeeded {
  return { kind: "AssessmentNeeded", swaps, capability };
}
