/**
 * Answers `VerifyChain` queries by reading the log itself, one short step for each query. The cursor contains all the
 * state, so any host can run the next step.
 */

import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { clock } from "@headgate/clock";
import { type Batch, OffsetOutOfRange, type Partition } from "@headgate/log";
import type { AuditAnswer, ChainFault, Pin, QueryOf } from "@headgate/schemas";
import type { PartitionContext } from "../partition-context.ts";
import { BAD_CURSOR, Cursors } from "../query-cursors.ts";
import { PublicKey } from "./key.ts";
import { decodeChainRecords, decodeCheckpoints, toVerifiedCheckpoint } from "./records.ts";
import { oldestMarkerSince } from "./retention-markers.ts";
import { initialState, Verifier, type VerifierState } from "./verifier.ts";

/** How long one step runs. It is well within a front's wait for the reply. */
const STEP_MS = 2000;
/** How long a step runs before it yields to the deliveries, which share its thread. */
const TURN_MS = 10;
const LATE_MS_MIN = 60_000;
/** Retention goes by the broker's clock, which may differ a little from this one. */
const RETENTION_MARGIN_MS = 3_600_000;

type Context = PartitionContext & { readonly tenant: string; readonly publicKey: PublicKey };
type OffsetRange = { from: number; readonly until: number };
type Job = {
  readonly decisions: OffsetRange;
  readonly checkpoints: OffsetRange;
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

/** Starts or continues a verification. Returns the report, or a cursor for the next step. */
export async function verifyStep(
  partition: PartitionContext,
  publicKey: PublicKey,
  tenant: string,
  { cursor, pin }: QueryOf<"VerifyChain">,
  stepMs = STEP_MS,
): Promise<AuditAnswer> {
  const context = { ...partition, tenant, publicKey };
  const cursors = new Cursors<Job>(context.sealer, "verify 1");
  const problem = pin && checkPin(pin, tenant);
  if (problem) return { kind: "AuditRefused", reason: "invalid", message: problem };
  const job = cursor === null ? await begin(context, pin) : cursors.read(tenant, cursor);
  if (!job) return BAD_CURSOR;
  const verifier = new Verifier(job.state);
  try {
    if (await advance(context, job, verifier, stepMs)) {
      const report = verifier.finish();
      const faults = job.isOtherKey ? [OTHER_KEY, ...report.faults] : report.faults;
      return { kind: "ChainVerified", report: { ...report, faults }, publicKey: publicKey.bytes };
    }
  } catch (error) {
    if (!(error instanceof OffsetOutOfRange)) throw error;
    const message = "The log no longer keeps the records that this verification was to read next. Start it again.";
    return { kind: "AuditRefused", reason: "gone", message };
  }
  const read = job.decisions.from - job.state.decisionsStart;
  const toRead = job.decisions.until - job.state.decisionsStart;
  return { kind: "ChainStepped", cursor: cursors.write(tenant, job), read, toRead };
}

/** Returns what is wrong with a pinned checkpoint, or null if it is valid. */
function checkPin({ checkpoint, publicKey }: Pin, tenant: string): string | null {
  if (checkpoint.tenant !== tenant) return `The checkpoint is of tenant '${checkpoint.tenant}', and not of '${tenant}'`;
  if (new PublicKey(publicKey).hasSigned(tenant, checkpoint)) return null;
  return "The checkpoint does not match its own signature, so this copy of it has been altered";
}

async function begin(context: Context, pin: Pin | null): Promise<Job> {
  const { log, partition, settings, progress, decisionsKeptMs, tenant, publicKey } = context;
  // Reading in this order ensures that every marker and checkpoint refers to a decision within the bounds.
  const recent = oldestMarkerSince(progress, tenant, clock.nowMs() - decisionsKeptMs + RETENTION_MARGIN_MS);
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
      pin: pin && toVerifiedCheckpoint(pin.checkpoint),
      recent,
    }),
  };
}

/**
 * Feeds the verifier for one step, and returns whether it has finished. It always reads at least one record or batch.
 */
async function advance(context: Context, job: Job, verifier: Verifier, stepMs: number): Promise<boolean> {
  const decisions = walk(context, "decisions", job.decisions, decodeChainRecords);
  const checkpoints = walk(context, "audit-checkpoints", job.checkpoints, decodeCheckpoints);
  const hasMore = ({ from, until }: OffsetRange): boolean => from < until;
  const startMs = performance.now();
  let turnMs = startMs;
  try {
    while (verifier.wantsDecision) {
      if (hasMore(job.checkpoints) && (verifier.wantsCheckpoint || !hasMore(job.decisions))) {
        const { value } = await checkpoints.next();
        if (value && verifier.wantsCheckpoint) verifier.takeCheckpoint(value);
        else if (value) verifier.takeRemainingCheckpoint(value);
      } else if (hasMore(job.decisions)) {
        const { value } = await decisions.next();
        if (value) verifier.takeDecision(value);
      } else {
        break;
      }
      const nowMs = performance.now();
      if (nowMs - startMs >= stepMs) return false;
      if (nowMs - turnMs >= TURN_MS) turnMs = await yieldToEventLoop().then(() => performance.now());
    }
    return true;
  } finally {
    await Promise.all([decisions.return(), checkpoints.return()]);
  }
}

/**
 * Yields the items in a range of a topic, and advances the range past each. It yields null after each batch, so that
 * the caller can check its time limits even among other tenants' records.
 */
async function* walk<Item extends { readonly offset: number }>(
  context: Context,
  topic: Partition["topic"],
  range: OffsetRange,
  decode: (context: Context, records: Batch["records"]) => Promise<Iterable<Item>>,
): AsyncGenerator<Item | null, void> {
  const { log, partition, signal } = context;
  for await (const { records, nextOffset } of log.read({ topic, partition }, { ...range, signal })) {
    for (const item of await decode(context, records)) {
      range.from = item.offset + 1;
      yield item;
    }
    range.from = nextOffset;
    yield null;
  }
  signal.throwIfAborted();
  range.from = range.until;
}
