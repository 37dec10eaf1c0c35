// What the file states promise when things go wrong, or when the host is not a plain one.
import { expect, test } from 'vitest';
import { onHost, resultsOf, type States } from '../support/file-host.ts';
import { need } from '../support/needs.ts';

test('a full disk leaves the old files, and nothing else', async (t) => {
  need(t, 'root', 'namespaces');
  const big = 'x'.repeat(200_000);
  const { runs, printed } = await onHost(
    {
      managed: ['file.managed', { name: '@/small/file', contents: big }],
      replace: ['file.replace', { name: '@/small/file', pattern: 'old', repl: big, backup: false }],
      append: ['file.append', { name: '@/small/file', text: big }],
      copy: ['file.copy', { name: '@/small/file', source: '@/big/file', force: true }],
      mounted: ['file.managed', { name: '@/mounted', contents: big }],
      archive: [
        'archive.extracted',
        { name: '@/small', source: '@/big.tar', enforce_toplevel: false, overwrite: true },
      ],
    },
    `mkdir small big; mount -t tmpfs -o size=64k none small; echo old > small/file
    touch mounted; mount --bind small/file mounted
    head -c 200000 /dev/zero > big/file; tar -cf big.tar -C big file
    apply; ls -A small; cat small/file; find . -name '.brine-*'`,
  );
  expect(resultsOf(runs[0])).toEqual(Array(6).fill(false));
  expect(runs[0]?.managed?.comment).toContain('no space left');
  expect(printed).toEqual(['file', 'old']);
});

test('a bind-mounted file is written in place, and a device is never replaced', async (t) => {
  need(t, 'root', 'namespaces');
  const { runs, printed } = await onHost(
    {
      mounted: ['file.managed', { name: '@/hosts', contents: 'new', mode: 600 }],
      pipe: ['file.managed', { name: '@/pipe', contents: 'new' }],
    },
    `echo longer before > real; touch hosts; mount --bind real hosts; mkfifo pipe
    apply; cat real; stat -c '%a %F' real pipe`,
  );
  expect(resultsOf(runs[0])).toEqual([true, false]);
  expect(printed).toEqual(['new', '600 regular file', '644 fifo']);
});

test('a replaced file keeps its owner, mode and ACL, and its copies are private', async (t) => {
  need(t, 'root', 'namespaces', 'setfacl');
  const { printed } = await onHost(
    {
      acl: ['file.managed', { name: '@/acl', contents: 'new' }],
      managed: [
        'file.managed',
        {
          name: '@/key',
          contents: 'new',
          backup: 'minion',
          check_cmd: 'stat -c "%a %u" >> @/seen',
        },
      ],
      replace: ['file.replace', { name: '@/key', pattern: 'new', repl: 'newer' }],
    },
    `echo old | tee key > acl; chmod 640 key; chown 7:8 key; chmod 600 acl; setfacl -m u:7:r acl
    echo safe > other; ln -s other key.bak
    apply; cat seen other; stat -c '%a %u:%g' key key.bak $(find root -name 'key_*'); getfacl -cn acl`,
  );
  expect(printed.slice(0, 5)).toEqual(['600 0', 'safe', '640 7:8', '600 7:8', '600 7:8']);
  expect(printed.slice(5)).toEqual([
    'user::rw-',
    'user:7:r--',
    'group::---',
    'mask::r--',
    'other::---',
  ]);
});

