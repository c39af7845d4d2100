/** Looks up each tenant's latest checkpoint in the `audit-checkpoints` topic. */

import { OffsetOutOfRange, type Partition } from "@headgate/log";
import { type SignedCheckpoint, tenantKey, Undecodable } from "@headgate/schemas";
import pLimit from "p-limit";
import type { PartitionContext } from "../partition-context.ts";
import type { PublicKey } from "./key.ts";

const WINDOW_RECORDS = 4096;

/**
 * A cache of each tenant's latest correctly signed checkpoint. The topic is read backwards, once, and only as far as a
 * lookup needs.
 */
export class LatestCheckpoints {
  readonly #context: PartitionContext;
  readonly #key: PublicKey;
  readonly #at: Partition;
  readonly #byRecordKey = new Map<string, SignedCheckpoint>();
  readonly #serially = pLimit(1);
  #readFrom = Number.POSITIVE_INFINITY;

  constructor(context: PartitionContext, key: PublicKey) {
    this.#context = context;
    this.#key = key;
    this.#at = { topic: "audit-checkpoints", partition: context.partition };
  }

  async of(tenant: string): Promise<SignedCheckpoint | undefined> {
    const key = tenantKey(tenant);
    while (!this.#byRecordKey.has(key) && this.#readFrom > 0) await this.#serially(() => this.#readWindow());
    return this.#byRecordKey.get(key);
  }

  add(checkpoint: SignedCheckpoint): void {
    this.#byRecordKey.set(tenantKey(checkpoint.tenant), checkpoint);
  }

  async #readWindow(): Promise<void> {
    const { log, codecs, signal } = this.#context;
    const { start, end } = await log.bounds(this.#at);
    const until = Math.min(this.#readFrom, end);
    const from = Math.max(start, until - WINDOW_RECORDS);
    const unknown = [];
    try {
      for await (const { records } of log.read(this.#at, { from, until, signal }))
        unknown.push(...records.filter(({ key }) => !this.#byRecordKey.has(key)));
    } catch (error) {
      // Retention has just moved the start of the topic. The next attempt reads the new bounds.
      if (error instanceof OffsetOutOfRange) return;
      throw error;
    }
    signal.throwIfAborted();
    for (const [{ key }, checkpoint] of await codecs["audit-checkpoints"].decodeAll(unknown.reverse())) {
      if (checkpoint instanceof Undecodable || this.#byRecordKey.has(key)) continue;
      if (key === tenantKey(checkpoint.tenant) && this.#key.hasSigned(checkpoint.tenant, checkpoint))
        this.add(checkpoint);
    }
    this.#readFrom = from > start ? from : 0;
  }
}
