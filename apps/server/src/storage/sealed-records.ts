/** Tests a keyring against the sealed values in a log. */

import type { LogReader, Partition } from "@headgate/log";
import { type Registry, type Sealed, Undecodable } from "@headgate/schemas";
import { type Keyring, Sealer } from "@headgate/sealing";
import { readOnlyCodec, readWithTimeout } from "./reading.ts";

/**
 * How many evenly spread windows of records a sample has. A key seals for days at a time, so a few windows meet nearly
 * every key.
 */
const WINDOWS = 16;
const WINDOW_OFFSETS = 256;

export type ScanOptions = { readonly registry: Registry | undefined; readonly isFull: boolean };

type TenantRecord = { readonly tenant: string; readonly value: unknown };

/**
 * Tries to open the log's sealed values with a keyring. `foreignTenants` are the tenants that were stored under another
 * keyring. `failedKeys` has, for each topic, the ids of the keys under which some value did not open. `wrongKeys` are
 * those of them that the keyring has, and that opened nothing.
 */
export async function tryKeyring(log: LogReader, keyring: Keyring, scan: ScanOptions) {
  const workingKeys = new Set<string>();
  const sealer = new Sealer(keyring);
  const foreignTenants = new Set<string>();
  const failedKeys = { control: new Set<string>(), "tool-events": new Set<string>() };
  let [read, unreadable] = [0, 0];
  for (const topic of ["control", "tool-events"] as const) {
    for (let partition = 0; partition < log.partitionCount(topic); partition++) {
      for await (const { tenant, value } of readRecords(log, { topic, partition }, scan)) {
        read += 1;
        if (value instanceof Undecodable) unreadable += 1;
        for (const part of objectsIn(value)) {
          if ("keyringId" in part && part.keyringId !== sealer.keyringId) foreignTenants.add(tenant);
          if (isSealed(part)) (opens(sealer, tenant, part) ? workingKeys : failedKeys[topic]).add(part.keyId);
        }
      }
    }
  }
  const wrongKeys = new Set(
    [...failedKeys.control, ...failedKeys["tool-events"]].filter(
      (id) => id in keyring.sealingKeys && !workingKeys.has(id),
    ),
  );
  return { foreignTenants, failedKeys, wrongKeys, read, unreadable };
}

async function* readRecords(
  log: LogReader,
  at: Partition & { readonly topic: "control" | "tool-events" },
  { registry, isFull }: ScanOptions,
): AsyncGenerator<TenantRecord> {
  const codec = readOnlyCodec(at.topic, registry);
  const { start, end } = await log.bounds(at);
  // In `control`, a tombstone further on says that a record is no longer needed.
  const latest = new Map<string, TenantRecord>();
  for (const [from, until] of isFull || at.topic === "control" ? [[start, end] as const] : windowsIn(start, end)) {
    for await (const { records } of readWithTimeout(log, at, from, until)) {
      for (const [{ key, value: bytes }, value] of await codec.decodeAll(records)) {
        const record = { tenant: key.slice(0, key.indexOf("/")), value };
        if (at.topic === "tool-events") yield record;
        else if (bytes === null) latest.delete(key);
        else latest.set(key, record);
      }
    }
  }
  yield* latest.values();
}

function windowsIn(start: number, end: number): (readonly [from: number, until: number])[] {
  if (end - start <= WINDOWS * WINDOW_OFFSETS) return [[start, end]];
  return Array.from({ length: WINDOWS }, (_, index) => {
    const from = start + Math.round((index * (end - WINDOW_OFFSETS - start)) / (WINDOWS - 1));
    return [from, from + WINDOW_OFFSETS];
  });
}

function* objectsIn(value: unknown): Generator<object> {
  if (typeof value !== "object" || value === null || Buffer.isBuffer(value)) return;
  yield value;
  for (const inner of Object.values(value)) yield* objectsIn(inner);
}

function isSealed(part: object): part is Sealed {
  return "ciphertext" in part && Buffer.isBuffer(part.ciphertext) && "keyId" in part;
}

function opens(sealer: Sealer, tenant: string, sealed: Sealed): boolean {
  try {
    sealer.open(tenant, sealed);
    return true;
  } catch {
    return false;
  }
}
