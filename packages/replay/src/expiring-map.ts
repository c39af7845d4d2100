/** A map with expiry, which keeps a replay's memory from growing with the length of its history. */

const SWEEP_SIZE_MIN = 1024;

/**
 * A map whose values expire by the history's clock. Expired values are swept out whenever the map has doubled in size,
 * so the cost for each value is constant.
 */
export class ExpiringMap<Value extends { readonly untilMs: number }> {
  readonly #values = new Map<string, Value>();
  #sweepSize = SWEEP_SIZE_MIN;

  get(key: string, atMs: number): Value | undefined {
    // Some of these maps are nearly always empty, and even an empty Map hashes the key.
    if (this.#values.size === 0) return undefined;
    const value = this.#values.get(key);
    return value !== undefined && value.untilMs > atMs ? value : undefined;
  }

  set(key: string, value: Value, atMs: number): void {
    if (this.#values.set(key, value).size < this.#sweepSize) return;
    for (const [each, { untilMs }] of this.#values) if (untilMs <= atMs) this.#values.delete(each);
    this.#sweepSize = Math.max(SWEEP_SIZE_MIN, 2 * this.#values.size);
  }

  delete(key: string): void {
    this.#values.delete(key);
  }
}
