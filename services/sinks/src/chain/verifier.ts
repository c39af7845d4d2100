import type { ChainFault, ChainPoint, ChainReport, LateRange } from "@headgate/schemas";
import { type Break, changed, faultAt, type Hashed, judgeLink, lookAhead, missing, UNREADABLE } from "./breaks.ts";
import type { Mark } from "./daily-marks.ts";
import type { Claimed, FingerprintSet, Link, Vouch } from "./links.ts";

const LATE_STRETCHES_MAX = 20;
const BEFORE_ALL: Hashed = { sequence: 0, offset: 0, atMs: 0, hash: "0".repeat(64) };

export type Terms = {
  /** The oldest offsets that the two topics keep. Whatever lay before them, retention took. */
  readonly decisionsStart: number;
  readonly checkpointsStart: number;
  /** A decision that waited longer than this for its checkpoint was signed late. */
  readonly lateMs: number;
  readonly pin: Vouch | null;
  /** A decision that is too recent for retention to have taken it, if one is known. */
  readonly recent: Mark | null;
};

/** Plain JSON of a bounded size, so that a verification can stop after any record and go on elsewhere. */
export type VerifierState = Terms & {
  first: ChainPoint | null;
  head: Hashed | null;
  /** The checkpoint that the decisions have yet to reach. */
  awaited: Vouch | null;
  signed: ChainReport["signed"];
  firstUnsigned: ChainPoint | null;
  late: LateRange[];
  highestCheckpoint: number;
  /** The highest sequence that was signed at an offset which the log no longer keeps. */
  highestGone: number;
  /** False while retention may have taken the checkpoint that the next one goes on from. */
  hasAllCheckpoints: boolean;
  hasDisplaced: boolean;
  isPinHeld: boolean;
  open: Break | null;
  fault: ChainFault | null;
  checkpointFault: ChainFault | null;
};

export function initialState(terms: Terms): VerifierState {
  return {
    ...terms,
    first: null,
    head: null,
    awaited: null,
    signed: null,
    firstUnsigned: null,
    late: [],
    highestCheckpoint: 0,
    highestGone: terms.pin && terms.pin.offset < terms.decisionsStart ? terms.pin.sequence : 0,
    hasAllCheckpoints: terms.checkpointsStart === 0,
    hasDisplaced: false,
    isPinHeld: false,
    open: null,
    fault: null,
    checkpointFault: null,
  };
}

/** Walks one tenant's decisions beside its checkpoints, up to the first break. It does no I/O. */
export class Verifier {
  readonly state: VerifierState;

  constructor(state: VerifierState) {
    this.state = state;
  }

  /** While there are checkpoints left, it must be given one whenever this is true. */
  get wantsCheckpoint(): boolean {
    return !this.state.awaited && !this.state.open && !this.state.fault;
  }

  get wantsDecision(): boolean {
    return !this.state.fault;
  }

  takeCheckpoint({ offset, vouch }: Claimed): void {
    const { state } = this;
    if (!vouch) {
      const message = `The checkpoint at offset ${offset} of audit-checkpoints was not signed with this key`;
      state.checkpointFault ??= { fault: "forged_checkpoint", sequence: null, lastSequence: null, offset, message };
      return;
    }
    const { afterSequence: sequence } = vouch;
    if (sequence <= state.highestCheckpoint) {
      state.hasAllCheckpoints = true;
    } else if (state.hasAllCheckpoints) {
      const message = `The checkpoint of decision ${sequence} is missing before offset ${offset} of audit-checkpoints`;
      state.checkpointFault ??= { fault: "missing_checkpoint", sequence, lastSequence: sequence, offset, message };
    }
    state.highestCheckpoint = Math.max(state.highestCheckpoint, vouch.sequence);
    if (vouch.offset < state.decisionsStart) state.highestGone = Math.max(state.highestGone, vouch.sequence);
    // A signer that has lost its partition may write an older checkpoint after its successor's.
    if (vouch.offset < state.decisionsStart || vouch.sequence < (state.head?.sequence ?? 0)) return;
    state.awaited = vouch;
    if (state.head) this.#compare(state.head);
  }

  takeDecision(seen: FingerprintSet): void {
    const { state } = this;
    if (state.open) this.#lookAhead(state.open, seen);
    else if (seen.kind === "link") this.#extend(seen);
    else if (seen.kind === "displaced") state.hasDisplaced = true;
    else if (!state.head && state.decisionsStart > 0) state.open = { kind: "start", offset: seen.offset };
    else state.fault = changed({ sequence: (state.head?.sequence ?? 0) + 1, offset: seen.offset }, UNREADABLE);
  }

  /** Once the decisions have ended, a further checkpoint tells only how many are missing. */
  takeLeftOver({ vouch }: Claimed): void {
    this.state.highestCheckpoint = Math.max(this.state.highestCheckpoint, vouch?.sequence ?? 0);
  }

  /** Call it when the decisions have ended, or no more are wanted. */
  finish(): ChainReport {
    const { state } = this;
    if (state.open) this.#lookAhead(state.open, null);
    state.fault ??= this.#cutOff() ?? this.#deletedEarly();
    const { first, head, signed, firstUnsigned, late, pin } = state;
    return {
      faults: [state.fault, state.checkpointFault].filter((fault) => fault !== null),
      first,
      last: head && pointOf(head),
      signed,
      firstUnsigned,
      late,
      pin: pin && (state.isPinHeld ? "held" : this.#pin ? "not_held" : "expired"),
    };
  }

  /** The pin, if it is still to be met. */
  get #pin(): Vouch | null {
    const { pin, isPinHeld, decisionsStart } = this.state;
    return pin && !isPinHeld && pin.offset >= decisionsStart ? pin : null;
  }

