import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadMinionConfig } from '@brine/common/config/minion.ts';
import { logTo } from '@brine/common/log/log.ts';
import { MasterLink } from './master-link.ts';

test("a daemon's request waits a minute for a master, and then says why there is none", async () => {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const root = mkdtempSync(join(tmpdir(), 'brine-link-'));
  const settings = { root_dir: root, master: '127.0.0.1', master_port: server.address().port };
  writeFileSync(join(root, 'minion'), JSON.stringify(settings));
  const { config } = loadMinionConfig(root);
  let log;
  const warned = new Promise((resolve) => (log = logTo('warn', resolve)));
  const link = new MasterLink({ id: 'web', role: 'daemon', config, journal: 'j', log });
  onTestFinished(async () => {
    vi.useRealTimers();
    await link.close();
    server.close();
    rmSync(root, { recursive: true });
  });

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const asking = link.ask('started', { jid: '1' });
  await warned;
  vi.advanceTimersByTime(60_000);
  await expect(asking).rejects.toThrow('cannot join the master 127.0.0.1');
});
