/** The control state: this front's copy of every tenant's settings, keys, agents and policies. */

import { clock } from "@headgate/clock";
import type { State } from "@headgate/engine";
import { isExpired, isKind, parseEntityKey, TenantState } from "@headgate/engine/state";
import type { Entity, EntityKind, NewKey, StateOf } from "@headgate/schemas";

/** An API key that has been issued, and whose it is. */
export type KnownKey = { readonly tenant: string; readonly key: NewKey; readonly isRevoked: boolean };

/**
 * The entities of the `control` topic, kept up to date from the decisions. The log is the truth, and this may lag it.
 */
export class ControlState {
  readonly #entities = new Map<string, Entity>();
  readonly #keysByGroup = new Map<string, Set<string>>();
  readonly #apiKeys = new Map<string, KnownKey>();
  readonly #tenants = new Set<string>();

  readonly get: State = (key) => this.#entities.get(key);

  /** Stores an entity, unless a later version of it is already here. */
  set(key: string, entity: Entity): void {
    if (entity.version <= (this.#entities.get(key)?.version ?? 0)) return;
    this.#entities.set(key, entity);
    const { tenant, kind } = parseEntityKey(key);
    const group = `${tenant}/${kind}`;
    this.#keysByGroup.set(group, (this.#keysByGroup.get(group) ?? new Set()).add(key));
    const { state } = entity;
    if (state.kind === "Tenant") this.#tenants.add(tenant);
    if (state.kind === "ApiKey" && !state.key.isPerson) {
      this.#apiKeys.set(state.key.digest, { tenant, key: state.key, isRevoked: state.revokedAtMs !== null });
    }
  }

  get tenants(): string[] {
    return [...this.#tenants];
  }

  /** One tenant's entities, as they are now. */
  of(tenant: string): TenantState {
    return new TenantState(this.get, tenant, clock.nowMs());
  }

  list<Kind extends EntityKind>(tenant: string, kind: Kind): StateOf<Kind>[] {
    const entities = Array.from(this.#keysByGroup.get(`${tenant}/${kind}`) ?? [], this.get);
    const atMs = clock.nowMs();
    return entities.flatMap((entity) =>
      entity && !isExpired(entity, atMs) && isKind(entity.state, kind) ? [entity.state] : [],
    );
  }

  apiKey(digest: string): KnownKey | undefined {
    return this.#apiKeys.get(digest);
  }
}
