import type { Change, EntityChange, EntityKind, EntityState, Origin, Outcome, OutcomeOf } from "@headgate/schemas";
import { entityKey, type State, TenantState } from "./entities.ts";

/** A decision in the making: the state before it, and the changes that it will carry. Reads do not see the changes. */
export class Draft extends TenantState {
  readonly origin: Origin;
  readonly sequence: number;
  readonly changes: EntityChange[] = [];

  constructor(state: State, origin: Origin, sequence: number, atMs: number) {
    super(state, origin.tenant, atMs);
    this.origin = origin;
    this.sequence = sequence;
  }

  change(kind: EntityKind, id: string, change: Change, expiresAtMs: number | null): void {
    const entity = entityKey(this.tenant, kind, id);
    this.changes.push({ entity, previousVersion: this.state(entity)?.version ?? null, expiresAtMs, change });
  }

  put(id: string, state: EntityState, expiresAtMs: number | null = null): void {
    this.change(state.kind, id, { kind: "Replaced", state }, expiresAtMs);
  }

  remove(kind: EntityKind, id: string): void {
    this.change(kind, id, { kind: "Replaced", state: { kind: "Removed" } }, null);
  }
}

export function rejected(reason: OutcomeOf<"Rejected">["reason"], message: string): Outcome {
  return { kind: "Rejected", reason, message };
}