  /** The checkpoints whose decisions the log must still show. */
  get #owed(): Vouch[] {
    return [this.state.awaited, this.#pin].filter((vouch) => vouch !== null);
  }

  #extend(link: Link): void {
    const { state } = this;
    const head = state.head ?? (state.decisionsStart === 0 || link.sequence === 1 ? BEFORE_ALL : null);
    const expected = head ? head.sequence + 1 : Math.min(link.sequence, ...this.#owed.map(({ sequence }) => sequence));
    const isLinked = link.previousHash === head?.hash;
    const hashed = { ...pointOf(link), hash: link.hash };
    if (!state.head && link.sequence <= state.highestGone) {
      const message = `Decision ${link.sequence} is at offset ${link.offset}, and was signed at one that the log no longer keeps`;
      state.fault = faultAt("reordered", link, message);
    } else if (link.sequence !== expected) {
      const ahead = { nextSequence: null, lowestAbove: link.sequence > expected ? link.sequence : null };
      const { hasDisplaced } = state;
      state.open = { kind: "order", expected, found: pointOf(link), isLinked, hasDisplaced, ...ahead };
    } else if (head && !isLinked) {
      const open = { kind: "link", before: head, after: hashed, mendedHash: link.hashAfter(head.hash) } as const;
      const signedHash = this.#owed.find(({ sequence }) => sequence === link.sequence)?.hash;
      if (!state.firstUnsigned) state.fault = changed(link);
      else if (signedHash) state.fault = judgeLink(open, signedHash);
      else state.open = open;
    } else {
      state.head = hashed;
      state.first ??= pointOf(link);
      state.firstUnsigned ??= pointOf(link);
      state.hasDisplaced = false;
      this.#compare(hashed);
    }
  }

  #compare(at: Hashed): void {
    const { state } = this;
    const [awaited, pin] = [state.awaited, this.#pin];
    const from = state.firstUnsigned ?? at;
    if (pin?.sequence === at.sequence) {
      state.isPinHeld = pin.hash === at.hash;
      // Checkpoints that were signed after the fact may have blessed the change.
      const doubted = state.late[0]?.first ?? from;
      if (!state.isPinHeld) state.open = { kind: "hash", from: doubted, at, signedHash: pin.hash };
    }
    if (awaited?.sequence !== at.sequence) return;
    state.awaited = null;
    if (awaited.hash !== at.hash) state.open = { kind: "hash", from, at, signedHash: awaited.hash };
    else if (state.firstUnsigned && !state.open) this.#vouch(state.firstUnsigned, awaited);
  }

  #vouch(first: ChainPoint, { sequence, afterSequence, signedAtMs, isCatchUp }: Vouch): void {
    const { state } = this;
    // The two topics are not cut at the same moment, so the oldest decisions may have outlived their checkpoints.
    const wasSignedBefore = !state.signed && state.checkpointsStart > 0 && afterSequence >= first.sequence;
    state.signed = { sequence, signedAtMs };
    state.firstUnsigned = null;
    if (!isCatchUp && (wasSignedBefore || signedAtMs - first.atMs <= state.lateMs)) return;
    // At the bound the last stretch grows, so that it says too much and never too little.
    const grown = state.late.length >= LATE_STRETCHES_MAX ? state.late.pop() : undefined;
    state.late.push({ first: grown?.first ?? first, lastSequence: sequence, signedAtMs });
  }

  #lookAhead(open: Break, seen: FingerprintSet | null): void {
    const next = lookAhead(open, seen);
    [this.state.open, this.state.fault] = "fault" in next ? [null, next] : [next, null];
  }

  #deletedEarly(): ChainFault | null {
    const { recent, first, decisionsStart, highestCheckpoint } = this.state;
    if (!recent || (first && first.sequence <= recent.sequence)) return null;
    const last = first ? first.sequence - 1 : Math.max(recent.sequence, highestCheckpoint);
    const when = new Date(recent.atMs).toISOString();
    const where = first ? "from the start of the log" : "from the log, with any that followed";
    const why = `decision ${recent.sequence} is of ${when}, and should still be kept`;
    return missing(recent.sequence, last, decisionsStart, `${where}: ${why}`);
  }

  #cutOff(): ChainFault | null {
    const { head, decisionsStart, highestCheckpoint, hasDisplaced } = this.state;
    const owed = this.#owed.map(({ sequence }) => sequence);
    if (owed.length === 0) return null;
    const from = head ? head.sequence + 1 : decisionsStart === 0 ? 1 : Math.min(...owed);
    const offset = head ? head.offset + 1 : decisionsStart;
    const last = Math.max(highestCheckpoint, ...owed);
    if (!hasDisplaced) return missing(from, last, offset, `from offset ${offset} on: the log ends below a checkpoint`);
    const message = `Decision ${from} is not in its place from offset ${offset} on, and records have been moved`;
    return { fault: "reordered", sequence: from, lastSequence: from, offset, message };
  }
}

function pointOf({ sequence, offset, atMs }: ChainPoint): ChainPoint {
  return { sequence, offset, atMs };
}
