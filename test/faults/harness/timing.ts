import type { Disturbance } from "../checker/history.ts";
import type { Stage } from "./stage.ts";
import type { Traffic } from "./traffic.ts";

/** Notes when each fault did harm, and for how long the clients were then watched. */
export class Timing {
  readonly disturbances: Disturbance[] = [];
  readonly #open = new Map<string, Disturbance>();

  of(fault: string, traffic: Traffic): Pick<Stage, "harm" | "recover"> {
    return {
      harm: (how) => {
        const nowMs = performance.now();
        if (!this.#open.has(fault)) {
          this.#open.set(fault, { name: fault, startedAtMs: nowMs, harmedAtMs: 0, endedAtMs: 0, losesState: false });
          this.disturbances.push(this.#open.get(fault));
        }
        Object.assign(this.#open.get(fault), how);
        // Of faults that overlap, recovery is counted from the last.
        for (const each of this.#open.values()) each.harmedAtMs = each.endedAtMs = nowMs;
      },
      recover: async (phase) => {
        await traffic.calm();
        const name = phase ? `${fault}, ${phase}` : fault;
        Object.assign(this.#open.get(fault), { name, endedAtMs: performance.now() });
        this.#open.delete(fault);
      },
    };
  }

  /** What a failed fault left open has no length, and so counts as never recovered from. */
  endRound(): void {
    this.#open.clear();
  }
}