test('show_changes: False hides old and new content, in dry and real runs', async (t) => {
  need(t, 'root', 'namespaces');
  const hidden = (fun: string, file: string, args: object): States[string] => [
    `file.${fun}`,
    { name: `@/out/${file}`, show_changes: false, ...args },
  ];
  const { runs } = await onHost(
    {
      a: hidden('managed', 'a', { contents: 'secret' }),
      b: hidden('managed', 'b', { contents: 'secret', check_cmd: '! cat' }),
      c: hidden('serialize', 'c', { dataset: { key: 'secret2' }, merge_if_exists: true }),
      d: hidden('replace', 'd', { pattern: 'key', repl: 'secret' }),
      e: hidden('line', 'e', { mode: 'replace', match: 'key', content: 'secret' }),
      f: hidden('blockreplace', 'f', { content: 'secret', append_if_not_found: true }),
      g: hidden('keyvalue', 'g', { key: 'key', separator: ': ', value: 'secret2' }),
      h: hidden('append', 'h', { text: 'secret' }),
      i: hidden('comment', 'i', { regex: 'key' }),
      j: hidden('recurse', '', { source: 'salt://folder' }),
    },
    `mkdir out salt/folder; echo secret > salt/folder/j
    for f in a b c d e f g h i j; do echo 'key: secret' > out/$f; done
    apply test=True; apply`,
  );
  expect(resultsOf(runs[0])).toEqual(Array(10).fill(null));
  expect(resultsOf(runs[1])).toEqual([true, false, ...Array(8).fill(true)]);
  expect(JSON.stringify(runs)).not.toContain('secret');
});

test('owners, modes and clean do not follow links out of a folder', async (t) => {
  need(t, 'root', 'namespaces');
  const all = { user: 7, mode: 700, recurse: ['user', 'mode'] };
  const { runs, printed } = await onHost(
    {
      plain: ['file.directory', { name: '@/a', ...all }],
      following: ['file.directory', { name: '@/b', ...all, follow_symlinks: true }],
      clean: ['file.directory', { name: '@/c', clean: true }],
      absent: ['file.absent', { name: '@/d/folder/' }],
      tidied: ['file.tidied', { name: '@/e', rmdirs: true }],
      recurse: [
        'file.recurse',
        { name: '@/f', source: 'salt://folder', clean: true, file_mode: 600, user: 7 },
      ],
    },
    `mkdir a b c d e f outside salt/folder salt/folder/folder; echo kept > outside/file
    echo new | tee salt/folder/file > salt/folder/folder/file
    for d in a b c d e f; do ln -s ../outside $d/folder; ln -s ../outside/file $d/file; done
    chown -h 7 f/*; apply; stat -c '%a %u' outside outside/file; cat outside/file; find c e -mindepth 1`,
  );
  expect(resultsOf(runs[0])).toEqual([...Array(5).fill(true), false]);
  expect(printed).toEqual(['755 0', '644 0', 'kept']);
});

test('a dry run changes nothing, and a settled run starts no program', async (t) => {
  need(t, 'root', 'namespaces');
  const { runs, printed } = await onHost(
    {
      managed: [
        'file.managed',
        {
          name: '@/out/new/file',
          contents: 'x',
          makedirs: true,
          user: 'daemon',
          check_cmd: 'true',
        },
      ],
      directory: ['file.directory', { name: '@/out/a', backupname: '@/out/a.old' }],
      symlink: ['file.symlink', { name: '@/out/b', target: 'a', force: true }],
      line: [
        'file.line',
        { name: '@/out/made', mode: 'insert', location: 'end', content: 'x', create: true },
      ],
      recurse: ['file.recurse', { name: '@/out/c', source: 'salt://top', clean: true }],
      archive: ['archive.extracted', { name: '@/out/d', source: 'salt://top.tgz', force: true }],
      rename: ['file.rename', { name: '@/out/e', source: '@/out/f', force: true }],
    },
    `mkdir -p out/c out/d salt/top; touch out/a out/b out/c/stale out/d/top out/e out/f salt/top/file
    tar -czf salt/top.tgz -C salt top
    look() { find out -printf '%p %i %m %U %C@\\n'; }
    look > before; apply test=True; look | diff before -; apply
    mkdir bin; for p in tar cp getent; do printf '#!/bin/sh\\necho $0 $* >> %s/ran\\n' $PWD > bin/$p; chmod +x bin/$p; done
    look > before; (PATH=$PWD/bin:$PATH; apply); look | diff before -; touch ran; sed /hosts/d ran`,
  );
  expect(runs.map(resultsOf)).toEqual([null, true, true].map((result) => Array(7).fill(result)));
  expect(Object.values(runs[2] ?? {}).flatMap(({ changes }) => Object.keys(changes))).toEqual([]);
  expect(printed).toEqual([]);
});

