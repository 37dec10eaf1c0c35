const SHOWN = 5;

/** Ids for a message, which must stay short in a fleet of thousands. */
export function someOf(ids: readonly string[]): string {
  const more = ids.length > SHOWN ? ` and ${ids.length - SHOWN} more` : '';
  return ids.slice(0, SHOWN).join(', ') + more;
}
