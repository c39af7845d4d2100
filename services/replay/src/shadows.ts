import { setTimeout as sleep } from "node:timers/promises";
import { pause } from "@headgate/log";
import type { ReplyBody, StateOf } from "@headgate/schemas";
import { type Engagement, engage } from "./engagement.ts";
import { limits } from "./limits.ts";
import type { Desk } from "./parts.ts";
import type { Order } from "./protocol.ts";

type Watch = Engagement & {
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
  readonly #desk: Desk;
  readonly #watches = new Map<string, Watch>();
  /** Kept until the shadow catches up, as one that is slow to fail would otherwise only ever seem behind. */
  readonly #errors = new WeakMap<StateOf<"Shadow">, string>();

  constructor(desk: Desk) {
    this.#desk = desk;
  }

  /** Ends when the partition is lost. */
  async follow(): Promise<void> {
    const { follower, view, signal } = this.#desk;
    await follower.catchUp(signal);
    while (!signal.aborted) {
      for (const tenant of view.shadowedTenants) this.#advance(tenant);
      await pause(limits.shadowIntervalMs, signal);
    }
  }

  async show(tenant: string): Promise<ReplyBody> {
    const watch = this.#advance(tenant);
    if (!watch) return { kind: "NothingFound" };
    const hasCaughtUp = await Promise.race([watch.reached, sleep(limits.answerMsMax, false, { ref: false })]);
    const { shadow } = watch;
    if (this.#desk.view.shadow(tenant) !== shadow) return this.show(tenant);
    const gzipped = await watch.analyst.report().catch((error) => {
      if (!this.#errors.has(shadow)) throw error;
    });
    const error = this.#errors.get(shadow) ?? null;
    const report = gzipped && error === null ? this.#desk.sealer.seal(tenant, Buffer.from(gzipped)) : null;
    return { kind: "ShadowFound", sequence: shadow.sequence, hasCaughtUp, report, error };
  }

  #advance(tenant: string): Watch | null {
    const { follower, logger, signal } = this.#desk;
    const watch = this.#watchOf(tenant);
    if (!watch || watch.until >= follower.offset) return watch;
    watch.until = follower.offset;
    watch.reached = watch.analyst.replay(orderOf(watch.shadow), watch.until).then(
      () => {
        this.#errors.delete(watch.shadow);
        return true;
      },
      (err) => {
        if (this.#watches.get(tenant) !== watch) return false;
        if (!signal.aborted) logger.error({ err, tenant }, "a shadow policy failed, and will start again");
        this.#errors.set(watch.shadow, err instanceof Error ? err.message : String(err));
        this.#drop(tenant);
        return false;
      },
    );
    return watch;
  }

  #watchOf(tenant: string): Watch | null {
    const shadow = this.#desk.view.shadow(tenant);
    const known = this.#watches.get(tenant);
    if (known?.shadow === shadow) return known;
    this.#drop(tenant);
    if (!shadow) return null;
    const watch = { ...engage(this.#desk, "shared", tenant), shadow, until: -1, reached: Promise.resolve(false) };
    this.#watches.set(tenant, watch);
    return watch;
  }

  #drop(tenant: string): void {
    this.#watches.get(tenant)?.end();
    this.#watches.delete(tenant);
  }
}

function orderOf({ document, isEnforced, sequence, setAtMs }: StateOf<"Shadow">): Order {
  const filters = { sinceMs: setAtMs, untilMs: null, agent: null, session: null };
  return { policy: document, baseline: null, isEnforced, ...filters, afterSequence: sequence };
}