test('a large source is not held in memory', async (t) => {
  need(t, 'root', 'namespaces', '/usr/bin/time');
  const { runs, printed } = await onHost(
    { big: ['file.managed', { name: '@/copy', source: '@/big' }] },
    `truncate -s 300M big; echo old > copy; WRAPPER='/usr/bin/time -f %M -a -o peak'
    apply; apply; cmp big copy; cat peak`,
  );
  expect(runs.map((run) => run.big?.changes)).toEqual([
    { diff: 'Replace text file with binary file' },
    {},
  ]);
  expect(Math.max(...printed.map(Number))).toBeLessThan(200 * 1024);
});

test('a change that ignore_* covers is made and reported, and triggers nothing', async (t) => {
  need(t, 'root', 'namespaces');
  const edits: [string, object][] = [
    ['b\na', { ignore_ordering: true }],
    ['  a\n\nb ', { ignore_whitespace: true }],
    ['a# note\n# more\nb', { ignore_comment_characters: '#' }],
    ['b\n a', { ignore_ordering: true }],
    ['b\na', { ignore_ordering: true, mode: 600 }],
    ['b\na', {}],
  ];
  const states = edits.flatMap(([contents, args], at) => [
    [`f${at}`, ['file.managed', { name: `@/f${at}`, contents, ...args }]],
    [`t${at}`, ['file.touch', { name: `@/t${at}`, onchanges: [{ file: `f${at}` }] }]],
  ]);
  const { runs, printed } = await onHost(
    Object.fromEntries(states),
    `printf 'a\\nb\\n' | tee f0 f1 f2 f3 f4 > f5; apply; cat f0; ls t?`,
  );
  expect(runs[0]?.f0?.changes).toHaveProperty('diff');
  expect(printed).toEqual(['b', 'a', 't3', 't4', 't5']);
});

test('new_file_diff shows a new file, and obfuscate_templates hides a template', async (t) => {
  need(t, 'root', 'namespaces');
  const { runs } = await onHost(
    {
      a: ['file.managed', { name: '@/a', contents: 'x', new_file_diff: true }],
      b: ['file.managed', { name: '@/b', contents: 'x', template: 'jinja' }],
    },
    `echo 'obfuscate_templates: True' >> etc/minion; echo old > b; apply test=True; apply`,
  );
  const diffs = ['--- \n+++ \n@@ -0,0 +1 @@\n+x\n', '<show_changes=False>'];
  expect(runs.map(({ a, b }) => [a?.changes.diff, b?.changes.diff])).toEqual([diffs, diffs]);
});

test('a template is never replaced by its own output, by whatever name', async (t) => {
  need(t, 'root', 'namespaces');
  const template = 'jinja';
  const { runs, printed } = await onHost(
    {
      link: ['file.managed', { name: '@/link', source: 'file://@/salt/d/t', template }],
      tree: ['file.managed', { name: '@/salt/d/t', source: 'salt://d/t', template }],
      recurse: ['file.recurse', { name: '@/salt/d', source: 'salt://d', template }],
      detached: [
        'file.managed',
        { name: '@/link', source: 'salt://d/t', template, follow_symlinks: false },
      ],
    },
    `mkdir salt/d; echo '{{ 1 + 1 }}' > salt/d/t; ln -s salt/d/t link; apply
    call cp.get_template salt://d/t $PWD/salt/d > /dev/null 2>&1 || echo refused; cat salt/d/t link`,
  );
  expect(resultsOf(runs[0])).toEqual([false, false, false, true]);
  expect(printed).toEqual(['refused', '{{ 1 + 1 }}', '2']);
});

