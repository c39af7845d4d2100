import type { Disturbance } from "../checker/history.ts";
import type { Clients } from "./clients.ts";
import type { Deployment } from "./deployment.ts";
import type { Tenant } from "./tenant.ts";
import type { Topics } from "./topics.ts";
import type { Traffic } from "./traffic.ts";

/** It gives the evidence that it took effect, and throws if it finds none. It leaves the deployment whole. */
export type Fault = (stage: Stage) => Promise<string>;

export type Stage = Deployment & {
  topics: Topics;
  traffic: Traffic;
  clients: Clients;
  tenants: readonly Tenant[];
  /** Seeded. */
  pick<Item>(items: readonly Item[]): Item;
  /** Starts the clock of recovery, or starts it again. */
  harm(how?: Partial<Pick<Disturbance, "losesState">>): void;
  /** Waits until the clients are calm, which ends the disturbance. */
  recover(phase?: string): Promise<void>;
};

export function confirm(isSo: unknown, otherwise: string): void {
  if (!isSo) throw new Error(otherwise);
}
