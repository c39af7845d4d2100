import type { Fate } from "./port.ts";

export type Deferred = Extract<Fate, { kind: "deferred" }>;

export const DELIVERED: Fate = { kind: "delivered" };

export const rejected = (reason: string): Fate => ({ kind: "rejected", reason });

export function deferred(reason: string, afterMs?: number): Deferred {
  return afterMs === undefined ? { kind: "deferred", reason } : { kind: "deferred", reason, afterMs };
}

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** A connection that failed on each of a host's addresses has a code and no message. */
export function failed(error: unknown): Deferred {
  return deferred((error instanceof Error && error.message) || codeOf(error) || String(error));
}
