/**
 * Decodes records of the log into the verifier's input. Hashes are in hex, so that the verifier's state can be JSON.
 */

import { hashDecision, type Topics } from "@headgate/event-store";
import { landedInPlace, type StoredRecord } from "@headgate/log";
import { type ChainPoint, type SignedCheckpoint, tenantKey, Undecodable } from "@headgate/schemas";
import type { PublicKey } from "./key.ts";

type Context = Topics & { readonly tenant: string; readonly publicKey: PublicKey };

/** One readable decision of the tenant's chain. */
export type Link = ChainPoint & {
  readonly kind: "link";
  readonly hash: string;
  readonly previousHash: string;
  /** Computes the hash that this decision would have with a different previous hash. */
  hashAfter(previousHash: string): string;
};

/**
 * One of the tenant's records in `decisions`. A `displaced` record lies before the offset that it was written for, so
 * it was moved: a fenced writer's record can only lie after that offset.
 */
export type ChainRecord = Link | { readonly kind: "unreadable" | "displaced"; readonly offset: number };

/** The contents of a checkpoint whose signature has been checked. */
export type VerifiedCheckpoint = Omit<SignedCheckpoint, "tenant" | "signature" | "hash"> & { readonly hash: string };

/** One of the tenant's records in `audit-checkpoints`. The checkpoint is null if it is forged or unreadable. */
export type CheckpointRecord = { readonly offset: number; readonly checkpoint: VerifiedCheckpoint | null };

export function toVerifiedCheckpoint(checkpoint: SignedCheckpoint): VerifiedCheckpoint {
  const { sequence, offset, hash, signedAtMs, afterSequence, isCatchUp } = checkpoint;
  return { sequence, offset, hash: hash.toString("hex"), signedAtMs, afterSequence, isCatchUp };
}

/**
 * Decodes the tenant's decisions. Some readers identify the tenant by a record's key and some by its value, so a match
 * on either counts.
 */
export async function decodeChainRecords(
  { codecs, tenant }: Context,
  records: readonly StoredRecord[],
): Promise<ChainRecord[]> {
  const [ownKey, name] = [tenantKey(tenant), Buffer.from(tenant)];
  const candidates = records.filter(({ key, value }) => key === ownKey || value?.includes(name));
  const chainRecords: ChainRecord[] = [];
  for (const [record, decision] of await codecs.decisions.decodeAll(candidates)) {
    const { key, value, offset, headers } = record;
    const isNamed = !(decision instanceof Undecodable) && decision.tenant === tenant;
    if (!isNamed && key !== ownKey) continue;
    if (!landedInPlace(record)) {
      if (Number(headers.offset) > offset) chainRecords.push({ kind: "displaced", offset });
    } else if (!isNamed || key !== ownKey || !value) {
      chainRecords.push({ kind: "unreadable", offset });
    } else {
      const { sequence, atMs, previousHash: named } = decision;
      const hashAfter = (previousHash: string): string => {
        const relinked = Buffer.from(value);
        relinked.write(previousHash, value.indexOf(named), "hex");
        return hashDecision(relinked).toString("hex");
      };
      const hashes = { hash: hashDecision(value).toString("hex"), previousHash: named.toString("hex") };
      chainRecords.push({ kind: "link", sequence, offset, atMs, ...hashes, hashAfter });
    }
  }
  return chainRecords;
}

/** Decodes the tenant's checkpoints. Each signature is checked only when the iteration reaches it. */
export async function decodeCheckpoints(
  { codecs, tenant, publicKey }: Context,
  records: readonly StoredRecord[],
): Promise<Iterable<CheckpointRecord>> {
  const decoded = await codecs["audit-checkpoints"].decodeAll(records.filter(({ key }) => key === tenantKey(tenant)));
  return (function* () {
    for (const [{ offset }, checkpoint] of decoded) {
      const isGenuine = !(checkpoint instanceof Undecodable) && publicKey.hasSigned(tenant, checkpoint);
      yield { offset, checkpoint: isGenuine ? toVerifiedCheckpoint(checkpoint) : null };
    }
  })();
}
