/** Makes the ids of approval requests, capabilities and receipts. */

/**
 * The id of something that a decision creates. An odd multiplier permutes the 40-bit numbers, so a tenant's ids never
 * collide, are the same in a replay, and do not look alike.
 */
export function idOf(prefix: "apr" | "cap" | "rcp", sequence: number): string {
  const mixed = BigInt.asUintN(40, BigInt(sequence) * 0x9e3779b97fn);
  return `${prefix}_${mixed.toString(16).padStart(10, "0")}`;
}
