/** The state machine that verifies one tenant's chain of decisions against its checkpoints. verify.ts feeds it. */

import type { ChainFault, ChainPoint, ChainReport, LateRange } from "@headgate/schemas";
import {
  type Break,
  changedFault,
  diagnoseBreak,
  diagnoseLink,
  faultAt,
  type HashedPoint,
  missingFault,
  UNREADABLE,
} from "./breaks.ts";
import type { ChainRecord, CheckpointRecord, Link, VerifiedCheckpoint } from "./records.ts";
import type { RetentionMarker } from "./retention-markers.ts";

const LATE_RANGES_MAX = 20;
const BEFORE_ALL: HashedPoint = { sequence: 0, offset: 0, atMs: 0, hash: "0".repeat(64) };

/** What is fixed when a verification begins. */
export type VerifierOptions = {
  /** The oldest offsets that the two topics keep. Retention has deleted everything before them. */
  readonly decisionsStart: number;
  readonly checkpointsStart: number;
  /** A decision that waited longer than this for its checkpoint was signed late. */
  readonly lateMs: number;
  /** A checkpoint that the auditor kept, and that the chain must still match. */
  readonly pin: VerifiedCheckpoint | null;
  /** A decision that is too recent for retention to have deleted it, if one is known. */
  readonly recent: RetentionMarker | null;
};

/**
 * The state is plain JSON of a bounded size, so that a verification can stop after any record and resume on another
 * host.
 */
export type VerifierState = VerifierOptions & {
  first: ChainPoint | null;
  head: HashedPoint | null;
  /** The next checkpoint, whose decision has not been read yet. */
  awaited: VerifiedCheckpoint | null;
  signed: ChainReport["signed"];
  firstUnsigned: ChainPoint | null;
  late: LateRange[];
  highestCheckpoint: number;
  /** The highest sequence that was signed at an offset which the log no longer keeps. */
  highestGone: number;
  /** False while retention may have deleted the checkpoint that precedes the next one. */
  hasAllCheckpoints: boolean;
  hasDisplaced: boolean;
  /** Whether the chain has been found to match the pinned checkpoint. */
  isPinHeld: boolean;
  /** A break that is still being diagnosed. */
  open: Break | null;
  fault: ChainFault | null;
  checkpointFault: ChainFault | null;
};

export function initialState(options: VerifierOptions): VerifierState {
  return {
    ...options,
    first: null,
    head: null,
    awaited: null,
    signed: null,
    firstUnsigned: null,
    late: [],
    highestCheckpoint: 0,
    highestGone: options.pin && options.pin.offset < options.decisionsStart ? options.pin.sequence : 0,
    hasAllCheckpoints: options.checkpointsStart === 0,
    hasDisplaced: false,
    isPinHeld: false,
    open: null,
    fault: null,
    checkpointFault: null,
  };
}

/** Compares one tenant's decisions with its checkpoints, up to the first break. It does no I/O. */
export class Verifier {
  readonly state: VerifierState;

  constructor(state: VerifierState) {
    this.state = state;
  }

  /** Whenever this is true, the caller must pass the next checkpoint, if there is one, before another decision. */
  get wantsCheckpoint(): boolean {
    return !this.state.awaited && !this.state.open && !this.state.fault;
  }

  get wantsDecision(): boolean {
    return !this.state.fault;
  }

  takeCheckpoint({ offset, checkpoint }: CheckpointRecord): void {
    const { state } = this;
    if (!checkpoint) {
      const message = `The checkpoint at offset ${offset} of audit-checkpoints was not signed with this key`;
      state.checkpointFault ??= { fault: "forged_checkpoint", sequence: null, lastSequence: null, offset, message };
      return;
    }
    const { afterSequence: sequence } = checkpoint;
    if (sequence <= state.highestCheckpoint) {
      state.hasAllCheckpoints = true;
    } else if (state.hasAllCheckpoints) {
      const message = `The checkpoint of decision ${sequence} is missing before offset ${offset} of audit-checkpoints`;
      state.checkpointFault ??= { fault: "missing_checkpoint", sequence, lastSequence: sequence, offset, message };
    }
    state.highestCheckpoint = Math.max(state.highestCheckpoint, checkpoint.sequence);
    if (checkpoint.offset < state.decisionsStart) state.highestGone = Math.max(state.highestGone, checkpoint.sequence);
    // A signer that has lost its partition may write an older checkpoint after its successor's.
    if (checkpoint.offset < state.decisionsStart || checkpoint.sequence < (state.head?.sequence ?? 0)) return;
    state.awaited = checkpoint;
    if (state.head) this.#compare(state.head);
  }

  takeDecision(record: ChainRecord): void {
    const { state } = this;
    if (state.open) this.#diagnoseBreak(state.open, record);
    else if (record.kind === "link") this.#extend(record);
    else if (record.kind === "displaced") state.hasDisplaced = true;
    else if (!state.head && state.decisionsStart > 0) state.open = { kind: "start", offset: record.offset };
    else state.fault = changedFault({ sequence: (state.head?.sequence ?? 0) + 1, offset: record.offset }, UNREADABLE);
  }

