/** What the verifier is shown of the log. Hashes are in hex, so that its state can travel as JSON. */
import { hashDecision, type Topics } from "@headgate/event-store";
import { landedInPlace, type StoredRecord } from "@headgate/log";
import { type ChainPoint, type SignedCheckpoint, tenantKey, Undecodable } from "@headgate/schemas";
import type { PublicKey } from "./key.ts";

export type Link = ChainPoint & {
  readonly kind: "link";
  readonly hash: string;
  readonly previousHash: string;
  /** The hash that it would have, if it named that one as its previous. */
  hashAfter(previousHash: string): string;
};

/** `displaced` lies before the offset that it was written for. A fenced writer's record can only lie after. */
export type FingerprintSet = Link | { readonly kind: "unreadable" | "displaced"; readonly offset: number };

export type Vouch = Omit<SignedCheckpoint, "tenant" | "signature" | "hash"> & { readonly hash: string };

/** The offset is in `audit-checkpoints`. A null vouch is a forgery. */
export type Claimed = { readonly offset: number; readonly vouch: Vouch | null };

export function vouchOf({ sequence, offset, hash, signedAtMs, afterSequence, isCatchUp }: SignedCheckpoint): Vouch {
  return { sequence, offset, hash: hash.toString("hex"), signedAtMs, afterSequence, isCatchUp };
}

/** Some readers know a tenant's decision by its key and some by its value, so either makes it the tenant's. */
export async function sightingsIn(
  { codecs }: Topics,
  tenant: string,
  records: readonly StoredRecord[],
): Promise<FingerprintSet[]> {
  const [ownKey, name] = [tenantKey(tenant), Buffer.from(tenant)];
  const candidates = records.filter(({ key, value }) => key === ownKey || value?.includes(name));
  const sightings: FingerprintSet[] = [];
  for (const [record, decision] of await codecs.decisions.decodeAll(candidates)) {
    const { key, value, offset, headers } = record;
    const isNamed = !(decision instanceof Undecodable) && decision.tenant === tenant;
    if (!isNamed && key !== ownKey) continue;
    if (!landedInPlace(record)) {
      if (Number(headers.offset) > offset) sightings.push({ kind: "displaced", offset });
    } else if (!isNamed || key !== ownKey || !value) {
      sightings.push({ kind: "unreadable", offset });
    } else {
      const { sequence, atMs, previousHash: named } = decision;
      const hashAfter = (previousHash: string): string => {
        const mended = Buffer.from(value);
        mended.write(previousHash, value.indexOf(named), "hex");
        return hashDecision(mended).toString("hex");
      };
      const hashes = { hash: hashDecision(value).toString("hex"), previousHash: named.toString("hex") };
      sightings.push({ kind: "link", sequence, offset, atMs, ...hashes, hashAfter });
    }
  }
  return sightings;
}

/** Signatures are checked as the iteration comes to them. */
export async function claimsIn(
  { codecs }: Topics,
  tenant: string,
  records: readonly StoredRecord[],
  publicKey: PublicKey,
): Promise<Iterable<Claimed>> {
  const decoded = await codecs["audit-checkpoints"].decodeAll(records.filter(({ key }) => key === tenantKey(tenant)));
  return (function* () {
    for (const [{ offset }, checkpoint] of decoded) {
      const isGenuine = !(checkpoint instanceof Undecodable) && publicKey.hasSigned(tenant, checkpoint);
      yield { offset, vouch: isGenuine ? vouchOf(checkpoint) : null };
    }
  })();
}
