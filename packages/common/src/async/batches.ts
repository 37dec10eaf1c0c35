/** `items` in runs of at most `size`, as for an SQL statement, which takes only so many parameters. */
export function* batches<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
