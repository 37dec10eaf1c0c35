import { join } from 'node:path';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { MINION_ID } from '@brine/common/protocol/limits.ts';

export const minionIdFile = (config: MinionConfig): string => join(config.config_dir, 'minion_id');

async function hostId({
  minion_id_lowercase,
  minion_id_remove_domain: domain,
}: MinionConfig): Promise<string> {
  const { fullyQualifiedName } = await import('../host/names.ts');
  const full = await fullyQualifiedName();
  const name = minion_id_lowercase ? full.toLowerCase() : full;
  if (domain === true) return name.split('.', 1)[0] ?? name;
  const suffix = `.${domain}`.toLowerCase();
  return domain && name.toLowerCase().endsWith(suffix) ? name.slice(0, -suffix.length) : name;
}

/**
 * The config's `id`, else the `minion_id` file's, else the host's name. `derived` is that name when
 * it came to that, for a daemon to save.
 */
export async function minionId(config: MinionConfig): Promise<{ id: string; derived?: string }> {
  const saved = (): string | undefined =>
    config.minion_id_caching
      ? unlessMissing(() => readText(minionIdFile(config)))?.trim()
      : undefined;
  const given = config.id || saved();
  const name = given || (await hostId(config));
  const id = config.append_domain ? `${name}.${config.append_domain}` : name;
  return { id, derived: given ? undefined : name };
}

/** Only a master restricts ids, so a masterless minion may have any. */
export function checkId(id: string): void {
  if (MINION_ID.test(id)) return;
  throw new BrineError(
    `'${id}' cannot be a minion's id: use up to 255 ASCII letters, digits and _ . @ -, and start with none of the last three`,
  );
}
