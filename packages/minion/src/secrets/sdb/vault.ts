import { BrineError } from '@brine/common/errors/error.ts';
import { keepAsSecret } from '@brine/common/log/secrets.ts';
import { flag, parseAs } from '@brine/common/values/schemas.ts';
import { withVault } from '../vault/access.ts';
import { refusalOf, secretOf } from '../vault/secret.ts';
import type { Driver } from './driver.ts';

/** `secret/db/password`, or the older `secret/db?password`. */
function split(given: string): { path: string; key: string } {
  const at = given.lastIndexOf(given.includes('?') ? '?' : '/');
  if (at === -1) throw new BrineError('expected sdb://PROFILE/PATH/KEY');
  return { path: given.slice(0, at), key: given.slice(at + 1) };
}

export const driver: Driver = {
  get: (host, entry) =>
    withVault(host, async (ask) => {
      const { path, key } = split(entry.key);
      const parent = await ask({ operation: 'read', path });
      if (parent.status === 'ok') return keepAsSecret(secretOf(parent).data.get(key) ?? null);
      // The address may name a whole secret.
      if (!entry.isSingle && !entry.key.includes('?')) {
        const whole = await ask({ operation: 'read', path: entry.key });
        if (whole.status === 'ok') return keepAsSecret(secretOf(whole).data);
        if (whole.status === 'denied' && parent.status === 'missing')
          throw refusalOf(entry.key, whole);
      }
      if (parent.status === 'denied') throw refusalOf(path, parent);
      return null;
    }),
  set: (host, entry, value, keep) =>
    withVault(host, async (ask) => {
      const { path, key } = split(entry.key);
      const patches = parseAs('patch', flag, entry.profile.get('patch') ?? true);
      const mode = keep ? 'keep' : patches ? 'patch' : 'replace';
      const answer = await ask({ operation: 'set', path, key, value: keepAsSecret(value), mode });
      if (answer.status !== 'ok') throw refusalOf(path, answer);
      return keep ? keepAsSecret(answer.value) : true;
    }),
};
