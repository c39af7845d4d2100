/** Reads tenants' settings, keys and policies from a log that this process does not serve. */
import { entityKey, evolve } from "@headgate/engine";
import { CHECKPOINT_KEY, kindsIn, snapshotTopicOf } from "@headgate/event-store";
import { type LogReader, landedInPlace } from "@headgate/log";
import { type Entity, type Registry, Undecodable } from "@headgate/schemas";
import { codecToRead, readPatiently } from "./reading.ts";

const ALTERED_SHOWN_MAX = 10;

type Source = { readonly log: LogReader; readonly registry: Registry | undefined; readonly partition: number };

/** The latest version of each entity: that in the snapshot, or in a decision since. */
export async function readControl(log: LogReader, registry: Registry | undefined): Promise<Map<string, Entity>> {
  const entities = new Map<string, Entity>();
  const keep = (key: string, entity: Entity): void => {
    if (entity.version > (entities.get(key)?.version ?? -1)) entities.set(key, entity);
  };
  for (let partition = 0; partition < log.partitionCount("control"); partition++) {
    const source = { log, registry, partition };
    entities.delete(CHECKPOINT_KEY);
    for await (const [recordKey, entity] of snapshotRecords(source)) {
      if (!(entity instanceof Undecodable)) keep(recordKey.slice(0, recordKey.lastIndexOf("@")), entity);
    }
    for await (const [key, entity] of decidedFrom(source, entities.get(CHECKPOINT_KEY)?.version ?? 0))
      keep(key, entity);
  }
  return entities;
}

/** For an embedded log that has no checksums yet: the snapshots that differ from the decision that made them. */
export async function findAlteredSnapshots(log: LogReader): Promise<string[]> {
  const source = { log, registry: undefined, partition: 0 };
  const codec = codecToRead("control", undefined);
  const snapshots = new Map<string, Entity>();
  const altered = new Set<string>();
  let checkpoint = 0;
  for await (const [revision, entity] of snapshotRecords(source)) {
    if (entity instanceof Undecodable || !revision.endsWith(`@${entity.version}`)) altered.add(revision);
    else if (entity.state.kind === "Checkpoint") checkpoint = Math.max(checkpoint, entity.version);
    else snapshots.set(revision, entity);
  }
  // The latest version of an entity that never expires must be in the snapshot, if the checkpoint covers it.
  const missing = new Map<string, string>();
  for await (const [key, { version, state, expiresAtMs }, offset] of decidedFrom(source, 0)) {
    const revision = `${key}@${version}`;
    const snapshot = snapshots.get(revision);
    if (snapshot && !codec.encode(snapshot).equals(codec.encode({ ...snapshot, state }))) altered.add(revision);
    if (!snapshot && expiresAtMs === null && offset < checkpoint) missing.set(key, revision);
    else missing.delete(key);
  }
  const shown = [...new Set([...altered, ...missing.values()])].slice(0, ALTERED_SHOWN_MAX);
  return shown.map((revision) => `the snapshot of ${JSON.stringify(revision)} differs from what was decided`);
}

async function* snapshotRecords({ log, registry, partition }: Source): AsyncGenerator<[string, Entity | Undecodable]> {
  const at = { topic: "control", partition } as const;
  const codec = codecToRead("control", registry);
  const { start, end } = await log.bounds(at);
  for await (const { records } of readPatiently(log, at, start, end)) {
    for (const [{ key }, entity] of await codec.decodeAll(records.filter(({ value }) => value))) yield [key, entity];
  }
}

async function* decidedFrom(
  { log, registry, partition }: Source,
  from: number,
): AsyncGenerator<[key: string, entity: Entity, offset: number]> {
  const at = { topic: "decisions", partition } as const;
  const codec = codecToRead("decisions", registry);
  // A decision spells out the key of each entity that it changes, and searching its bytes is far cheaper than decoding.
  const marks = kindsIn("control").map((kind) => Buffer.from(entityKey("", kind)));
  const { start, end } = await log.bounds(at);
  for await (const { records } of readPatiently(log, at, Math.max(start, from), end)) {
    const wanted = records.filter(
      (record) => landedInPlace(record) && marks.some((mark) => record.value?.includes(mark)),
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
