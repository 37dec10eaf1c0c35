import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';

async function overTcp(host: string, port: number, signal: AbortSignal): Promise<void> {
  const socket = connect({ host, port });
  await once(socket, 'connect', { signal }).finally(() => socket.destroy());
}

async function overUdp(host: string, port: number, signal: AbortSignal): Promise<void> {
  const socket = createSocket(host.includes(':') ? 'udp6' : 'udp4');
  socket.once('connect', () => socket.send('\n')).connect(port, host);
  await once(socket, 'message', { signal }).finally(() => socket.close());
}

/** Whether a port accepts a connection, or replies to a datagram, before `signal` aborts. */
export function answers(
  protocol: 'tcp' | 'udp',
  address: string,
  port: number,
  signal: AbortSignal,
): Promise<boolean> {
  return (protocol === 'tcp' ? overTcp : overUdp)(address, port, signal).then(
    () => true,
    () => false,
  );
}
