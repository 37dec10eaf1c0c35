import { Dict, dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { readSockets, type Endpoint } from '../../host/network/sockets.ts';
import { allProcesses, descriptorsOf } from '../../host/processes.ts';

/** `PID/NAME` of the first process that holds each socket, by what its descriptor links to. */
function socketOwners(): Map<string, string> {
  const owners = new Map<string, string>();
  for (const { pid, name } of allProcesses().reverse()) {
    for (const target of descriptorsOf(pid)?.values() ?? [])
      if (target.startsWith('socket:')) owners.set(target, `${pid}/${name}`);
  }
  return owners;
}

const shown = ({ address, port }: Endpoint): string => `${address}:${port || '*'}`;

export const netstat = defineFunction({
  summary: 'Every TCP and UDP socket, with its addresses, state, owner and program. All are text.',
  args: {},
  differences: [
    "Brine reads `/proc`, and always gives the values in netstat's form. Salt gives other forms on a host that has only `ss`, and shifts the columns of a connected UDP socket.",
  ],
  effect: 'reads-host',
  run() {
    const owners = socketOwners();
    return readSockets('tcp', 'tcp6', 'udp', 'udp6').map((socket) =>
      dict({
        proto: socket.protocol,
        'recv-q': String(socket.receiveQueue),
        'send-q': String(socket.sendQueue),
        'local-address': shown(socket.local),
        'remote-address': shown(socket.remote),
        state: socket.protocol.startsWith('tcp') ? socket.state : undefined,
        user: socket.uid,
        inode: socket.inode,
        program: owners.get(`socket:[${socket.inode}]`) ?? '-',
      }),
    );
  },
});

export const active_tcp = defineFunction({
  summary: 'The addresses and ports of the established TCP connections, numbered from 0.',
  args: {},
  effect: 'reads-host',
  run: () =>
    new Dict(
      readSockets('tcp', 'tcp6')
        .filter(({ state }) => state === 'ESTABLISHED')
        .map(({ local, remote }, at) => [
          at,
          dict({
            local_addr: local.address,
            local_port: local.port,
            remote_addr: remote.address,
            remote_port: remote.port,
          }),
        ]),
    ),
});
