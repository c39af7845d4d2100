/** Keeps each tenant's shadow policy running, and answers queries for its report. */

import { setTimeout as sleep } from "node:timers/promises";
import { pause } from "@headgate/common/backoff";
import { messageOf } from "@headgate/common/errors";
import type { ReplyBody, StateOf } from "@headgate/schemas";
import type { PartitionContext } from "./context.ts";
import { limits } from "./limits.ts";
import type { WorkerRequest } from "./protocol.ts";
import { leaseWorker, type WorkerLease } from "./threads.ts";

type RunningShadow = WorkerLease & {
  readonly shadow: StateOf<"Shadow">;
  /** The offset that it has been asked to reach, and whether it got there. */
  until: number;
  reached: Promise<boolean>;
};

/**
 * A shadow is a replay that begins where it was set, and keeps up with the log. It reads decisions that have been
 * answered, so it can change none, and after a restart it comes to the same report.
 */
export class Shadows {
  readonly #context: PartitionContext;
  readonly #running = new Map<string, RunningShadow>();
  /**
   * Each shadow's last error. It is kept until the shadow catches up, because one that is slow to fail would otherwise
   * only ever seem to be behind.
   */
  readonly #errors = new WeakMap<StateOf<"Shadow">, string>();

  constructor(context: PartitionContext) {
    this.#context = context;
  }

  /** Advances every shadow at intervals, until the partition is lost. */
  async follow(): Promise<void> {
    const { follower, policies, signal } = this.#context;
    await follower.catchUp(signal);
    while (!signal.aborted) {
      for (const tenant of policies.shadowedTenants) this.#advance(tenant);
      await pause(limits.shadowIntervalMs, signal);
    }
  }

  async show(tenant: string): Promise<ReplyBody> {
    const running = this.#advance(tenant);
    if (!running) return { kind: "NothingFound" };
    const hasCaughtUp = await Promise.race([running.reached, sleep(limits.answerMsMax, false, { ref: false })]);
    const { shadow } = running;
    if (this.#context.policies.shadow(tenant) !== shadow) return this.show(tenant);
    const gzipped = await running.worker.report().catch((error) => {
      if (!this.#errors.has(shadow)) throw error;
    });
    const error = this.#errors.get(shadow) ?? null;
    const report = gzipped && error === null ? this.#context.sealer.seal(tenant, Buffer.from(gzipped)) : null;
    return { kind: "ShadowFound", sequence: shadow.sequence, hasCaughtUp, report, error };
  }

  #advance(tenant: string): RunningShadow | null {
    const { follower, logger, signal } = this.#context;
    const running = this.#ensureRunning(tenant);
    if (!running || running.until >= follower.offset) return running;
    running.until = follower.offset;
    running.reached = running.worker.replay(requestOf(running.shadow), running.until).then(
      () => {
        this.#errors.delete(running.shadow);
        return true;
      },
      (err) => {
        if (this.#running.get(tenant) !== running) return false;
        if (!signal.aborted) logger.error({ err, tenant }, "a shadow policy failed, and will start again");
        this.#errors.set(running.shadow, messageOf(err));
        this.#drop(tenant);
        return false;
      },
    );
    return running;
  }

  #ensureRunning(tenant: string): RunningShadow | null {
    const shadow = this.#context.policies.shadow(tenant);
    const known = this.#running.get(tenant);
    if (known?.shadow === shadow) return known;
    this.#drop(tenant);
    if (!shadow) return null;
    const running = {
      ...leaseWorker(this.#context, "shared", tenant),
      shadow,
      until: -1,
      reached: Promise.resolve(false),
    };
    this.#running.set(tenant, running);
    return running;
  }

  #drop(tenant: string): void {
    this.#running.get(tenant)?.end();
    this.#running.delete(tenant);
  }
}

function requestOf({ document, isEnforced, sequence, setAtMs }: StateOf<"Shadow">): WorkerRequest {
  const filters = { sinceMs: setAtMs, untilMs: null, agent: null, session: null };
  return { policy: document, baseline: null, isEnforced, ...filters, afterSequence: sequence };
}
