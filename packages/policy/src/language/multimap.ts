/** Maps from a key to a list of values. */

export function append<Key, Value>(map: Map<Key, Value[]>, key: Key, value: Value): void {
  const values = map.get(key);
  if (values) values.push(value);
  else map.set(key, [value]);
}

/** Groups items by their keys. An item may have any number of keys. */
export function indexBy<Owner>(
  owners: readonly Owner[],
  keysOf: (owner: Owner) => readonly string[],
): Map<string, Owner[]> {
  const index = new Map<string, Owner[]>();
  for (const owner of owners) for (const key of keysOf(owner)) append(index, key, owner);
  return index;
}