test('a container that has one file mounted sees its changes, unless it is being closed', async (t) => {
  need(t, 'root', 'namespaces');
  const { printed } = await onHost(
    {
      a: ['file.managed', { name: '@/a b', contents: 'new' }],
      b: ['file.replace', { name: '@/edited', pattern: 'old', repl: 'new' }],
      c: ['file.managed', { name: '@/closed', contents: 'new', mode: 600 }],
      d: ['file.managed', { name: '@/program', contents: 'new' }],
    },
    `echo old | tee 'a b' edited > closed; printf '\\177ELF\\n' > program; touch 1 2 3 4; mkfifo ready go
    unshare -m sh -c 'mount --bind "a b" 1; mount --bind edited 2; mount --bind closed 3
      mount --bind program 4; echo > ready; read _ < go; cat 1 2 3 4 > seen' &
    read _ < ready; apply; echo > go; wait; cat seen`,
  );
  expect(printed).toEqual(['new', 'new', 'old', '\x7fELF']);
});

test("a mount in another user namespace keeps no hold on root's private file", async (t) => {
  need(t, 'root', 'namespaces');
  const { printed } = await onHost(
    {
      a: ['file.managed', { name: '@/public', contents: 'new' }],
      b: ['file.managed', { name: '@/private', contents: 'new' }],
    },
    `echo old | tee public > private; chmod 600 private; touch 1 2; mkfifo ready go
    unshare -rm sh -c 'mount --bind public 1; mount --bind private 2
      echo > ready; read _ < go; cat 1 2 > seen' &
    read _ < ready; apply; echo > go; wait; cat seen`,
  );
  expect(printed).toEqual(['new', 'old']);
});

test('what a state asks for is done, or the state fails', async (t) => {
  need(t, 'root', 'namespaces');
  const moved = { target: 'x', backupname: '@/other/old', disallow_copy_and_unlink: true };
  const { runs, printed } = await onHost(
    {
      folder: ['file.directory', { name: '@/link', mode: 700 }],
      link: ['file.symlink', { name: '@/a', ...moved }],
      signed: ['file.recurse', { name: '@/b', source: 'salt://', signature: true }],
      latin: ['file.managed', { name: '@/c', source: '@/latin', template: 'jinja' }],
      backup: ['file.managed', { name: '@/a', contents: 'new', backup: true }],
      prune: ['file.keyvalue', { name: '@/keys', key_values: { a: 1 }, prune: true }],
    },
    `mkdir other; mount -t tmpfs none other; ln -s other link; echo old > a; printf 'b=2\\na=1\\n' > keys
    printf 'caf\\351 {{ 1 }}\\n' > latin; apply; cat $(find root -name 'a_*') keys; ls other`,
  );
  expect(resultsOf(runs[0])).toEqual([false, false, false, false, true, true]);
  expect(printed).toEqual(['old', 'a=1']);
});

test("a user's link is followed while it is what a state of the run declares", async (t) => {
  need(t, 'root', 'namespaces');
  const { runs, printed } = await onHost(
    {
      early: ['file.managed', { name: '@/app/current/early', contents: 'x', makedirs: true }],
      link: ['file.symlink', { name: '@/app/current', target: '@/release', user: 7, force: true }],
      late: ['file.managed', { name: '@/app/current/late', contents: 'x' }],
      folder: ['file.recurse', { name: '@/app', source: 'salt://app' }],
    },
    `mkdir -p app release other salt/app/current; touch salt/app/current/copied
    apply; apply; ln -sfn $PWD/other app/current; chown -h 7 app/current; apply; ls release other`,
  );
  expect(runs.map(resultsOf)).toEqual([
    [true, true, true, true],
    [true, true, true, true],
    [false, true, true, true],
  ]);
  expect(printed).toEqual(['other:', 'release:', 'copied', 'early', 'late']);
});

test('a folder that changes while it is copied is not cleaned', async (t) => {
  need(t, 'root', 'namespaces');
  const check_cmd = 'touch @/salt/d/kept';
  const { runs, printed } = await onHost(
    { a: ['file.recurse', { name: '@/out', source: 'salt://d', clean: true, check_cmd }] },
    'mkdir out salt/d; touch out/kept salt/d/new; apply; ls out',
  );
  expect(runs[0]?.a?.comment).toContain('changed while it was copied');
  expect(printed).toEqual(['kept', 'new']);
});
