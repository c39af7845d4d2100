/** Says what a break in a chain is, from the records that come after it. */
import type { ChainFault, ChainPoint } from "@headgate/schemas";
import type { FingerprintSet, Link } from "./links.ts";

export type Hashed = ChainPoint & { readonly hash: string };

/** A decision that names another hash than that of the one before it. Either may be the one that was changed. */
export type BadLink = {
  readonly kind: "link";
  readonly before: Hashed;
  readonly after: Hashed;
  /** The hash that `after` would have, if it named `before`. */
  readonly mendedHash: string;
};

/** The links hold, and a checkpoint has another hash for `at`. Nothing vouches for the decisions since `from`. */
export type BadHash = {
  readonly kind: "hash";
  readonly from: ChainPoint;
  readonly at: Hashed;
  readonly signedHash: string;
};

/** `found` stands where `expected` should. */
export type BadOrder = {
  readonly kind: "order";
  readonly expected: number;
  readonly found: ChainPoint;
  /** `found` names the right hash, so perhaps only its number is wrong. */
  readonly isLinked: boolean;
  readonly hasDisplaced: boolean;
  readonly nextSequence: number | null;
  /** The lowest sequence above `expected` that the log has. */
  readonly lowestAbove: number | null;
};

/** The first that the log keeps, so only the next one can tell its sequence. */
export type BadStart = { readonly kind: "start"; readonly offset: number };

export type Break = BadLink | BadHash | BadOrder | BadStart;

type Kind = ChainFault["fault"];

export function faultAt(fault: Kind, { sequence, offset }: Omit<ChainPoint, "atMs">, message: string): ChainFault {
  return { fault, sequence, lastSequence: sequence, offset, message };
}

export function changed(at: Omit<ChainPoint, "atMs">, how = "was changed"): ChainFault {
  return faultAt("changed", at, `Decision ${at.sequence}, at offset ${at.offset}, ${how}`);
}

export const UNREADABLE = "was changed, and can no longer be read as this tenant's";

export function missing(sequence: number, lastSequence: number, offset: number, where: string): ChainFault {
  const which = sequence === lastSequence ? `Decision ${sequence} is` : `Decisions ${sequence} to ${lastSequence} are`;
  return { fault: "missing", sequence, lastSequence, offset, message: `${which} missing ${where}` };
}

function changedAmong(from: ChainPoint, to: ChainPoint, why: string): ChainFault {
  if (from.sequence === to.sequence) return changed(to);
  const which = `decisions ${from.sequence} to ${to.sequence}, at offsets ${from.offset} to ${to.offset}`;
  return { ...faultAt("changed", from, `Something was changed among ${which}: ${why}`), lastSequence: to.sequence };
}

/** `trueHash` is what a checkpoint or the next decision says that the hash of `after` was. */
export function judgeLink({ before, after, mendedHash }: BadLink, trueHash: string | null): ChainFault {
  if (trueHash === after.hash) return changed(before);
  if (trueHash === mendedHash) return changed(after);
  return changedAmong(before, after, "the later does not follow from the earlier, and nothing tells which is true");
}

/** Gives the fault once the evidence is in. Null is the end of the log. */
export function lookAhead(open: Break, seen: FingerprintSet | null): Break | ChainFault {
  const link = seen?.kind === "link" ? seen : null;
  const hashOf = ({ sequence }: ChainPoint) => (link?.sequence === sequence + 1 ? link.previousHash : null);
  switch (open.kind) {
    case "link":
      return judgeLink(open, hashOf(open.after));
    case "hash":
      if (hashOf(open.at) === open.signedHash) return changed(open.at);
      return changedAmong(open.from, open.at, "their links hold, but lead to another hash than was signed");
    case "start": {
      if (link) return changed({ sequence: link.sequence - 1, offset: open.offset }, UNREADABLE);
      const message = `The decision at offset ${open.offset} ${UNREADABLE}`;
      return { fault: "changed", sequence: null, lastSequence: null, offset: open.offset, message };
    }
    case "order":
      if (!seen) return judgeOrder(open);
      return link ? search(open, link) : { ...open, hasDisplaced: open.hasDisplaced || seen.kind === "displaced" };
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

/** The expected decision is nowhere among those that count. */
function judgeOrder(open: BadOrder): ChainFault {
  const { expected, found, nextSequence, lowestAbove } = open;
  const place = { sequence: expected, offset: found.offset };
  if (open.hasDisplaced) {
    const message = `Decision ${expected} is not in its place before offset ${found.offset}, and records have been moved`;
    return faultAt("reordered", place, message);
  }
  const isInItsSlot = nextSequence === null ? open.isLinked : nextSequence === expected + 1;
  if (isInItsSlot) return changed(place, `was changed, and now has the number ${found.sequence}`);
  if (found.sequence < expected) return outOfPlace(open);
  return missing(expected, (lowestAbove ?? found.sequence) - 1, found.offset, `before offset ${found.offset}`);
}
