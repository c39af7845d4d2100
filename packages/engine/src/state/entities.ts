/** The state as the engine sees it: entities, which have keys, versions and lifetimes. */

import { CLOCK_SKEW_MS_MAX, type Entity, type EntityKind, type EntityState, type StateOf } from "@headgate/schemas";

/** All that the engine may know of the past: a function that gives an entity by its key. */
export type State = (key: string) => Entity | undefined;

/** The key of an entity. Tenant ids contain no slash, so no id can reach into another tenant or kind. */
export function entityKey(tenant: string, kind: EntityKind, id = ""): string {
  return `${tenant}/${kind}/${id}`;
}

/** The tenant and the kind in an entity's key. */
export function parseEntityKey(key: string): { readonly tenant: string; readonly kind: string } {
  const [tenant = "", kind = ""] = key.split("/", 2);
  return { tenant, kind };
}

/** Whether an entity's lifetime has ended by the given time. */
export function isExpired(entity: Pick<Entity, "expiresAtMs">, atMs: number): boolean {
  return entity.expiresAtMs !== null && entity.expiresAtMs <= atMs;
}

/**
 * Whether something that grants authority is outside its lifetime. One that is dated in the future was issued while a
 * clock was ahead, and would otherwise last longer by as much as that clock was wrong.
 */
export function hasLapsed(issuedAtMs: number, expiresAtMs: number, atMs: number): boolean {
  return expiresAtMs <= atMs || issuedAtMs > atMs + CLOCK_SKEW_MS_MAX;
}

/** Whether an entity's state is of the given kind. */
export function isKind<Kind extends EntityKind>(state: EntityState | undefined, kind: Kind): state is StateOf<Kind> {
  return state?.kind === kind;
}

/** The result of a lookup. `entity` is undefined if nothing is stored under the key, or if that has expired. */
export type Slot = {
  readonly kind: EntityKind;
  readonly id: string;
  readonly key: string;
  readonly entity: Entity | undefined;
};

/** One tenant's state at one moment. What has expired by the confirmed time, or was removed, is absent. */
export class TenantState {
  readonly tenant: string;
  /**
   * The present time. Anything that grants authority must be checked against it, since its entity may be kept longer.
   */
  readonly atMs: number;
  /** A time that has certainly been reached, even if the clock is wrong. Entities expire only by this time. */
  readonly confirmedMs: number;
  readonly #state: State;

  constructor(state: State, tenant: string, atMs: number, unconfirmedMs = 0) {
    this.#state = state;
    this.tenant = tenant;
    this.atMs = atMs;
    this.confirmedMs = atMs - unconfirmedMs;
  }

  read<Kind extends EntityKind>(kind: Kind, id = ""): StateOf<Kind> | undefined {
    const state = this.slotOf(kind, id).entity?.state;
    return isKind(state, kind) ? state : undefined;
  }

  /** The log does not say when a sweep drops an expired entity, so no decision may show whether one is still there. */
  protected slotOf(kind: EntityKind, id: string): Slot {
    const key = this.keyOf(kind, id);
    const entity = this.#state(key);
    return { kind, id, key, entity: entity && !isExpired(entity, this.confirmedMs) ? entity : undefined };
  }

  protected keyOf(kind: EntityKind, id: string): string {
    return entityKey(this.tenant, kind, id);
  }
}
