/** Reads the control state (tenants, keys and policies) from a log that this process does not serve. */

import { evolve } from "@headgate/engine";
import { entityKey, parseEntityKey, TenantState } from "@headgate/engine/state";
import { kindsIn, SNAPSHOT_MARKER_KEY, snapshotTopicOf } from "@headgate/event-store";
import { type LogReader, landedInPlace } from "@headgate/log";
import { type Entity, type Registry, Undecodable } from "@headgate/schemas";
import { readOnlyCodec, readWithTimeout } from "./reading.ts";

const ALTERED_SHOWN_MAX = 10;

type Source = { readonly log: LogReader; readonly registry: Registry | undefined; readonly partition: number };

/** Reads the latest version of each control entity, from the snapshot or from a later decision. */
export async function readControlState(log: LogReader, registry: Registry | undefined): Promise<Map<string, Entity>> {
  const entities = new Map<string, Entity>();
  const keep = (key: string, entity: Entity): void => {
    if (entity.version > (entities.get(key)?.version ?? -1)) entities.set(key, entity);
  };
  for (let partition = 0; partition < log.partitionCount("control"); partition++) {
    const source = { log, registry, partition };
    entities.delete(SNAPSHOT_MARKER_KEY);
    for await (const [recordKey, entity] of readSnapshotRecords(source)) {
      if (!(entity instanceof Undecodable)) keep(recordKey.slice(0, recordKey.lastIndexOf("@")), entity);
    }
    for await (const [key, entity] of readDecidedEntities(source, entities.get(SNAPSHOT_MARKER_KEY)?.version ?? 0))
      keep(key, entity);
  }
  return entities;
}

/** The state of each tenant that the entities contain, in the order of the tenants' ids. */
export function tenantsIn(entities: ReadonlyMap<string, Entity>): { tenant: string; state: TenantState }[] {
  const ids = [...entities].flatMap(([key, { state }]) => (state.kind === "Tenant" ? parseEntityKey(key).tenant : []));
  return ids
    .sort()
    .map((tenant) => ({ tenant, state: new TenantState((key) => entities.get(key), tenant, Date.now()) }));
}

/**
 * Describes the snapshots that differ from the decisions that made them. This is how an embedded log is checked before
 * it has checksums.
 */
export async function findAlteredSnapshots(log: LogReader): Promise<string[]> {
  const source = { log, registry: undefined, partition: 0 };
  const codec = readOnlyCodec("control", undefined);
  const snapshots = new Map<string, Entity>();
  const altered = new Set<string>();
  let markerOffset = 0;
  for await (const [revision, entity] of readSnapshotRecords(source)) {
    if (entity instanceof Undecodable || !revision.endsWith(`@${entity.version}`)) altered.add(revision);
    else if (entity.state.kind === "Checkpoint") markerOffset = Math.max(markerOffset, entity.version);
    else snapshots.set(revision, entity);
  }
  // The latest version of an entity that never expires must be in the snapshot, if it was decided before the snapshot
  // marker.
  const missing = new Map<string, string>();
  for await (const [key, { version, state, expiresAtMs }, offset] of readDecidedEntities(source, 0)) {
    const revision = `${key}@${version}`;
    const snapshot = snapshots.get(revision);
    if (snapshot && !codec.encode(snapshot).equals(codec.encode({ ...snapshot, state }))) altered.add(revision);
    if (!snapshot && expiresAtMs === null && offset < markerOffset) missing.set(key, revision);
    else missing.delete(key);
  }
  const shown = [...new Set([...altered, ...missing.values()])].slice(0, ALTERED_SHOWN_MAX);
  return shown.map((revision) => `the snapshot of ${JSON.stringify(revision)} differs from what was decided`);
}

async function* readSnapshotRecords({
  log,
  registry,
  partition,
}: Source): AsyncGenerator<[string, Entity | Undecodable]> {
  const at = { topic: "control", partition } as const;
  const codec = readOnlyCodec("control", registry);
  const { start, end } = await log.bounds(at);
  for await (const { records } of readWithTimeout(log, at, start, end)) {
    for (const [{ key }, entity] of await codec.decodeAll(records.filter(({ value }) => value))) yield [key, entity];
  }
}

async function* readDecidedEntities(
  { log, registry, partition }: Source,
  from: number,
): AsyncGenerator<[key: string, entity: Entity, offset: number]> {
  const at = { topic: "decisions", partition } as const;
  const codec = readOnlyCodec("decisions", registry);
  // A decision contains the key of each entity that it changes as plain bytes, and searching those is far cheaper than
  // decoding.
  const keyPatterns = kindsIn("control").map((kind) => Buffer.from(entityKey("", kind)));
  const { start, end } = await log.bounds(at);
  for await (const { records } of readWithTimeout(log, at, Math.max(start, from), end)) {
    const wanted = records.filter(
      (record) => landedInPlace(record) && keyPatterns.some((pattern) => record.value?.includes(pattern)),
    );
    for (const [{ offset }, decision] of await codec.decodeAll(wanted)) {
      if (decision instanceof Undecodable) continue;
      for (const change of decision.changes) {
        if (change.change.kind !== "Replaced" || snapshotTopicOf(change.entity) !== "control") continue;
        yield [change.entity, evolve(undefined, change, decision), offset];
      }
    }
  }
}
