import { createHash } from 'node:crypto';
import { dict, Dict } from '@brine/common/values/value.ts';

/** One minion in this many has the role `db`. */
export const DATABASE_EVERY = 10;

export const idOf = (n: number): string => `sim${String(n).padStart(6, '0')}`;

/** A real host's grains, with the names, addresses and role of the minion numbered `n`. */
export function grainsOf(n: number, real: Dict): Dict {
  const id = idOf(n);
  const address = `10.${(n >> 16) & 255}.${(n >> 8) & 255}.${n & 255}`;
  const own = dict({
    id,
    host: id,
    nodename: id,
    localhost: id,
    fqdn: `${id}.example.com`,
    machine_id: createHash('md5').update(id).digest('hex'),
    server_id: n,
    ipv4: ['127.0.0.1', address],
    fqdn_ip4: [address],
    ip4_interfaces: dict({ lo: ['127.0.0.1'], eth0: [address] }),
    roles: [n % DATABASE_EVERY === 0 ? 'db' : 'web'],
  });
  return new Dict([...real, ...own]);
}
