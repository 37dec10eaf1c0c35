import { tuple } from '@brine/common/values/value.ts';
import type { Found } from './collector.ts';

type Fields = Partial<Record<string, string>>;
type Read = (path: string) => string | undefined;

/** The `os` grain by `NAME`, where it is not simply that name without the word Linux. */
const SHORT_NAMES: readonly (readonly [string, RegExp])[] = [
  ['Alinux', /^Alibaba Cloud/],
  ['Amazon', /^Amazon Linux/],
  ['Mint', /^Linux Mint/],
  ['OEL', /^Oracle Linux/],
  ['Pop', /^Pop!_OS/],
  ['RedHat', /^Red Hat Enterprise/],
  ['ScientificLinux', /^Scientific/],
  ['SUSE', /^SLES$/],
  ['Void', /^void$/],
];

/** A distribution is of a family when its `ID` or one in its `ID_LIKE` matches. */
const FAMILIES: readonly (readonly [string, RegExp])[] = [
  ['Debian', /^(debian|ubuntu|raspbian|devuan|cumulus-linux|deepin)$/i],
  [
    'RedHat',
    /^(rhel|fedora|centos|amzn|ol|alinux|altlinux|photon|xenenterprise|openeuler|virtuozzo|cloudlinux)$/i,
  ],
  ['Suse', /^(suse|opensuse.*|sle[sd].*)$/],
  ['Arch', /^(arch|archarm|archlinux|manjaro)$/],
  ['Alpine', /^alpine$/],
  ['Gentoo', /^(gentoo|funtoo)$/],
];

/** The variables of an os-release or lsb-release file. */
function parseFields(text = ''): Fields {
  const lines = text.matchAll(/^[ \t]*(\w+)=(["']?)(.*)\2/gm);
  return Object.fromEntries(
    Array.from(lines, ([, key = '', , value = '']) => [key, value.trim().replace(/\\(.)/g, '$1')]),
  );
}

function osName({ NAME = 'Linux', CPE_NAME = '' }: Fields): string {
  if (/:(open)?suse:/.test(CPE_NAME)) return 'SUSE';
  const short = SHORT_NAMES.find(([, pattern]) => pattern.test(NAME))?.[0];
  return short ?? NAME.replace(/\W(gnu\/)?linux/gi, '').trim();
}

/** These name their release in os-release alone. Elsewhere lsb-release has the last word. */
const SELF_DESCRIBING = /^(debian|ubuntu|linuxmint|pop|rocky|almalinux|astra|mendel)$/;

function codename(release: Fields, lsb: Fields): string {
  const { ID = '', VERSION = '', VERSION_CODENAME, PRETTY_NAME } = release;
  const bracketed = /\((.+)\)/.exec(VERSION)?.[1];
  if (SELF_DESCRIBING.test(ID)) return VERSION_CODENAME || lsb.DISTRIB_CODENAME || bracketed || '';
  const named = lsb.DISTRIB_CODENAME ?? VERSION_CODENAME ?? PRETTY_NAME;
  return named !== undefined && !named.includes('Red Hat') ? named : (bracketed ?? '');
}

function releaseNumber(release: Fields, lsb: Fields, read: Read): string {
  const { ID = '', VERSION = '', VERSION_ID = /^\d[\d.]*/.exec(VERSION)?.[0], NAME } = release;
  if (SELF_DESCRIBING.test(ID) && VERSION_ID) return VERSION_ID;
  // CentOS Linux keeps its minor release out of os-release.
  const centos = NAME === 'CentOS Linux' && /\d[\d.]+/.exec(read('/etc/centos-release') ?? '');
  return centos ? centos[0] : (lsb.DISTRIB_RELEASE ?? VERSION_ID ?? '');
}

function releaseGrains(os: string, fullName: string, release: string): Found {
  if (release === '') return {};
  const parts = release.split('.').map((part) => (/^\d{1,15}$/.test(part) ? Number(part) : part));
  const [major] = parts;
  const name = os === 'Debian' || os === 'Raspbian' ? os : fullName;
  return {
    osrelease_info: tuple(parts),
    osmajorrelease: typeof major === 'number' ? major : undefined,
    osfinger: `${name}-${['Ubuntu', 'Pop', 'NixOS'].includes(os) ? release : major}`,
  };
}

/** The grains that name the distribution, from the files that `read` gives. */
export function distributionGrains(read: Read): Found {
  const release = parseFields(read('/etc/os-release') ?? read('/usr/lib/os-release'));
  const lsb = parseFields(read('/etc/lsb-release'));
  const { ID = '', ID_LIKE = '', NAME = 'Linux' } = release;
  const ids = [ID, ...ID_LIKE.split(' ')];
  const os = osName(release);
  const osfullname = NAME === 'openSUSE Leap' ? 'Leap' : NAME;
  const osrelease = releaseNumber(release, lsb, read);
  const oscodename = codename(release, lsb);
  return {
    os,
    os_family: FAMILIES.find(([, members]) => ids.some((id) => members.test(id)))?.[0] ?? os,
    osfullname,
    osrelease,
    oscodename,
    ...releaseGrains(os, osfullname, osrelease),
    lsb_distrib_id: lsb.DISTRIB_ID ?? NAME,
    lsb_distrib_release: lsb.DISTRIB_RELEASE ?? release.VERSION_ID,
    lsb_distrib_codename:
      lsb.DISTRIB_CODENAME ?? release.VERSION_CODENAME ?? release.PRETTY_NAME ?? oscodename,
    lsb_distrib_description: lsb.DISTRIB_DESCRIPTION,
  };
}
