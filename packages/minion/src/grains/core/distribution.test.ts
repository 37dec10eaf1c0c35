import { expect, test } from 'vitest';
import { distributionGrains } from './distribution.ts';

function summary(release: string, others: Record<string, string> = {}) {
  const files: Record<string, string> = { '/usr/lib/os-release': release, ...others };
  const found = distributionGrains((path) => files[path]?.replaceAll(';', '\r\n'));
  return [found.os, found.os_family, found.osrelease, found.osfinger, found.oscodename];
}

test.each([
  [
    'NAME="Linux Mint";ID=linuxmint;ID_LIKE=ubuntu;VERSION_ID="21.1";VERSION_CODENAME=vera',
    ['Mint', 'Debian', '21.1', 'Linux Mint-21', 'vera'],
  ],
  [
    'NAME="Pop!_OS";ID=pop;ID_LIKE="ubuntu debian";VERSION_ID="22.04";VERSION_CODENAME=jammy',
    ['Pop', 'Debian', '22.04', 'Pop!_OS-22.04', 'jammy'],
  ],
  [
    'NAME="Raspbian GNU/Linux";ID=raspbian;VERSION_ID=11;VERSION_CODENAME=bullseye',
    ['Raspbian', 'Debian', '11', 'Raspbian-11', 'bullseye'],
  ],
  [
    'NAME="Oracle Linux Server";ID="ol";VERSION_ID="8.9";PRETTY_NAME="Oracle Linux Server 8.9"',
    ['OEL', 'RedHat', '8.9', 'Oracle Linux Server-8', 'Oracle Linux Server 8.9'],
  ],
  [
    'NAME="Red Hat Enterprise Linux";ID=rhel;VERSION="9.3 (Plow)";VERSION_ID=9.3;PRETTY_NAME="Red Hat 9"',
    ['RedHat', 'RedHat', '9.3', 'Red Hat Enterprise Linux-9', 'Plow'],
  ],
  [
    'NAME="Fedora Linux";ID=fedora;VERSION="40 (Server)";VERSION_ID=40;VERSION_CODENAME=""',
    ['Fedora', 'RedHat', '40', 'Fedora Linux-40', ''],
  ],
  ["NAME='SLES';ID=sles;VERSION_ID='15.5'", ['SUSE', 'Suse', '15.5', 'SLES-15', '']],
  ['NAME=NixOS;ID=nixos;VERSION_ID="25.05"', ['NixOS', 'NixOS', '25.05', 'NixOS-25.05', '']],
  ['NAME=SteamOS;ID=steamos;ID_LIKE=arch', ['SteamOS', 'Arch', '', undefined, '']],
  ['# comment;;NAME="Home \\"made\\"";ID=own', ['Home "made"', 'Home "made"', '', undefined, '']],
  ['', ['Linux', 'Linux', '', undefined, '']],
])('%s', (release, want) => expect(summary(release)).toEqual(want));

test('CentOS Linux and Manjaro keep their full release in other files', () => {
  const centos = { '/etc/centos-release': 'CentOS Linux release 7.9.2009 (Core)' };
  expect(summary('NAME="CentOS Linux";ID=centos;VERSION_ID=7', centos)[2]).toBe('7.9.2009');
  const lsb = { '/etc/lsb-release': 'DISTRIB_RELEASE=23.1;DISTRIB_CODENAME=Vulcan' };
  expect(summary('NAME="Manjaro Linux";ID=manjaro', lsb)).toEqual([
    'Manjaro',
    'Arch',
    '23.1',
    'Manjaro Linux-23',
    'Vulcan',
  ]);
});
