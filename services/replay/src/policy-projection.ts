/** The replay service's projection of the `control` topic. */

import { isKind, parseEntityKey, policySlot, stateLimits } from "@headgate/engine/state";
import { ITEM_LIFETIME_MS_MAX, itemLifetimeMsOf, LIFETIME_MS_MAX, lifetimeMsOf } from "@headgate/replay";
import type { Entity, EntityKind, StateOf } from "@headgate/schemas";

export const PROJECTED_KINDS = ["PolicyVersion", "Shadow"] as const satisfies EntityKind[];

type Saved = StateOf<"PolicyVersion"> & { readonly lifetimeMs: number; readonly itemLifetimeMs: number };

/** The saved policies and the shadows of a partition's tenants. It may lag behind the log. */
export class PolicyProjection {
  readonly #policies = new Map<string, Map<string, Saved>>();
  readonly #shadows = new Map<string, Entity>();

  /** Takes in a record. Of two versions of an entity, the higher one is kept. */
  set(key: string, entity: Entity): void {
    const { tenant, kind } = parseEntityKey(key);
    const { state } = entity;
    if (kind === "Shadow" && entity.version > (this.#shadows.get(tenant)?.version ?? 0)) {
      this.#shadows.set(tenant, entity);
    }
    if (state.kind !== "PolicyVersion") return;
    const slots = this.#policies.get(tenant) ?? new Map<string, Saved>();
    const slot = policySlot(state.version);
    if (state.version <= (slots.get(slot)?.version ?? 0)) return;
    const policy = JSON.parse(state.document ?? "null");
    const lifetimes = { lifetimeMs: lifetimeMsOf(policy), itemLifetimeMs: itemLifetimeMsOf(policy) };
    this.#policies.set(tenant, slots.set(slot, { ...state, ...lifetimes }));
  }

  /** The tenants that have, or have had, a shadow. */
  get shadowedTenants(): string[] {
    return [...this.#shadows.keys()];
  }

  shadow(tenant: string): StateOf<"Shadow"> | null {
    const state = this.#shadows.get(tenant)?.state;
    return isKind(state, "Shadow") ? state : null;
  }

  document(tenant: string, version: number): string | null | undefined {
    const saved = this.#policies.get(tenant)?.get(policySlot(version));
    return saved?.version === version ? saved.document : undefined;
  }

  /**
   * Gives the longest lifetime of a lineage that is alive at `fromMs` or later. A policy stops counting once the last
   * lineage that it can have renewed has expired.
   */
  lifetimeMs(tenant: string, fromMs: number): number {
    const saved = [...(this.#policies.get(tenant)?.values() ?? [])].sort((a, b) => a.version - b.version);
    // Before the oldest version that is kept there was no policy, or one that is no longer known.
    const firstMs = (saved[0]?.version ?? 1) === 1 ? lifetimeMsOf(null) : LIFETIME_MS_MAX;
    const lifetimes = [firstMs, ...saved.map(({ lifetimeMs }) => lifetimeMs)];
    const replacedAtMs = (index: number) => saved[index]?.savedAtMs ?? Number.POSITIVE_INFINITY;
    return Math.max(...lifetimes.filter((lifetimeMs, index) => replacedAtMs(index) + lifetimeMs > fromMs));
  }

  itemLifetimeMs(tenant: string): number {
    const saved = [...(this.#policies.get(tenant)?.values() ?? [])];
    if (saved.some(({ version }) => version > stateLimits.policyVersionsKept)) return ITEM_LIFETIME_MS_MAX;
    const shadow = JSON.parse(this.shadow(tenant)?.document ?? "null");
    return Math.max(itemLifetimeMsOf(shadow), ...saved.map(({ itemLifetimeMs }) => itemLifetimeMs));
  }
}
