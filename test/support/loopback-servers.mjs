// As much of an SSH server as ssh-keyscan needs, on 127.0.0.1:22 and :2222, with the public keys of
// the file that is its argument; and a DNS server on 127.0.0.1:53 that knows web.test, and fails for broken.test.
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';

const [KEXINIT, KEX_ECDH_REPLY] = [20, 31];

function sized(data) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(data.length);
  return Buffer.concat([length, Buffer.from(data)]);
}

function packet(type, ...parts) {
  const payload = Buffer.concat([Buffer.of(type), ...parts]);
  const padding = 16 - ((payload.length + 5) % 8);
  return sized(Buffer.concat([Buffer.of(padding), payload, Buffer.alloc(padding)]));
}

// ssh-keyscan asks for one type of key a connection, and leaves before it checks the signature.
function offerKey(socket) {
  const keys = readFileSync(process.argv[2], 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(' '));
  const both = (name) => [name, name];
  const lists = [
    'curve25519-sha256',
    keys.map(([type]) => type).join(),
    ...['aes128-ctr', 'hmac-sha2-256', 'none', ''].flatMap(both),
  ];
  let heard = '';
  socket.on('error', () => {}).write('SSH-2.0-mock\r\n');
  socket.on('data', (bytes) => {
    heard += bytes.toString('latin1');
    if (!heard.includes('hmac-sha2-256') || socket.writableEnded) return;
    const [, key] = keys.find(([type]) => heard.includes(type)) ?? [];
    socket.write(packet(KEXINIT, randomBytes(16), ...lists.map(sized), Buffer.alloc(5)));
    const reply = [Buffer.from(key ?? '', 'base64'), randomBytes(32), 'unsigned'];
    socket.end(packet(KEX_ECDH_REPLY, ...reply.map(sized)));
  });
}

const dns = createSocket('udp4').on('message', (query, peer) => {
  const end = query.indexOf(0, 12) + 5;
  const known = query.includes('\x03web\x04test');
  const type = query.readUInt16BE(end - 4);
  const address = Buffer.from(type === 1 ? 'c0000207' : `20010db8${'7'.padStart(24, '0')}`, 'hex');
  const head = Buffer.of(
    0x81,
    known ? 0x80 : query.includes('broken') ? 0x82 : 0x83,
    0,
    1,
    0,
    Number(known),
    0,
    0,
    0,
    0,
  );
  const answer = known
    ? [Buffer.of(0xc0, 12, 0, type, 0, 1, 0, 0, 0, 60, 0, address.length), address]
    : [];
  const parts = [query.subarray(0, 2), head, query.subarray(12, end), ...answer];
  dns.send(Buffer.concat(parts), peer.port, peer.address);
});

const servers = [22, 2222].map((port) => createServer(offerKey).listen(port, '127.0.0.1'));
await Promise.all([...servers, dns.bind(53, '127.0.0.1')].map((one) => once(one, 'listening')));
console.log('ready');
