/**
 * Diagnoses a break in a tenant's hash chain. One mismatch does not show which decision was changed, so a break stays
 * open until the records after it settle the question.
 */

import type { ChainFault, ChainPoint } from "@headgate/schemas";
import type { ChainRecord, Link } from "./records.ts";

/** A decision's position in the chain, with its hash in hex. */
export type HashedPoint = ChainPoint & { readonly hash: string };

/** A decision whose previous hash does not match the decision before it. Either of the two may have been changed. */
export type BadLink = {
  readonly kind: "link";
  readonly before: HashedPoint;
  readonly after: HashedPoint;
  /** The hash that `after` would have if its previous hash were that of `before`. */
  readonly mendedHash: string;
};

/**
 * The links are intact, but a checkpoint has a different hash for `at`. Any decision since `from` may have been
 * changed.
 */
export type BadHash = {
  readonly kind: "hash";
  readonly from: ChainPoint;
  readonly at: HashedPoint;
  readonly signedHash: string;
};

/** The log has the decision `found` where the one with sequence `expected` should be. */
export type BadOrder = {
  readonly kind: "order";
  readonly expected: number;
  readonly found: ChainPoint;
  /** Whether `found` has the right previous hash, in which case only its sequence may be wrong. */
  readonly isLinked: boolean;
  readonly hasDisplaced: boolean;
  readonly nextSequence: number | null;
  /** The lowest sequence above `expected` that the log has. */
  readonly lowestAbove: number | null;
};

/** The oldest record in the log is unreadable, so only the next record can tell what its sequence was. */
export type BadStart = { readonly kind: "start"; readonly offset: number };

/**
 * A break that has been seen but not yet diagnosed. It is part of a verification's cursor, so its field names are
 * fixed.
 */
export type Break = BadLink | BadHash | BadOrder | BadStart;

type Kind = ChainFault["fault"];

/** Builds a fault that concerns a single decision. */
export function faultAt(fault: Kind, { sequence, offset }: Omit<ChainPoint, "atMs">, message: string): ChainFault {
  return { fault, sequence, lastSequence: sequence, offset, message };
}

/** Builds the fault for a decision that was changed. */
export function changedFault(at: Omit<ChainPoint, "atMs">, how = "was changed"): ChainFault {
  return faultAt("changed", at, `Decision ${at.sequence}, at offset ${at.offset}, ${how}`);
}

export const UNREADABLE = "was changed, and can no longer be read as this tenant's";

/** Builds the fault for a range of decisions that is not in the log. */
export function missingFault(sequence: number, lastSequence: number, offset: number, where: string): ChainFault {
  const which = sequence === lastSequence ? `Decision ${sequence} is` : `Decisions ${sequence} to ${lastSequence} are`;
  return { fault: "missing", sequence, lastSequence, offset, message: `${which} missing ${where}` };
}

function changedAmong(from: ChainPoint, to: ChainPoint, why: string): ChainFault {
  if (from.sequence === to.sequence) return changedFault(to);
  const which = `decisions ${from.sequence} to ${to.sequence}, at offsets ${from.offset} to ${to.offset}`;
  return { ...faultAt("changed", from, `Something was changed among ${which}: ${why}`), lastSequence: to.sequence };
}

/**
 * Finds which side of a bad link was changed. `trueHash` is the hash of `after`, according to a checkpoint or the next
 * decision.
 */
export function diagnoseLink({ before, after, mendedHash }: BadLink, trueHash: string | null): ChainFault {
  if (trueHash === after.hash) return changedFault(before);
  if (trueHash === mendedHash) return changedFault(after);
  return changedAmong(before, after, "the later does not follow from the earlier, and nothing tells which is true");
}

/**
 * Takes the next record after a break, or null at the end of the log. Returns the fault, or the break if it is still
 * open.
 */
export function diagnoseBreak(open: Break, record: ChainRecord | null): Break | ChainFault {
  const link = record?.kind === "link" ? record : null;
  const hashOf = ({ sequence }: ChainPoint) => (link?.sequence === sequence + 1 ? link.previousHash : null);
  switch (open.kind) {
    case "link":
      return diagnoseLink(open, hashOf(open.after));
    case "hash":
      if (hashOf(open.at) === open.signedHash) return changedFault(open.at);
      return changedAmong(open.from, open.at, "their links hold, but lead to another hash than was signed");
    case "start": {
      if (link) return changedFault({ sequence: link.sequence - 1, offset: open.offset }, UNREADABLE);
      const message = `The decision at offset ${open.offset} ${UNREADABLE}`;
      return { fault: "changed", sequence: null, lastSequence: null, offset: open.offset, message };
    }
    case "order":
      if (!record) return diagnoseOrder(open);
      return link ? search(open, link) : { ...open, hasDisplaced: open.hasDisplaced || record.kind === "displaced" };
  }
}

function search(open: BadOrder, { sequence, offset }: Link): BadOrder | ChainFault {
  const { expected, found, lowestAbove } = open;
  if (sequence !== expected) {
    const isLower = sequence > expected && sequence < (lowestAbove ?? Number.POSITIVE_INFINITY);
    return { ...open, nextSequence: open.nextSequence ?? sequence, lowestAbove: isLower ? sequence : lowestAbove };
  }
  if (found.sequence < expected) return outOfPlace(open);
  const message = `Decision ${expected} is at offset ${offset}, after decision ${found.sequence} at offset ${found.offset}`;
  return faultAt("reordered", { sequence, offset }, message);
}

function outOfPlace({ expected, found }: BadOrder): ChainFault {
  const message = `Decision ${found.sequence} is at offset ${found.offset}, after decision ${expected - 1}`;
  return faultAt("reordered", found, message);
}

/** Diagnoses a wrong sequence when the expected decision was not found anywhere later in the log. */
function diagnoseOrder(open: BadOrder): ChainFault {
  const { expected, found, nextSequence, lowestAbove } = open;
  const place = { sequence: expected, offset: found.offset };
  if (open.hasDisplaced) {
    const message = `Decision ${expected} is not in its place before offset ${found.offset}, and records have been moved`;
    return faultAt("reordered", place, message);
  }
  const isInItsSlot = nextSequence === null ? open.isLinked : nextSequence === expected + 1;
  if (isInItsSlot) return changedFault(place, `was changed, and now has the number ${found.sequence}`);
  if (found.sequence < expected) return outOfPlace(open);
  return missingFault(expected, (lowestAbove ?? found.sequence) - 1, found.offset, `before offset ${found.offset}`);
}
