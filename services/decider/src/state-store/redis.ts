/** One partition's state in Redis. */

import { crc32 } from "node:zlib";
import type { Revision } from "@headgate/event-store";
import { Codec, type Entity, Undecodable } from "@headgate/schemas";
import type { Redis, Result } from "ioredis";
import { type PartitionState, StateConflict } from "./port.ts";
import { APPLY, DROP, MARK_FIELD, RESET, VERSION_BYTES } from "./redis-scripts.ts";

declare module "ioredis" {
  interface RedisCommander<Context> {
    applyEntities(key: string, values: (string | Buffer)[]): Result<number, Context>;
    dropEntities(key: string, values: (string | Buffer)[]): Result<number, Context>;
    resetEntities(key: string, mark: string): Result<number, Context>;
  }
}

export const SCRIPTS = {
  applyEntities: { lua: APPLY, numberOfKeys: 1 },
  dropEntities: { lua: DROP, numberOfKeys: 1 },
  resetEntities: { lua: RESET, numberOfKeys: 1 },
};

/** Each value starts with its version and its expiry (0 for none), so that a sweep decodes nothing. */
const HEADER_BYTES = 2 * VERSION_BYTES;
/** Each value ends with a checksum of its key and its other bytes, since Redis has none in its append-only file. */
const CHECKSUM_BYTES = 4;
const SCAN_STEP = 1000;
const codec = new Codec("lineage");

/** One hash holds a partition's entities and its mark, so nothing can lose some of them and keep the mark. */
export class RedisState implements PartitionState {
  readonly #redis: Redis;
  readonly #hash: string;
  #cursor = "0";

  constructor(redis: Redis, hash: string) {
    this.#redis = redis;
    this.#hash = hash;
  }

  mark(): Promise<string | null> {
    return this.#redis.hget(this.#hash, MARK_FIELD);
  }

  async reset(mark: string): Promise<void> {
    await this.#redis.resetEntities(this.#hash, mark);
  }

  async load(mark: string, keys: readonly string[]): Promise<(Entity | undefined)[]> {
    const [found, ...values] = await this.#redis.hmgetBuffer(this.#hash, MARK_FIELD, ...keys);
    if (found?.toString() !== mark) throw new StateConflict(mark);
    if (values.some((value, index) => value && !isWhole(keys[index] ?? "", value))) return this.#discard();
    const encoded = values.map((value) => ({ value: value?.subarray(HEADER_BYTES, -CHECKSUM_BYTES) ?? null }));
    const decoded = await codec.decodeAll(encoded);
    const entities: (Entity | undefined)[] = [];
    for (const [{ value }, entity] of decoded) {
      if (value === null) entities.push(undefined);
      else if (entity instanceof Undecodable) return this.#discard();
      else entities.push(entity);
    }
    return entities;
  }

  async apply(from: string, to: string, entities: Iterable<readonly [string, Entity]>): Promise<void> {
    const values: (string | Buffer)[] = [from, to];
    for (const [key, entity] of entities) values.push(key, storedValue(key, entity));
    if ((await this.#redis.applyEntities(this.#hash, values)) !== 1) throw new StateConflict(from);
  }

  async findExpired(atMs: number, count: number): Promise<Revision[]> {
    const expired: Revision[] = [];
    for (let seen = 0; seen < count; seen += SCAN_STEP) {
      const [cursor, pairs] = await this.#redis.hscanBuffer(this.#hash, this.#cursor, "COUNT", SCAN_STEP);
      for (let index = 0; index < pairs.length; index += 2) {
        const [key, value] = [String(pairs[index]), pairs[index + 1]];
        if (key === MARK_FIELD || !value) continue;
        // If an entity's key is damaged, it is never loaded, so only a sweep can notice.
        if (!isWhole(key, value)) return this.#discard();
        const expiresAtMs = value.readUIntBE(VERSION_BYTES, VERSION_BYTES);
        if (expiresAtMs !== 0 && expiresAtMs <= atMs)
          expired.push({ key, version: value.readUIntBE(0, VERSION_BYTES) });
      }
      this.#cursor = cursor.toString();
      if (this.#cursor === "0") break;
    }
    return expired;
  }

  async drop(revisions: readonly Revision[]): Promise<void> {
    await this.#redis.dropEntities(
      this.#hash,
      revisions.flatMap(({ key, version }) => [key, sixBytes(version)]),
    );
  }

  /** A value that is damaged, or that this release cannot read, makes the whole copy worthless. */
  async #discard(): Promise<never> {
    await this.reset("unreadable");
    throw new StateConflict(null);
  }
}

function storedValue(key: string, entity: Entity): Buffer {
  const encoded = codec.encode(entity);
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + encoded.length + CHECKSUM_BYTES);
  bytes.writeUIntBE(entity.version, 0, VERSION_BYTES);
  bytes.writeUIntBE(entity.expiresAtMs ?? 0, VERSION_BYTES, VERSION_BYTES);
  bytes.set(encoded, HEADER_BYTES);
  bytes.writeUInt32BE(checksumOf(key, bytes), bytes.length - CHECKSUM_BYTES);
  return bytes;
}

function isWhole(key: string, value: Buffer): boolean {
  if (value.length <= HEADER_BYTES + CHECKSUM_BYTES) return false;
  return value.readUInt32BE(value.length - CHECKSUM_BYTES) === checksumOf(key, value);
}

function checksumOf(key: string, value: Buffer): number {
  return crc32(value.subarray(0, -CHECKSUM_BYTES), crc32(key));
}

function sixBytes(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(VERSION_BYTES);
  bytes.writeUIntBE(value, 0, VERSION_BYTES);
  return bytes;
}