  /** Takes a checkpoint after the decisions have ended. It only shows how many decisions are missing. */
  takeRemainingCheckpoint({ checkpoint }: CheckpointRecord): void {
    this.state.highestCheckpoint = Math.max(this.state.highestCheckpoint, checkpoint?.sequence ?? 0);
  }

  /** Returns the report. Call it when the decisions have ended, or when no more are wanted. */
  finish(): ChainReport {
    const { state } = this;
    if (state.open) this.#diagnoseBreak(state.open, null);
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

  /** The pinned checkpoint, if it is yet to be matched and the log should still have its decision. */
  get #pin(): VerifiedCheckpoint | null {
    const { pin, isPinHeld, decisionsStart } = this.state;
    return pin && !isPinHeld && pin.offset >= decisionsStart ? pin : null;
  }

  /** The checkpoints whose decisions have yet to appear in the log. */
  get #unmatched(): VerifiedCheckpoint[] {
    return [this.state.awaited, this.#pin].filter((checkpoint) => checkpoint !== null);
  }

  #extend(link: Link): void {
    const { state } = this;
    const head = state.head ?? (state.decisionsStart === 0 || link.sequence === 1 ? BEFORE_ALL : null);
    const expected = head
      ? head.sequence + 1
      : Math.min(link.sequence, ...this.#unmatched.map(({ sequence }) => sequence));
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
      const signedHash = this.#unmatched.find(({ sequence }) => sequence === link.sequence)?.hash;
      if (!state.firstUnsigned) state.fault = changedFault(link);
      else if (signedHash) state.fault = diagnoseLink(open, signedHash);
      else state.open = open;
    } else {
      state.head = hashed;
      state.first ??= pointOf(link);
      state.firstUnsigned ??= pointOf(link);
      state.hasDisplaced = false;
      this.#compare(hashed);
    }
  }

  #compare(at: HashedPoint): void {
    const { state } = this;
    const [awaited, pin] = [state.awaited, this.#pin];
    const from = state.firstUnsigned ?? at;
    if (pin?.sequence === at.sequence) {
      state.isPinHeld = pin.hash === at.hash;
      // A checkpoint that was signed late may already cover the change, so the range starts at the first late one.
      const firstSuspect = state.late[0]?.first ?? from;
      if (!state.isPinHeld) state.open = { kind: "hash", from: firstSuspect, at, signedHash: pin.hash };
    }
    if (awaited?.sequence !== at.sequence) return;
    state.awaited = null;
    if (awaited.hash !== at.hash) state.open = { kind: "hash", from, at, signedHash: awaited.hash };
    else if (state.firstUnsigned && !state.open) this.#markSigned(state.firstUnsigned, awaited);
  }

  #markSigned(first: ChainPoint, { sequence, afterSequence, signedAtMs, isCatchUp }: VerifiedCheckpoint): void {
    const { state } = this;
    // The two topics are not cut at the same moment, so the oldest decisions may have outlived their checkpoints.
    const wasSignedBefore = !state.signed && state.checkpointsStart > 0 && afterSequence >= first.sequence;
    state.signed = { sequence, signedAtMs };
    state.firstUnsigned = null;
    if (!isCatchUp && (wasSignedBefore || signedAtMs - first.atMs <= state.lateMs)) return;
    // When the list is full its last range is extended, so that the report overstates and never understates.
    const grown = state.late.length >= LATE_RANGES_MAX ? state.late.pop() : undefined;
    state.late.push({ first: grown?.first ?? first, lastSequence: sequence, signedAtMs });
  }

  #diagnoseBreak(open: Break, record: ChainRecord | null): void {
    const next = diagnoseBreak(open, record);
    [this.state.open, this.state.fault] = "fault" in next ? [null, next] : [next, null];
  }

  #deletedEarly(): ChainFault | null {
    const { recent, first, decisionsStart, highestCheckpoint } = this.state;
    if (!recent || (first && first.sequence <= recent.sequence)) return null;
    const last = first ? first.sequence - 1 : Math.max(recent.sequence, highestCheckpoint);
    const when = new Date(recent.atMs).toISOString();
    const where = first ? "from the start of the log" : "from the log, with any that followed";
    const why = `decision ${recent.sequence} is of ${when}, and should still be kept`;
    return missingFault(recent.sequence, last, decisionsStart, `${where}: ${why}`);
  }

  #cutOff(): ChainFault | null {
    const { head, decisionsStart, highestCheckpoint, hasDisplaced } = this.state;
    const expected = this.#unmatched.map(({ sequence }) => sequence);
    if (expected.length === 0) return null;
    const from = head ? head.sequence + 1 : decisionsStart === 0 ? 1 : Math.min(...expected);
    const offset = head ? head.offset + 1 : decisionsStart;
    const last = Math.max(highestCheckpoint, ...expected);
    if (!hasDisplaced)
      return missingFault(from, last, offset, `from offset ${offset} on: the log ends below a checkpoint`);
    const message = `Decision ${from} is not in its place from offset ${offset} on, and records have been moved`;
    return { fault: "reordered", sequence: from, lastSequence: from, offset, message };
  }
}

function pointOf({ sequence, offset, atMs }: ChainPoint): ChainPoint {
  return { sequence, offset, atMs };
}
