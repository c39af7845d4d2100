import { type Disturbance, grouped, type History, type Operation } from "./history.ts";

/** A longer recovery is reported. It fails no run, because other work on the machine can cause it. */
export const SLOW_RECOVERY_MS = 15_000;

/**
 * From the last harm until every tenant has had a call decided, with none of its later requests degraded, refused or
 * lost. Null if some tenant never came so far.
 */
export function recoveryMs({ operations, tenants }: History, disturbance: Disturbance): number | null {
  const { startedAtMs, harmedAtMs, endedAtMs } = disturbance;
  const during = operations.filter(({ completedAtMs }) => completedAtMs >= startedAtMs && completedAtMs <= endedAtMs);
  const byTenant = grouped(during, ({ tenant }) => tenant);
  const latestMs = Math.max(
    ...Object.keys(tenants).map((tenant) => recoveredAtMs(byTenant.get(tenant) ?? [], harmedAtMs)),
  );
  return Number.isFinite(latestMs) ? latestMs - harmedAtMs : null;
}

function recoveredAtMs(operations: Operation[], harmedAtMs: number): number {
  const troubledAtMs = operations
    .filter(({ ending }) => ending !== "answered")
    .reduce((latest, { invokedAtMs }) => Math.max(latest, invokedAtMs), harmedAtMs);
  return operations
    .filter(({ kind, invokedAtMs }) => kind === "call" && invokedAtMs > troubledAtMs)
    .reduce((first, { completedAtMs }) => Math.min(first, completedAtMs), Number.POSITIVE_INFINITY);
}
