/** Checks each tenant's chain of decisions as it grows, and signs a checkpoint of its head every few seconds. */

import { clock } from "@headgate/clock";
import { pause } from "@headgate/common/backoff";
import type { Partition } from "@headgate/log";
import { type AuditAnswer, tenantKey } from "@headgate/schemas";
import type { FeedEntry } from "../feed/feed.ts";
import type { Backlog } from "../metrics.ts";
import type { PartitionContext } from "../partition-context.ts";
import type { SigningKey } from "./key.ts";
import { LatestCheckpoints } from "./latest-checkpoints.ts";
import { RetentionMarkers } from "./retention-markers.ts";

const READER = "audit-signer";
const APPEND_CHECKPOINTS_MAX = 256;
const RETRY_MS = 2000;
const NONE_YET = "The log has no signed checkpoint of this tenant. One is signed within seconds of a decision.";

type Head = Pick<FeedEntry, "sequence" | "offset" | "hash">;

const BEFORE_ALL: Head = { sequence: 0, offset: -1, hash: Buffer.alloc(32) };

/** What the signer knows of one tenant. Every link from the latest checkpoint to `head` has been checked. */
type Chain = {
  head: Head;
  signedSequence: number;
  /** The sequence of the last decision that was read from the backlog, and not seen as it arrived. */
  foundSequence: number;
  /** Whether retention has deleted what came after `head`, so that the next decision cannot be linked to it. */
  hasRetentionGap: boolean;
  isBroken: boolean;
};

/**
 * The signer of one partition. It trusts only its own checkpoints: its cursor says where to look for tenants with new
 * decisions, and whatever lies between a checkpoint and the cursor is read again.
 */
export class Signer {
  readonly #context: PartitionContext;
  readonly #key: SigningKey;
  readonly #latest: LatestCheckpoints;
  readonly #markers: RetentionMarkers;
  readonly #decisions: Partition;
  readonly #chains = new Map<string, Chain>();
  /** Decisions from this offset on are seen as they arrive. */
  readonly #liveFrom: number;
  #offset: number;
  #signedUntil: number;
  #failingSinceMs: number | null = null;

  constructor(context: PartitionContext, key: SigningKey) {
    this.#context = context;
    this.#key = key;
    this.#latest = new LatestCheckpoints(context, key.publicKey);
    this.#markers = new RetentionMarkers(context);
    this.#decisions = { topic: "decisions", partition: context.partition };
    this.#liveFrom = context.feed.end;
    const cursor = context.progress.cursor(READER) ?? 0;
    this.#offset = cursor > this.#liveFrom ? 0 : cursor;
    this.#signedUntil = this.#offset;
  }

