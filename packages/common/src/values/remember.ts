/** What `known` holds for `key`, made and put there if it holds nothing. */
export function remembered<K, V>(
  known: Pick<Map<K, V>, 'get'> & { set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = known.get(key);
  if (value === undefined) known.set(key, (value = make()));
  return value;
}
