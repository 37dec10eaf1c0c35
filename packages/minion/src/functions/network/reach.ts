import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { parseAddress } from '@brine/common/network/address.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { flag, numeric, scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { defineFunction, Outcome, type FunctionDefinition } from '../../define/define-function.ts';
import { resolveName } from '../../host/names.ts';
import { ip } from '../../host/network/ip.ts';
import { unlessBlank } from '../../host/parameters.ts';

const seconds = numeric.pipe(z.number().positive().max(3600));

const neighbours = (version: 4 | 6): FunctionDefinition =>
  defineFunction({
    summary: `The IPv${version} address of each hardware address in the neighbour table.`,
    args: {},
    effect: 'reads-host',
    async run() {
      const rows = (await ip(`-${version}`, 'neigh', 'show')).matchAll(/^(\S+) .*\blladdr (\S+)/gm);
      return new Dict(Array.from(rows, ([, address = '', hardware = '']) => [hardware, address]));
    },
  });

export const arp = neighbours(4);
export const ip_neighs = neighbours(4);
export const ip_neighs6 = neighbours(6);

const verdict = (result: boolean, comment: string): Outcome =>
  new Outcome(dict({ result, comment }), Number(!result));

export const connect = defineFunction({
  summary:
    'Test whether a TCP port accepts a connection, or a UDP port replies to a datagram. Returns `result` and `comment`.',
  args: {
    host: scalarText.describe(
      "The name or address to connect to. Only a name's first address is tried.",
    ),
    port: whole
      .pipe(z.number().max(65_535))
      .optional()
      .describe('The port to connect to. Without it, the result is False.'),
    proto: z
      .enum(['tcp', 'udp'])
      .default('tcp')
      .describe('With `udp`, a datagram that holds a newline is sent, and the port must reply.'),
    timeout: seconds.default(5).describe('The seconds to wait for the port, up to 3600.'),
    family: z.enum(['ipv4', 'ipv6']).optional().describe('Uses only an address of this family.'),
  },
  differences: ['Over UDP, the result is True if the port replies. In Salt it always fails.'],
  effect: 'reads-host',
  async run({ host, port, proto, timeout, family }, { log }) {
    if (!host || !port) {
      return verdict(false, `Required argument, ${host ? 'port' : 'host'}, is missing.`);
    }
    const where = `on ${proto} port ${port}`;
    const addresses = parseAddress(host) ? [host] : (await resolveName(host, log)).addresses;
    const address = addresses.find((text) => !family || text.includes(':') === (family === 'ipv6'));
    if (!address) return verdict(false, `Unable to resolve host ${host} ${where}`);
    const { answers } = await import('../../host/network/ports.ts');
    const limit = AbortSignal.timeout(Math.ceil(timeout * 1000));
    const reached = await answers(proto, address, port, limit);
    const opening = reached ? 'Successfully connected' : 'Unable to connect';
    return verdict(reached, `${opening} to ${host} (${address}) ${where}`);
  },
});

export const ping = defineFunction({
  summary: 'Send four packets with the program `ping`, and return what it prints.',
  args: {
    host: scalarText.describe('The name or address to send them to.'),
    timeout: unlessBlank(seconds).describe(
      'The seconds to wait for a reply, up to 3600, as `ping -W` takes them.',
    ),
    return_boolean: flag.default(false).describe('Returns only whether any reply came.'),
  },
  effect: 'reads-host',
  async run({ host, timeout, return_boolean }, { signal }) {
    if (!/^[\w:][\w.:%-]*$/.test(host)) throw new BrineError(`'${host}' is not a host's name`);
    const wait = timeout ? ['-W', String(timeout)] : [];
    const argv = ['ping', ...wait, '-c', '4', host];
    const { code, stdout } = await runProcess(argv, { pipes: 'merged', signal });
    return new Outcome(return_boolean ? code === 0 : stdout.toString().trimEnd(), code);
  },
});
