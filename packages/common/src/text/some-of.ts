/** The first few of some names, and how many others there are. */
export function someOf(names: readonly string[], shown = 10): string {
  const more = names.length - shown;
  return names.slice(0, shown).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
