import { totalmem } from 'node:os';
import { findGroup, findUser } from '../accounts/lookup.ts';

/** Options for `mount` and its helpers, and others that the kernel never lists. */
const UNLISTED = new Set(
  `defaults auto noauto user users nouser owner group nofail nobootwait _netdev comment loop offset
  sizelimit bind rbind remount private rprivate shared rshared slave rslave actimeo bg fg intr nointr
  soft retry port credentials password secretfile delay_connect direct-io-mode reconnect nonempty
  transform_symlinks backup-volfile-servers silent loud iversion noiversion newinstance guest pass
  secret`.split(/\s+/),
);

/** Options that hold when the kernel lists none of these others. */
const OPPOSITES = new Map<string, readonly string[]>([
  ...['suid', 'dev', 'exec', 'atime', 'diratime'].map((name) => [name, [`no${name}`]] as const),
  ['rw', ['ro']],
  ['async', ['sync']],
  ...['mand', 'lazytime', 'relatime', 'discard'].map((name) => [`no${name}`, [name]] as const),
  ['strictatime', ['noatime', 'relatime']],
]);

const SPELLINGS = new Map([
  ['tcp', 'proto=tcp'],
  ['udp', 'proto=udp'],
  ['hidepid=0', 'hidepid=off'],
  ['hidepid=1', 'hidepid=noaccess'],
  ['hidepid=2', 'hidepid=invisible'],
  ['hidepid=4', 'hidepid=ptraceable'],
  ['compress', 'compress=zlib:3'],
  ['compress=zlib', 'compress=zlib:3'],
  ['compress=zstd', 'compress=zstd:3'],
]);

/** Default options, which the kernel does not list. */
const DEFAULTS: Partial<Record<string, readonly string[]>> = {
  tmpfs: ['mode=1777', 'uid=0', 'gid=0', 'size=50%', 'huge=never', 'mpol=default'],
  ramfs: ['mode=755'],
  proc: ['hidepid=off', 'gid=0'],
};

const PAGE_BYTES = 4096;

export interface ComparisonRules {
  readonly fstype: string;
  /** Options, or their keys, that are not to be compared. */
  readonly hidden: readonly string[];
  /** Maps an option as it is written to the option as the kernel lists it. */
  readonly spellings: Readonly<Record<string, string>>;
}

export const keyOf = (option: string): string => option.replace(/=.*/s, '');

export const isCommonFlag = (option: string): boolean =>
  /^(r[ow]|(no)?(suid|dev|exec))$/.test(option);

function amount(text: string): number {
  const unit = text.at(-1)?.toLowerCase() ?? '';
  const scale = unit === '%' ? totalmem() / 100 : 1024 ** ('kmgt'.indexOf(unit) + 1);
  return parseInt(text) * scale;
}

/** The option as the kernel would list it. */
async function asListed(option: string): Promise<string> {
  const key = keyOf(option);
  const value = option.slice(key.length + 1);
  if (key === 'size') return `size=${Math.ceil(amount(value) / PAGE_BYTES) * (PAGE_BYTES / 1024)}k`;
  if (key === 'nr_inodes') return `${key}=${amount(value)}`;
  if (/(mode|mask)$/.test(key)) return option.replace(/=0+(?=\d)/, '=');
  if (key === 'subvol') return `${key}=/${value.replace(/^\//, '')}`;
  if (key === 'nfsvers') return `vers=${value}`;
  if (key === 'uid' && /\D/.test(value)) return `uid=${(await findUser(value))?.uid ?? value}`;
  if (key === 'gid' && /\D/.test(value)) return `gid=${(await findGroup(value))?.gid ?? value}`;
  return SPELLINGS.get(option) ?? option;
}

/** The listed options and those that they imply: defaults, and `vers=4` for `vers=4.2`. */
async function inEffect(listed: readonly string[], fstype: string): Promise<string[]> {
  const defaults = DEFAULTS[fstype] ?? [];
  const unsaid = defaults.filter((option) => !listed.map(keyOf).includes(keyOf(option)));
  const major = listed.flatMap((option) => /^vers=\d+/.exec(option) ?? []);
  return Promise.all([...listed, ...unsaid, ...major].map(asListed));
}

/** For each option that can be compared with what the kernel lists: whether it holds. */
export async function checkOptions(
  options: readonly string[],
  listed: readonly string[],
  { fstype, hidden, spellings }: ComparisonRules,
): Promise<Map<string, boolean>> {
  const effective = await inEffect(listed, fstype);
  const respell = new Map(Object.entries(spellings));
  const verdicts = new Map<string, boolean>();
  for (const written of options) {
    const spelled = respell.get(written) ?? written;
    const option = fstype === 'cifs' ? spelled.replace(/^user=/, 'username=') : spelled;
    const key = keyOf(option);
    const unlisted =
      UNLISTED.has(key) || /^x-/i.test(key) || (fstype === 'ramfs' && key === 'size');
    if (unlisted || hidden.includes(key) || hidden.includes(option)) continue;
    const [opposites, wanted] = [OPPOSITES.get(option), await asListed(option)];
    verdicts.set(
      wanted,
      opposites ? !opposites.some((other) => listed.includes(other)) : effective.includes(wanted),
    );
  }
  return verdicts;
}