  /** Starts reading and signing. The jobs end when the partition's signal aborts. */
  jobs(): Promise<unknown>[] {
    const { metrics } = this.#context;
    metrics.backlogs.add(this.#backlog);
    const caughtUp = this.#retry(() => this.#catchUp());
    return [
      caughtUp.then(() => this.#retry(() => this.#readUntil(Number.POSITIVE_INFINITY))),
      caughtUp.then(() => this.#keepSigning()).finally(() => metrics.backlogs.delete(this.#backlog)),
    ];
  }

  /** Answers a query for the tenant's latest checkpoint. */
  async reply(tenant: string): Promise<AuditAnswer> {
    const checkpoint = await this.#latest.of(tenant);
    if (!checkpoint) return { kind: "AuditRefused", reason: "none", message: NONE_YET };
    return { kind: "CheckpointFound", checkpoint, publicKey: this.#key.publicKey.bytes };
  }

  /**
   * Retries the work until it succeeds, because a failure would stop the partition's sinks too. Reading decisions twice
   * does no harm.
   */
  async #retry(work: () => Promise<void>): Promise<void> {
    const { logger, signal } = this.#context;
    for (;;) {
      try {
        return await work();
      } catch (err) {
        signal.throwIfAborted();
        logger.error({ err }, "the audit's signer cannot read the log, and will keep trying");
        await pause(RETRY_MS, signal);
      }
    }
  }

  async #catchUp(): Promise<void> {
    this.#offset = Math.max(this.#offset, (await this.#context.log.bounds(this.#decisions)).start);
    await this.#readUntil(this.#liveFrom);
  }

  async #readUntil(end: number): Promise<void> {
    const { feed, signal } = this.#context;
    while (this.#offset < end) {
      const { entries, nextOffset } = await feed.next(this.#offset, signal);
      for (const entry of entries) {
        const chain = this.#chains.get(entry.tenant) ?? (await this.#loadChain(entry));
        this.#extend(chain, entry, entry.offset >= this.#liveFrom);
      }
      this.#offset = nextOffset;
    }
  }

  /**
   * Checks a tenant's chain from its latest checkpoint up to this entry, which is the first that the signer sees of it.
   */
  async #loadChain(entry: FeedEntry): Promise<Chain> {
    const { log, feed, signal } = this.#context;
    const { tenant } = entry;
    // A new tenant has no checkpoint, and searching for one would read the whole topic.
    const isNew = entry.sequence === 1 && entry.offset >= this.#liveFrom;
    const head = (isNew ? undefined : await this.#latest.of(tenant)) ?? BEFORE_ALL;
    const chain = { head, signedSequence: head.sequence, foundSequence: 0, hasRetentionGap: false, isBroken: false };
    if (entry.offset > head.offset && !follows(entry, head)) {
      const { start } = await log.bounds(this.#decisions);
      chain.hasRetentionGap = start > head.offset + 1;
      for (let from = Math.max(start, head.offset + 1); from < entry.offset && !chain.isBroken; ) {
        const { entries, nextOffset } = await feed.next(from, signal, tenant);
        for (const earlier of entries) if (earlier.offset < entry.offset) this.#extend(chain, earlier, false);
        from = nextOffset;
      }
    }
    this.#chains.set(tenant, chain);
    return chain;
  }

  #extend(chain: Chain, entry: FeedEntry, isLive: boolean): void {
    const { tenant, sequence, offset, hash } = entry;
    this.#markers.add(entry);
    if (chain.isBroken || offset <= chain.head.offset) return;
    const isAfterRetention = chain.hasRetentionGap && sequence > chain.head.sequence + 1;
    if (!isAfterRetention && !follows(entry, chain.head)) {
      chain.isBroken = true;
      const message = "a chain of decisions is broken, and is no longer signed: run headgate audit verify";
      this.#context.logger.error({ tenant, sequence, offset }, message);
      return;
    }
    chain.head = { sequence, offset, hash };
    chain.hasRetentionGap = false;
    if (!isLive) chain.foundSequence = sequence;
  }

  /** Signs at each interval, and once more on an abort, so that a clean stop leaves no decision unsigned. */
  async #keepSigning(): Promise<void> {
    const { settings, signal } = this.#context;
    await this.#sign();
    while (!signal.aborted) {
      await pause(settings.signingIntervalMs, signal);
      await this.#sign();
    }
  }

  async #sign(): Promise<void> {
    const { progress, logger } = this.#context;
    const offset = this.#offset;
    const due = [...this.#chains].filter(([, chain]) => chain.head.sequence > chain.signedSequence);
    try {
      for (let from = 0; from < due.length; from += APPEND_CHECKPOINTS_MAX)
        await this.#append(due.slice(from, from + APPEND_CHECKPOINTS_MAX).filter(([, chain]) => !chain.isBroken));
    } catch (err) {
      this.#failingSinceMs ??= Date.now();
      return logger.warn({ err }, "could not store the audit's checkpoints");
    }
    this.#failingSinceMs = null;
    this.#signedUntil = offset;
    progress.advance(READER, offset);
  }

  async #append(due: readonly (readonly [string, Chain])[]): Promise<void> {
    if (due.length === 0) return;
    const { log, codecs, partition } = this.#context;
    const signed = due.map(([tenant, chain]) => {
      const { sequence, offset, hash } = chain.head;
      const basis = { afterSequence: chain.signedSequence, isCatchUp: chain.foundSequence > chain.signedSequence };
      return {
        chain,
        checkpoint: this.#key.sign({ tenant, sequence, offset, hash, signedAtMs: clock.nowMs(), ...basis }),
      };
    });
    const records = signed.map(({ checkpoint }) => ({
      key: tenantKey(checkpoint.tenant),
      value: codecs["audit-checkpoints"].encode(checkpoint),
    }));
    await log.append({ topic: "audit-checkpoints", partition }, records);
    for (const { chain, checkpoint } of signed) {
      chain.signedSequence = checkpoint.sequence;
      this.#latest.add(checkpoint);
    }
  }

  /** Decisions that are only waiting for the next signing interval do not count as backlog. */
  readonly #backlog = (): Backlog => ({
    reader: READER,
    decisions: Math.max(0, this.#context.feed.end - (this.#failingSinceMs === null ? this.#offset : this.#signedUntil)),
    pendingSinceMs: this.#failingSinceMs,
  });
}

function follows({ sequence, previousHash }: FeedEntry, head: Head): boolean {
  return sequence === head.sequence + 1 && previousHash.equals(head.hash);
}
