/** Starts stories at a steady rate whatever becomes of the earlier ones, as independent agents would. */
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import type { Clients } from "./clients.ts";
import { STORIES } from "./stories.ts";
import type { Tenant } from "./tenant.ts";

const TICK_MS = 100;
/** About what the stories make on average. */
const CALLS_PER_STORY = 4.5;
const STORIES_AT_ONCE_MAX = 200;
const PAUSE_MS_MAX = 300;
const DRAWS = 50_000;
/** So many of each story, which between them have every variant. */
const CAST_ROUNDS = 4;
const GATHERING_MS_MAX = 5000;
const CALM_MS = 700;
const CALM_WITHIN_MS = 120_000;

export class Traffic {
  readonly #clients: Clients;
  readonly #tenants: readonly Tenant[];
  readonly #draws: number[];
  readonly #playing = new Set<Promise<void>>();
  readonly #timer: NodeJS.Timeout;
  #count = 0;
  #gate: { opened: Promise<void>; waiting: number } | null = null;
  #failure: unknown;

  constructor(clients: Clients, tenants: readonly Tenant[], seed: number, callsPerSecond: number) {
    this.#clients = clients;
    this.#tenants = tenants;
    this.#draws = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: DRAWS });
    const deck = STORIES.flatMap(([weight, story]) => Array(weight).fill(story));
    const perTick = Math.ceil((callsPerSecond * TICK_MS) / 1000 / CALLS_PER_STORY);
    this.#timer = setInterval(() => {
      for (let n = 0; n < perTick && !this.#gate && this.#playing.size < STORIES_AT_ONCE_MAX; n++) {
        this.#play(deck[this.#draw() % deck.length], this.#draw() % 2, this.#draw());
      }
    }, TICK_MS);
  }

  /**
   * Brings stories of every kind to their pause, and lets `strike` act on a quiet system. The first thing that the
   * system then hears is all their tries at once. Left to chance, few would fall in the moment that a fault opens.
   */
  async ambush(strike: () => Promise<unknown>): Promise<void> {
    let open: () => void;
    const opened = new Promise<void>((resolve) => {
      open = resolve;
    });
    const gate = { opened, waiting: 0 };
    this.#gate = gate;
    try {
      for (let round = 0; round < CAST_ROUNDS; round++) {
        for (const [, story] of STORIES) this.#play(story, this.#draw() % 2, CAST_ROUNDS * this.#draw() + round);
      }
      const deadlineMs = performance.now() + GATHERING_MS_MAX;
      while (gate.waiting < this.#playing.size && performance.now() < deadlineMs) await sleep(20);
      await strike();
    } finally {
      this.#gate = null;
      open();
    }
  }

  /** Resolves once, for a stretch, every request was answered and every tenant had a call decided. Or gives up. */
  async calm(): Promise<void> {
    const { operations, inFlight } = this.#clients;
    for (const deadlineMs = performance.now() + CALM_WITHIN_MS; performance.now() < deadlineMs; ) {
      const [from, fromMs] = [operations.length, performance.now()];
      await sleep(CALM_MS);
      await Promise.all(inFlight);
      const ended = operations.slice(from);
      const served = ended.filter(({ kind, invokedAtMs }) => kind === "call" && invokedAtMs > fromMs);
      const isEveryoneServed = new Set(served.map(({ tenant }) => tenant)).size === this.#tenants.length;
      if (isEveryoneServed && ended.every(({ ending }) => ending === "answered")) return;
    }
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await Promise.all(this.#playing);
    if (this.#failure) throw this.#failure;
  }

  #draw(): number {
    return this.#draws[this.#count++ % DRAWS];
  }

  #play(story: (typeof STORIES)[number][1], home: number, dice: number): void {
    const { length } = this.#tenants;
    const index = this.#draw() % length;
    const [tenant, neighbour] = [this.#tenants[index], this.#tenants[(index + length / 2) % length]];
    const pauseMs = this.#draw() % PAUSE_MS_MAX;
    const pause = async () => {
      if (!this.#gate) await sleep(pauseMs);
      if (!this.#gate) return;
      this.#gate.waiting += 1;
      await this.#gate.opened;
    };
    const playing = story({ tenant, neighbour, session: `s${this.#count}`, home, away: 1 - home, dice, pause })
      .catch((error) => {
        this.#failure ??= error;
      })
      .finally(() => this.#playing.delete(playing));
    this.#playing.add(playing);
  }
}
