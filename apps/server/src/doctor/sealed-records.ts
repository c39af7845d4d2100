import type { LogReader, Partition } from "@headgate/log";
import { type Registry, type Sealed, Undecodable } from "@headgate/schemas";
import { type Keyring, Sealer } from "@headgate/sealing";
import { type Finding, fail, listed, orOk, warn } from "./finding.ts";
import { RESTORE_KEYRING } from "./keys.ts";
import { codecToRead, readPatiently } from "./reading.ts";

/** A key seals for days at a time, so a few windows from the oldest record to the newest meet nearly every one. */
const WINDOWS = 16;
const WINDOW_OFFSETS = 256;

export type Scan = { readonly registry: Registry | undefined; readonly isFull: boolean };

type Kept = { readonly tenant: string; readonly value: unknown };

/**
 * Tries a keyring on a log. `strangers` are the tenants that another keyring stored. `shut` has the ids of the keys
 * that some record needs in vain, and `differing` those of them that the keyring has, and that open nothing.
 */
export async function tryKeyring(log: LogReader, keyring: Keyring, scan: Scan) {
  const opening = new Set<string>();
  const sealer = new Sealer(keyring);
  const strangers = new Set<string>();
  const shut = { control: new Set<string>(), "tool-events": new Set<string>() };
  let [read, unreadable] = [0, 0];
  for (const topic of ["control", "tool-events"] as const) {
    for (let partition = 0; partition < log.partitionCount(topic); partition++) {
      for await (const { tenant, value } of keptIn(log, { topic, partition }, scan)) {
        read += 1;
        if (value instanceof Undecodable) unreadable += 1;
        for (const part of objectsIn(value)) {
          if ("keyringId" in part && part.keyringId !== sealer.keyringId) strangers.add(tenant);
          if (isSealed(part)) (opens(sealer, tenant, part) ? opening : shut[topic]).add(part.keyId);
        }
      }
    }
  }
  const differing = new Set(
    [...shut.control, ...shut["tool-events"]].filter((id) => id in keyring.sealingKeys && !opening.has(id)),
  );
  return { strangers, shut, differing, read, unreadable };
}

/** Whether this keyring is the log's own, and opens what the log still holds. */
export async function checkSealedRecords(log: LogReader, keyring: Keyring, scan: Scan): Promise<Finding[]> {
  const { strangers, shut, differing, read, unreadable } = await tryKeyring(log, keyring, scan);
  if (strangers.size > 0) {
    return [fail("sealing-keys", `another keyring stored the tenants ${listed([...strangers])}`, RESTORE_KEYRING)];
  }

  const lacks = (id: string) => `key ${id} ${id in keyring.sealingKeys ? "differs from the log's" : "is missing"}`;
  const restore = (id: string) => `Copy key ${id} into sealingKeys, from a backup of the keyring`;
  const findings = [
    ...Array.from(shut.control, (id) => {
      const found = `${lacks(id)}, and an upstream, a sink or a sign-in provider needs it`;
      return fail("sealing-keys", found, `${restore(id)}, or remove those and add them anew`);
    }),
    ...Array.from(shut["tool-events"], (id) => {
      const found = `${lacks(id)}, so replays and approvers cannot see the arguments that it sealed`;
      if (differing.has(id)) return fail("sealing-keys", found, `${restore(id)}, or else take it out of the file`);
      return warn("sealing-keys", found, `${restore(id)}, unless you destroyed it on purpose`);
    }),
  ];
  if (unreadable > 0) {
    const mend = "Set HEADGATE_SCHEMA_REGISTRY_URL as the services have it, and use their version of Headgate";
    findings.push(warn("sealing-keys", `${unreadable} of ${read} records could not be decoded`, mend));
  }
  return orOk(findings, "sealing-keys", `the keyring fits the ${read} records that were read`);
}

async function* keptIn(
  log: LogReader,
  at: Partition & { readonly topic: "control" | "tool-events" },
  { registry, isFull }: Scan,
): AsyncGenerator<Kept> {
  const codec = codecToRead(at.topic, registry);
  const { start, end } = await log.bounds(at);
  // In `control`, a tombstone further on says that a record is no longer needed.
  const latest = new Map<string, Kept>();
  for (const [from, until] of isFull || at.topic === "control" ? [[start, end] as const] : windowsIn(start, end)) {
    for await (const { records } of readPatiently(log, at, from, until)) {
      for (const [{ key, value: bytes }, value] of await codec.decodeAll(records)) {
        const kept = { tenant: key.slice(0, key.indexOf("/")), value };
        if (at.topic === "tool-events") yield kept;
        else if (bytes === null) latest.delete(key);
        else latest.set(key, kept);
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
