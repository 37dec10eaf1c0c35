import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { loadMasterConfig } from '@brine/common/config/master.ts';
import { logTo } from '@brine/common/log/log.ts';
import { limitPatterns } from '@brine/common/regex/cost.ts';
import { automaticStatus } from './automatic.ts';

const folder = mkdtempSync(join(tmpdir(), 'brine-'));
afterAll(() => rmSync(folder, { recursive: true }));
limitPatterns();

function statusOf(id: string, sign: string | Buffer, reject = '') {
  writeFileSync(join(folder, 'sign'), sign, { mode: 0o600 });
  writeFileSync(join(folder, 'reject'), reject, { mode: 0o600 });
  const files = { autosign_file: join(folder, 'sign'), autoreject_file: join(folder, 'reject') };
  return automaticStatus(
    { ...loadMasterConfig(folder).config, ...files },
    id,
    logTo('silent', () => {}),
  );
}

test.for(
  Object.entries({
    CRLF: '# hosts\r\nweb1\r\n',
    'a byte order mark': '\ufeffweb1',
    'spaces and a comment': ' web1\t# web2',
    'a bad pattern first': 'web(\nweb1',
    'Latin-1': Buffer.from('# café\nweb1', 'latin1'),
    'UTF-16LE': Buffer.from('\ufeffweb1\r\n', 'utf16le'),
    'UTF-16BE': Buffer.from('\ufeffweb1\r\n', 'utf16le').swap16(),
  }),
)('a file with %s lists its ids, and no other', ([, saved]) => {
  expect([statusOf('web1', saved), statusOf('web2', saved)]).toEqual(['accepted', 'pending']);
});

test('a line that cannot be matched accepts nobody, in either file', () => {
  const [id, costly] = ['a'.repeat(60), '(a+)+\\1b'];
  expect(statusOf(id, costly)).toBe('pending');
  expect(statusOf(id, `${costly}\na*`)).toBe('accepted');
  expect(statusOf(id, 'a*', costly)).toBe('pending');
});
