// What stays with a file that is replaced: its ACL, its extended attributes and its backups.
import { expect, test } from 'vitest';
import { onHost, resultsOf, type States } from '../support/file-host.ts';
import { need } from '../support/needs.ts';

const WRITERS: States = {
  managed: ['file.managed', { name: '@/d/managed', contents: 'new', mode: 660 }],
  replace: ['file.replace', { name: '@/d/replace', pattern: 'old', repl: 'new', backup: false }],
  copy: ['file.copy', { name: '@/d/copy', source: '@/new/tar', force: true }],
  tar: [
    'archive.extracted',
    { name: '@/d', source: '@/new.tar', overwrite: true, enforce_toplevel: false },
  ],
  patch: ['file.patch', { name: '@/d/patch', source: '@/new.diff' }],
  tree: ['file.patch', { name: '@/d', source: '@/new.diff', options: '-s' }],
};
const NAMES = [...Object.keys(WRITERS), 'sed'];

const replaceAll = (prepare: string, look: string) =>
  onHost(
    WRITERS,
    `mkdir d new; echo new > new/tar; chmod 660 new/tar; tar -cf new.tar -C new tar
    printf -- '--- tree\\n+++ tree\\n@@ -1 +1 @@\\n-old\\n+new\\n' > new.diff
    cd d; echo old | tee ${NAMES.join(' ')} > /dev/null; ${prepare}
    apply; call file.sed $PWD/sed old new backup='' > /dev/null
    for f in $(ls -A); do echo $f $(cat $f; ${look}); done`,
  );

const each = (text: string) => NAMES.map((name) => `${name} ${text}`).sort();

test('a replaced file keeps its ACL and attributes, also when its mode changes', async (t) => {
  need(t, 'root', 'namespaces', 'setfacl', 'setfattr');
  const { runs, printed } = await replaceAll(
    'chmod 600 *; setfacl -m u:7:r *; chmod 660 replace patch tree sed; setfattr -n user.a -v kept *',
    'getfacl -cn $f; getfattr --only-values -n user.a $f',
  );
  expect(resultsOf(runs[0])).not.toContain(false);
  expect(printed).toEqual(each('new user::rw- user:7:r-- group::--- mask::rw- other::--- kept'));
});

test("a replaced file does not take its folder's default ACL", async (t) => {
  need(t, 'root', 'namespaces', 'setfacl');
  const { printed } = await replaceAll('chmod 660 *; setfacl -dm u:7:r .', 'getfacl -cn $f');
  expect(printed).toEqual(each('new user::rw- group::rw- other::---'));
});

test("new content does not take the old program's capabilities", async (t) => {
  need(t, 'root', 'namespaces', 'setfattr');
  const { printed } = await replaceAll(
    'setfattr -n security.capability -v 0x0100000280000000000000000000000000000000 *',
    'getfattr -m capability $f',
  );
  expect(printed).toEqual(each('new'));
});

test('a file whose attribute cannot be kept is not replaced', async (t) => {
  need(t, 'root', 'namespaces', 'setfattr');
  const { runs, printed } = await onHost(
    { a: ['file.managed', { name: '@/d/a', contents: 'new' }] },
    `mkdir d; echo old > d/a; setfattr -n security.a -v b d/a
    WRAPPER='setpriv --bounding-set=-sys_admin'; apply; cat d/a; ls -A d`,
  );
  expect(runs[0]?.a?.comment).toContain('could not be kept');
  expect(printed).toEqual(['old', 'a']);
});

test('backups are private, outlast the cache, and can be listed, restored and deleted', async (t) => {
  need(t, 'root', 'namespaces');
  const { printed } = await onHost(
    { a: ['file.managed', { name: '@/a', contents: 'third', backup: 'minion' }] },
    `old=root/var/cache/brine/minion/file_backup$PWD; mkdir -p $old
    echo first > $old/a_2020-01-01T00:00:00.000Z; echo second > a
    apply; rm -r root/var/cache; find root -name 'a_*' -printf '%m\\n'
    call file.restore_backup $PWD/a 1 > /dev/null; cat a; stat -c %a a
    call file.delete_backup $PWD/a 2 > /dev/null
    call file.list_backups $PWD/a | sed -n 's/.*"Location": "\\(.*\\)".*/\\1/p' | xargs cat
    call file.restore_backup $PWD/a 2 > /dev/null 2>&1 || echo refused`,
  );
  expect(printed).toEqual(['600', '600', 'first', '644', 'third', 'second', 'refused']);
});
