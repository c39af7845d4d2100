/** An odd multiplier permutes the 40-bit numbers, so a tenant's ids never collide, replay exactly, and look unlike. */
export function idOf(prefix: "apr" | "cap" | "rcp", sequence: number): string {
  const mixed = BigInt.asUintN(40, BigInt(sequence) * 0x9e3779b97fn);
  return `${prefix}_${mixed.toString(16).padStart(10, "0")}`;
}
