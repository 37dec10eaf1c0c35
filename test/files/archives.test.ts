import { expect, test } from 'vitest';
import { onHost, resultsOf, type States } from '../support/file-host.ts';
import { need } from '../support/needs.ts';

const extracting = (names: string[], args = {}): States =>
  Object.fromEntries(
    names.map((name) => [
      name,
      [
        'archive.extracted',
        { name: `@/in/${name}`, source: `@/${name}`, enforce_toplevel: false, ...args },
      ],
    ]),
  );

const OUTSIDE = 'mkdir in outside work; echo kept > outside/file; cd work; echo evil > file';
const LOOK = 'stat -c "%n %a %h" outside outside/*; cat outside/file';
const UNTOUCHED = ['outside 755 2', 'outside/file 644 1', 'kept'];

test('an archive that names a way out is refused whole', async (t) => {
  need(t, 'root', 'namespaces', 'zip');
  const names = [
    'dots.tar',
    'absolute.tar',
    'link.tar',
    'hard.tar',
    'hard-link.tar',
    'dots.zip',
    'link.zip',
  ];
  const { runs, printed } = await onHost(
    extracting(names, { force: true }),
    `${OUTSIDE}; out=$(realpath ../outside); ln -s $out link; ln file other
    tar -cPf ../dots.tar --transform 's,^file,../../outside/file,' file
    tar -cPf ../absolute.tar --transform "s,^file,$out/file," file
    tar -cf ../link.tar --transform 's,^file,link/file,' link file
    tar -cPf ../hard.tar --transform "s,^file,$out/file,RS" file other
    tar -cf ../hard-link.tar --transform 's,^file,link/file,RS' link file other
    (mkdir deep; cd deep; zip -q ../../dots.zip ../../outside/file)
    zip -qy ../link.zip link link/file
    cd ..; apply; ls -A in; ${LOOK}`,
  );
  expect(Object.values(runs[0] ?? {}).map(({ comment }) => comment)).toEqual(
    names.map(() => expect.stringContaining('could lead outside the target')),
  );
  expect(printed).toEqual(UNTOUCHED);
});

test('a link that is already in the target is not written through', async (t) => {
  need(t, 'root', 'namespaces', 'zip');
  const { runs, printed } = await onHost(
    {
      ...extracting(['a.tar', 'a.zip']),
      ...extracting(['b.tar', 'b.zip'], { force: true, user: 7 }),
    },
    `${OUTSIDE}; mkdir lib; cp file lib
    for n in a b; do tar -cf ../$n.tar lib/file file; zip -qD ../$n.zip lib/file file; done
    cd ../in; for d in a.tar a.zip b.tar b.zip; do
      mkdir $d; ln -s ../../outside $d/lib; ln -s ../../outside/file $d/file
    done
    cd ..; apply; ${LOOK}; cat in/b.*/lib/file`,
  );
  expect(resultsOf(runs[0])).toEqual([false, false, true, true]);
  expect(printed).toEqual([...UNTOUCHED, 'evil', 'evil']);
});

test('a link that stays within the target is followed, as /bin is to /usr/bin', async (t) => {
  need(t, 'root', 'namespaces');
  const { printed } = await onHost(
    extracting(['a.tar']),
    `mkdir -p bin in/a.tar/usr/bin; echo tool > bin/tool; tar -cf a.tar bin/tool; ln -s usr/bin in/a.tar/bin
    apply; cat in/a.tar/usr/bin/tool`,
  );
  expect(printed).toEqual(['tool']);
});

test('every usual compression unpacks, and a damaged archive leaves nothing', async (t) => {
  need(t, 'root', 'namespaces', 'zip', 'xz', 'bzip2', 'zstd');
  const good = ['a.tar.gz', 'a.tar.bz2', 'a.tar.xz', 'a.tar.zst', 'a.zip'];
  const { runs, printed } = await onHost(
    extracting([...good, 'cut.tgz', 'cut.zip', 'flipped.zip']),
    `mkdir top; seq 30000 > 'top/é "x"'; ln -s /nowhere top/link; zip -qry a.zip top
    for e in gz bz2 xz zst; do tar -caf a.tar.$e top; done
    head -c 9000 a.tar.gz > cut.tgz; head -c 9000 a.zip > cut.zip
    zip -q0ry flipped.zip top; printf '!' | dd of=flipped.zip bs=1 seek=9000 conv=notrunc status=none
    apply; apply; for d in in/*; do diff -r --no-dereference top $d/top; done; ls in`,
  );
  expect(resultsOf(runs[0])).toEqual([...good.map(() => true), false, false, false]);
  expect(good.map((name) => runs[1]?.[name]?.changes)).toEqual(good.map(() => ({})));
  expect(printed).toEqual(good.toSorted());
});

test('a zip is read whole if padding follows it, or its count of members has wrapped', async (t) => {
  need(t, 'root', 'namespaces', 'zip');
  const good = ['padded.zip', 'wrapped.zip', 'zip64.zip'];
  const { runs, printed } = await onHost(
    extracting([...good, 'deflated.zip']),
    `mkdir top; seq 30000 > top/a; : > top/b; zip -qr a.zip top; zip -qr -fz zip64.zip top
    spoil() { cp a.zip $1; printf $3 | dd of=$1 bs=1 seek=$2 conv=notrunc status=none; }
    spoil wrapped.zip $(($(stat -c %s a.zip) - 14)) '\\1\\0\\1\\0'; spoil deflated.zip 9000 damage
    head -c 500 /dev/zero | cat a.zip - > padded.zip
    apply; for d in in/*; do diff -r top $d/top; done; ls in`,
  );
  expect(resultsOf(runs[0])).toEqual([true, true, true, false]);
  expect(runs[0]?.['deflated.zip']?.comment).toContain("member 'top/a' is damaged");
  expect(printed).toEqual(good);
});

test('source_hash_update unpacks a new archive over the old', async (t) => {
  need(t, 'root', 'namespaces');
  const { runs, printed } = await onHost(
    extracting(['a.tar'], { source_hash: '@/sum', source_hash_update: true }),
    `pack() { echo $1 > file; tar -cf a.tar file; sha256sum a.tar > sum; }
    pack one; apply; pack two; apply test=True; apply; apply; cat in/a.tar/file`,
  );
  expect(runs.map((run) => run['a.tar']?.comment.split(', ').at(-1))).toEqual([
    'due to absence of one or more files/dirs',
    'due to source_hash update',
    'due to source_hash update',
    'All files in archive are already present',
  ]);
  expect(printed).toEqual(['two']);
});

test('source_hash_update needs no hash, and outlasts the cache and a new address', async (t) => {
  need(t, 'root', 'namespaces');
  const { printed } = await onHost(
    extracting(['a.tar'], { source: '@/v1.tar', source_hash_update: true }),
    `for v in 1 2; do echo $v > file; tar -cf v$v.tar file; done
    use() { sed -i "s/v[0-9].tar/$1.tar/" salt/all.sls; apply; cat in/a.tar/file; }
    use v1; use v2; use v1; cp v2.tar v1.tar; rm -r root/var/cache; use v1
    echo edited > in/a.tar/file; use v1`,
  );
  expect(printed).toEqual(['1', '2', '1', '2', 'edited']);
});
