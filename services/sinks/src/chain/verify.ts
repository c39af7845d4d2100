/** Verifies a chain from the log itself, in steps. All that a step leaves is in its cursor. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { clock } from "@headgate/clock";
import { type Batch, OffsetOutOfRange, type Partition } from "@headgate/log";
import type { AuditAnswer, ChainFault, Pin, QueryOf } from "@headgate/schemas";
import type { Desk } from "../parts.ts";
import { BAD_CURSOR, Cursors } from "../store/cursors.ts";
import { oldestMarkSince } from "./daily-marks.ts";
import { PublicKey } from "./key.ts";
import { claimsIn, sightingsIn, vouchOf } from "./links.ts";
import { initialState, Verifier, type VerifierState } from "./verifier.ts";

/** Well within a front's wait for the reply. */
const STEP_MS = 2000;
/** Deliveries share the thread. */
const TURN_MS = 10;
const LATE_MS_MIN = 60_000;
/** Retention goes by the broker's clock, which may differ a little from this one. */
const RETENTION_MARGIN_MS = 3_600_000;

type Parts = Pick<
  Desk,
  "log" | "codecs" | "sealer" | "settings" | "partition" | "progress" | "decisionsKeptMs" | "signal"
>;
type Span = { from: number; readonly until: number };
type Job = {
  readonly decisions: Span;
  readonly checkpoints: Span;
  readonly isOtherKey: boolean;
  readonly state: VerifierState;
};

const OTHER_KEY: ChainFault = {
  fault: "other_key",
  sequence: null,
  lastSequence: null,
  offset: null,
  message: "The server signs with another key than the one that the kept checkpoint has",
};

export async function verifyStep(
  parts: Parts,
  publicKey: PublicKey,
  tenant: string,
  { cursor, pin }: QueryOf<"VerifyChain">,
  stepMs = STEP_MS,
): Promise<AuditAnswer> {
  const cursors = new Cursors<Job>(parts.sealer, "verify 1");
  const flaw = pin && flawOf(pin, tenant);
  if (flaw) return { kind: "AuditRefused", reason: "invalid", message: flaw };
  const job = cursor === null ? await begin(parts, publicKey, tenant, pin) : cursors.read(tenant, cursor);
  if (!job) return BAD_CURSOR;
  const verifier = new Verifier(job.state);
  try {
    if (await advance(parts, publicKey, tenant, job, verifier, stepMs)) {
      const report = verifier.finish();
      const faults = job.isOtherKey ? [OTHER_KEY, ...report.faults] : report.faults;
      return { kind: "ChainVerified", report: { ...report, faults }, publicKey: publicKey.bytes };
    }
  } catch (error) {
    if (!(error instanceof OffsetOutOfRange)) throw error;
    const message = "The log no longer keeps the records that this verification was to read next. Start it again.";
    return { kind: "AuditRefused", reason: "gone", message };
  }
  const [read, toRead] = [
    job.decisions.from - job.state.decisionsStart,
    job.decisions.until - job.state.decisionsStart,
  ];
  return { kind: "ChainStepped", cursor: cursors.write(tenant, job), read, toRead };
}

function flawOf({ checkpoint, publicKey }: Pin, tenant: string): string | null {
  if (checkpoint.tenant !== tenant) return `The checkpoint is of tenant '${checkpoint.tenant}', and not of '${tenant}'`;
  if (new PublicKey(publicKey).hasSigned(tenant, checkpoint)) return null;
  return "The checkpoint does not match its own signature, so this copy of it has been altered";
}

async function begin(parts: Parts, publicKey: PublicKey, tenant: string, pin: Pin | null): Promise<Job> {
  const { log, partition, settings, progress, decisionsKeptMs } = parts;
  // In this order, every mark and checkpoint that is read is of a decision that is read.
  const recent = oldestMarkSince(progress, tenant, clock.nowMs() - decisionsKeptMs + RETENTION_MARGIN_MS);
  const checkpoints = await log.bounds({ topic: "audit-checkpoints", partition });
  const decisions = await log.bounds({ topic: "decisions", partition });
  return {
    decisions: { from: decisions.start, until: decisions.end },
    checkpoints: { from: checkpoints.start, until: checkpoints.end },
    isOtherKey: pin !== null && !pin.publicKey.equals(publicKey.bytes),
    state: initialState({
      decisionsStart: decisions.start,
      checkpointsStart: checkpoints.start,
      lateMs: LATE_MS_MIN + 2 * settings.signingIntervalMs,
      pin: pin && vouchOf(pin.checkpoint),
      recent,
    }),
  };
}

/** Says whether it has come to the end. It always takes at least one record or batch. */
async function advance(
  parts: Parts,
  publicKey: PublicKey,
  tenant: string,
  job: Job,
  verifier: Verifier,
  stepMs: number,
): Promise<boolean> {
  const decisions = walk(parts, "decisions", job.decisions, (records) => sightingsIn(parts, tenant, records));
  const checkpoints = walk(parts, "audit-checkpoints", job.checkpoints, (records) =>
    claimsIn(parts, tenant, records, publicKey),
  );
  const hasMore = ({ from, until }: Span): boolean => from < until;
  const startMs = performance.now();
  let turnMs = startMs;
  try {
    while (verifier.wantsDecision) {
      if (hasMore(job.checkpoints) && (verifier.wantsCheckpoint || !hasMore(job.decisions))) {
        const { value } = await checkpoints.next();
        if (value && verifier.wantsCheckpoint) verifier.takeCheckpoint(value);
        else if (value) verifier.takeLeftOver(value);
      } else if (hasMore(job.decisions)) {
        const { value } = await decisions.next();
        if (value) verifier.takeDecision(value);
      } else {
        break;
      }
      const nowMs = performance.now();
      if (nowMs - startMs >= stepMs) return false;
      if (nowMs - turnMs >= TURN_MS) turnMs = await nextTurn().then(() => performance.now());
    }
    return true;
  } finally {
    await Promise.all([decisions.return(), checkpoints.return()]);
  }
}

/** Moves the span past each item that it gives. A null ends each batch, so that other tenants' records take turns too. */
async function* walk<Item extends { readonly offset: number }>(
  { log, partition, signal }: Parts,
  topic: Partition["topic"],
  span: Span,
  itemsIn: (records: Batch["records"]) => Promise<Iterable<Item>>,
): AsyncGenerator<Item | null, void> {
  for await (const { records, nextOffset } of log.read({ topic, partition }, { ...span, signal })) {
    for (const item of await itemsIn(records)) {
      span.from = item.offset + 1;
      yield item;
    }
    span.from = nextOffset;
    yield null;
  }
  signal.throwIfAborted();
  span.from = span.until;
}
