import type { Entity, EntityKind, EntityState, StateOf } from "@headgate/schemas";

/** All that the engine may know of the past: an entity by its key. */
export type State = (key: string) => Entity | undefined;

/** Tenant ids hold no slash, so no id can reach into another tenant or kind. */
export function entityKey(tenant: string, kind: EntityKind, id = ""): string {
  return `${tenant}/${kind}/${id}`;
}

export function parseEntityKey(key: string): { readonly tenant: string; readonly kind: string } {
  const [tenant = "", kind = ""] = key.split("/", 2);
  return { tenant, kind };
}

export function isExpired(entity: Pick<Entity, "expiresAtMs">, atMs: number): boolean {
  return entity.expiresAtMs !== null && entity.expiresAtMs <= atMs;
}

export function isKind<Kind extends EntityKind>(state: EntityState | undefined, kind: Kind): state is StateOf<Kind> {
  return state?.kind === kind;
}

const SHARED_KEYS_MAX = 16_384;
const SHARED_KINDS = ["Tenant", "PolicyVersion", "Sender", "ApiKey", "Agent"] as const;
const sharedKeys = new Map(
  SHARED_KINDS.map((kind): [EntityKind, Map<string, Map<string, string>>] => [kind, new Map()]),
);
let sharedKeyCount = 0;

/** Nearly every event reads these few, and a Map must flatten and hash a key that is newly built. Undefined for others. */
function sharedKey(tenant: string, kind: EntityKind, id: string): string | undefined {
  const byTenant = sharedKeys.get(kind);
  const known = byTenant?.get(tenant)?.get(id);
  if (known !== undefined || !byTenant) return known;
  if (++sharedKeyCount > SHARED_KEYS_MAX) {
    for (const each of sharedKeys.values()) each.clear();
    sharedKeyCount = 1;
  }
  const key = entityKey(tenant, kind, id);
  byTenant.set(tenant, (byTenant.get(tenant) ?? new Map<string, string>()).set(id, key));
  return key;
}

/** One tenant's state at one moment. What has expired by then, or was removed, is absent. */
export class TenantState {
  readonly tenant: string;
  readonly atMs: number;
  readonly #state: State;

  constructor(state: State, tenant: string, atMs: number) {
    this.#state = state;
    this.tenant = tenant;
    this.atMs = atMs;
  }

  read<Kind extends EntityKind>(kind: Kind, id = ""): StateOf<Kind> | undefined {
    const state = this.alive(this.keyOf(kind, id))?.state;
    return isKind(state, kind) ? state : undefined;
  }

  /** The log does not say when a sweep drops an expired entity, so no decision may show whether one is still there. */
  protected alive(key: string): Entity | undefined {
    const entity = this.#state(key);
    return entity && !isExpired(entity, this.atMs) ? entity : undefined;
  }

  protected keyOf(kind: EntityKind, id: string): string {
    return sharedKey(this.tenant, kind, id) ?? entityKey(this.tenant, kind, id);
  }
}
