/** Memoization by object identity, for values that are derived from a policy or from one call. */

/** Wraps `make` so that it runs once for each object. The result is kept for as long as that object lives. */
export function memoize<Key extends object, Value extends object | string | boolean | null>(
  make: (key: Key) => Value,
): (key: Key) => Value {
  const made = new WeakMap<Key, Value>();
  return (key) => {
    let value = made.get(key);
    if (value === undefined) {
      value = make(key);
      made.set(key, value);
    }
    return value;
  };
}
