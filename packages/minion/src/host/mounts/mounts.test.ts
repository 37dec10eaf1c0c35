import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Fstab } from './fstab.ts';
import { checkOptions } from './options.ts';

test('any entry takes one line of fstab, and reads back as it was', () => {
  const unit = fc.constantFrom('a', ' ', '\t', '\n', '\\', '040', '#', 'à', '=');
  const text = fc.string({ unit }).map((rest) => `x${rest}`);
  fc.assert(
    fc.property(text, text, fc.array(text, { minLength: 1 }), (device, folder, opts) => {
      const entry = { device, name: `/${folder}`, fstype: 'xfs', opts, dump: 0, pass_num: 2 };
      const file = new Fstab('/no/such/fstab');
      expect([file.set(entry, ['auto']), file.set(entry, ['auto'])]).toEqual(['new', 'present']);
      expect(file.entries()).toEqual([entry]);
      expect(file.bytes().toString().split('\n')).toHaveLength(2);
    }),
    { seed: 1 },
  );
});

test('an entry is known by its mount point, and swap by its device', () => {
  const file = new Fstab('/no/such/fstab');
  const set = (device: string, name: string, on: 'auto' | 'device' = 'auto') =>
    file.set(
      {
        device,
        name,
        fstype: name === 'none' ? 'swap' : 'xfs',
        opts: ['rw'],
        dump: 0,
        pass_num: 0,
      },
      [on],
    );
  expect([set('/dev/a', '/one'), set('/dev/a', '/two'), set('/dev/b', '/one')]).toEqual([
    'new',
    'new',
    'change',
  ]);
  expect([set('/s1', 'none'), set('/s2', 'none'), set('/dev/c', '/two', 'device')]).toEqual([
    'new',
    'new',
    'new',
  ]);
  expect([set('/dev/c', '/two'), set('/dev/c', '/two')]).toEqual(['change', 'present']);
  expect(file.entries().map(({ device }) => device)).toEqual(['/dev/b', '/s1', '/s2', '/dev/c']);
});

test.for([
  ['nfs', 'nfsvers=4,tcp,hard,bg,_netdev', 'rw,vers=4.2,hard,proto=tcp', []],
  ['nfs', 'vers=4.1,ro', 'rw,vers=4.2', ['vers=4.1', 'ro']],
  ['cifs', 'user=ann,password=x,file_mode=0640', 'rw,username=ann,file_mode=0640', []],
  ['proc', 'hidepid=2,gid=0,nomand', 'rw,hidepid=invisible', []],
  ['proc', 'hidepid=2', 'rw', ['hidepid=invisible']],
  ['btrfs', 'subvol=@,compress=zstd', 'rw,compress=zstd:3,subvol=/@', []],
  ['ext4', 'defaults,rw,exec,data=journal', 'ro,noexec,data=journal', ['rw', 'exec']],
  [
    'tmpfs',
    'size=1G,nr_inodes=1k,mode=1777',
    'rw,size=1048576k,nr_inodes=1024,mode=700',
    ['mode=1777'],
  ],
] as const)('%s with %s, listed as %s', async ([fstype, wanted, listed, unmet]) => {
  const leniency = { fstype, hidden: [], spellings: {} };
  const verdicts = await checkOptions(wanted.split(','), listed.split(','), leniency);
  expect([...verdicts].filter(([, holds]) => !holds).map(([option]) => option)).toEqual(unmet);
});
