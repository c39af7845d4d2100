import { clock } from "@headgate/clock";
import { type Partition, pause } from "@headgate/log";
import { type AuditAnswer, tenantKey } from "@headgate/schemas";
import type { Entry } from "../feed.ts";
import type { Backlog } from "../metrics.ts";
import type { Desk } from "../parts.ts";
import { DailyMarks } from "./daily-marks.ts";
import type { SigningKey } from "./key.ts";
import { LatestCheckpoints } from "./latest.ts";

const READER = "audit-signer";
const APPEND_CHECKPOINTS_MAX = 256;
const RETRY_MS = 2000;
const NONE_YET = "The log has no signed checkpoint of this tenant. One is signed within seconds of a decision.";

type Head = Pick<Entry, "sequence" | "offset" | "hash">;

const BEFORE_ALL: Head = { sequence: 0, offset: -1, hash: Buffer.alloc(32) };

/** What the signer knows of one tenant. Every link from the latest checkpoint to `head` has been checked. */
type Chain = {
  head: Head;
  signedSequence: number;
  /** The sequence of the last decision that was found in the log, and not seen to arrive. */
  foundSequence: number;
  /** Retention has taken what came after `head`, so the next decision has nothing to link to. */
  isAdrift: boolean;
  isBroken: boolean;
};

/**
 * Signs the head of each tenant's chain. It trusts only its own checkpoints: its cursor says where to look for
 * tenants with new decisions, and whatever lies between a checkpoint and the cursor is read again.
 */
export class Signer {
  readonly #desk: Desk;
  readonly #key: SigningKey;
  readonly #latest: LatestCheckpoints;
  readonly #marks: DailyMarks;
  readonly #decisions: Partition;
  readonly #chains = new Map<string, Chain>();
  /** Decisions from here on are seen as they arrive. */
  readonly #liveFrom: number;
  #offset: number;
  #signedUntil: number;
  #failingSinceMs: number | null = null;

  constructor(desk: Desk, key: SigningKey) {
    this.#desk = desk;
    this.#key = key;
    this.#latest = new LatestCheckpoints(desk, key.publicKey);
    this.#marks = new DailyMarks(desk);
    this.#decisions = { topic: "decisions", partition: desk.partition };
    this.#liveFrom = desk.feed.end;
    const cursor = desk.progress.cursor(READER) ?? 0;
    this.#offset = cursor > this.#liveFrom ? 0 : cursor;
    this.#signedUntil = this.#offset;
  }

  jobs(): Promise<unknown>[] {
    const { metrics } = this.#desk;
    metrics.backlogs.add(this.#backlog);
    const caughtUp = this.#persist(() => this.#catchUp());
    return [
      caughtUp.then(() => this.#persist(() => this.#readUntil(Number.POSITIVE_INFINITY))),
      caughtUp.then(() => this.#keepSigning()).finally(() => metrics.backlogs.delete(this.#backlog)),
    ];
  }

  async reply(tenant: string): Promise<AuditAnswer> {
    const checkpoint = await this.#latest.of(tenant);
    if (!checkpoint) return { kind: "AuditRefused", reason: "none", message: NONE_YET };
    return { kind: "CheckpointFound", checkpoint, publicKey: this.#key.publicKey.bytes };
  }

  /** To fail would stop the partition's sinks too. Reading a stretch again does no harm. */
  async #persist(work: () => Promise<void>): Promise<void> {
    const { logger, signal } = this.#desk;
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
    this.#offset = Math.max(this.#offset, (await this.#desk.log.bounds(this.#decisions)).start);
    await this.#readUntil(this.#liveFrom);
  }

  async #readUntil(end: number): Promise<void> {
    const { feed, signal } = this.#desk;
    while (this.#offset < end) {
      const { entries, nextOffset } = await feed.next(this.#offset, signal);
      for (const entry of entries) {
        const chain = this.#chains.get(entry.tenant) ?? (await this.#meet(entry));
        this.#extend(chain, entry, entry.offset >= this.#liveFrom);
      }
      this.#offset = nextOffset;
    }
  }

  /** The tenant's chain from its latest checkpoint up to this entry. */
  async #meet(entry: Entry): Promise<Chain> {
    const { log, feed, signal } = this.#desk;
    const { tenant } = entry;
    // To look for a new tenant's checkpoint would be to read the whole topic.
    const isNew = entry.sequence === 1 && entry.offset >= this.#liveFrom;
    const head = (isNew ? undefined : await this.#latest.of(tenant)) ?? BEFORE_ALL;
    const chain = { head, signedSequence: head.sequence, foundSequence: 0, isAdrift: false, isBroken: false };
    if (entry.offset > head.offset && !follows(entry, head)) {
      const { start } = await log.bounds(this.#decisions);
      chain.isAdrift = start > head.offset + 1;
      for (let from = Math.max(start, head.offset + 1); from < entry.offset && !chain.isBroken; ) {
        const { entries, nextOffset } = await feed.next(from, signal, tenant);
        for (const earlier of entries) if (earlier.offset < entry.offset) this.#extend(chain, earlier, false);
        from = nextOffset;
      }
    }
    this.#chains.set(tenant, chain);
    return chain;
  }

  #extend(chain: Chain, entry: Entry, isLive: boolean): void {
    const { tenant, sequence, offset, hash } = entry;
    this.#marks.note(entry);
    if (chain.isBroken || offset <= chain.head.offset) return;
    const isAfterRetention = chain.isAdrift && sequence > chain.head.sequence + 1;
    if (!isAfterRetention && !follows(entry, chain.head)) {
      chain.isBroken = true;
      const message = "a chain of decisions is broken, and is no longer signed: run headgate audit verify";
      this.#desk.logger.error({ tenant, sequence, offset }, message);
      return;
    }
    chain.head = { sequence, offset, hash };
    chain.isAdrift = false;
    if (!isLive) chain.foundSequence = sequence;
  }

  /** It signs once more as it stops, so that a clean stop leaves no unsigned tail. */
  async #keepSigning(): Promise<void> {
    const { settings, signal } = this.#desk;
    await this.#sign();
    while (!signal.aborted) {
      await pause(settings.signingIntervalMs, signal);
      await this.#sign();
    }
  }

  async #sign(): Promise<void> {
    const { progress, logger } = this.#desk;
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
    const { log, codecs, partition } = this.#desk;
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
      this.#latest.note(checkpoint);
    }
  }

  /** What merely waits for the next round is no backlog. */
  readonly #backlog = (): Backlog => ({
    reader: READER,
    decisions: Math.max(0, this.#desk.feed.end - (this.#failingSinceMs === null ? this.#offset : this.#signedUntil)),
    pendingSinceMs: this.#failingSinceMs,
    letters: 0,
  });
}

function follows({ sequence, previousHash }: Entry, head: Head): boolean {
  return sequence === head.sequence + 1 && previousHash.equals(head.hash);
}
