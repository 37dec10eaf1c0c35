import { endianness } from 'node:os';
import { formatAddress } from '@brine/common/network/address.ts';
import { rowsOf } from '../program.ts';
import { readSystemFile } from '../system-file.ts';

/** By the kernel's number, from 1, as netstat names them. */
const STATES =
  'ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK LISTEN CLOSING'.split(
    ' ',
  );

export interface Endpoint {
  readonly address: string;
  readonly port: number;
}

export interface Socket {
  readonly protocol: 'tcp' | 'tcp6' | 'udp' | 'udp6';
  readonly local: Endpoint;
  readonly remote: Endpoint;
  readonly state: string;
  readonly sendQueue: number;
  readonly receiveQueue: number;
  readonly uid: string;
  readonly inode: string;
}

const fromHex = (digits = ''): number => Number.parseInt(digits, 16);

/** The kernel prints an address as 32-bit words in the host's byte order. */
function parseEndpoint(text = ''): Endpoint {
  const [digits = '', port] = text.split(':');
  const bytes = Buffer.from(digits, 'hex');
  if (endianness() === 'LE') bytes.swap32();
  const value = BigInt(`0x${bytes.toString('hex')}`);
  const address =
    value >> 32n === 0xffffn
      ? bytes.subarray(12).join('.')
      : formatAddress({ version: bytes.length === 4 ? 4 : 6, value });
  return { address, port: fromHex(port) };
}

/** The sockets of this network namespace. An IPv4 address that is mapped into IPv6 is given as IPv4. */
export function readSockets(...protocols: Socket['protocol'][]): Socket[] {
  return protocols.flatMap((protocol) =>
    rowsOf(readSystemFile(`/proc/net/${protocol}`))
      .slice(1)
      .map(([, local, remote, state, queues = '', , , uid = '', , inode = '']) => ({
        protocol,
        local: parseEndpoint(local),
        remote: parseEndpoint(remote),
        state: STATES[fromHex(state) - 1] ?? 'UNKNOWN',
        sendQueue: fromHex(queues.split(':')[0]),
        receiveQueue: fromHex(queues.split(':')[1]),
        uid,
        inode,
      })),
  );
}
