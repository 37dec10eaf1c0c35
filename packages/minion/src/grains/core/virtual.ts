import { existsSync } from 'node:fs';
import { readSystemFile } from '../../host/system-file.ts';
import { ask, type Collector } from './collector.ts';
import { readDmi } from './hardware.ts';

type Kind = readonly [virtual: string, subtype?: string];
type Signs = readonly (readonly [RegExp, Kind])[];

/** What the first process shows in its environment and control group, or systemd has noted. */
const CONTAINERS: Signs = [
  [/container=lxc|:\/lxc\//, ['container', 'LXC']],
  [/container=podman/, ['container', 'Podman']],
  [/container=docker|:\/(system\.slice\/docker|docker\/|docker-ce\/)/, ['container', 'Docker']],
  [/container=systemd-nspawn/, ['systemd-nspawn']],
  [/:\/kubepods\//, ['container', 'kubernetes']],
];

/** In the firmware's vendor and product, or in the answer of systemd-detect-virt. */
const HYPERVISORS: Signs = [
  [/VirtualBox/, ['VirtualBox']],
  [/RHEV Hypervisor/, ['kvm', 'rhev']],
  [/oVirt/, ['kvm', 'ovirt']],
  [/Google Compute Engine/, ['gce']],
  [/BHYVE/, ['bhyve']],
  [/Nutanix AHV/, ['kvm', 'Nutanix AHV']],
  [/HVM domU/, ['xen', 'Xen HVM DomU']],
  [/QEMU|Bochs|SeaBIOS|KVM/, ['kvm']],
  [/vmware/i, ['VMware']],
  [/Microsoft.*Virtual Machine|^microsoft$/, ['VirtualPC']],
  [/parallels/i, ['Parallels']],
  [/Amazon EC2(?!.*\.metal)|^amazon$/, ['Nitro', 'Amazon EC2']],
  [/^openvz$/, ['openvzve']],
];

function recognise(signs: Signs, ...texts: (string | undefined)[]): Kind | undefined {
  const text = texts.join(' ');
  return signs.find(([sign]) => sign.test(text))?.[1];
}

function xen(): Kind | undefined {
  if (readSystemFile('/sys/hypervisor/type') !== 'xen') return undefined;
  const controls = readSystemFile('/proc/xen/capabilities')?.includes('control_d');
  return ['xen', controls ? 'Xen Dom0' : 'Xen PV DomU'];
}

function container(): Kind | undefined {
  const noted = existsSync('/.dockerenv') ? 'docker' : readSystemFile('/run/systemd/container');
  const first = ['/proc/1/environ', '/proc/1/cgroup'].map(readSystemFile);
  return recognise(CONTAINERS, `container=${noted ?? ''}`, ...first);
}

/** A program runs only when no file tells. */
async function detect(): Promise<Kind | undefined> {
  const firmware = ['sys_vendor', 'product_name', 'bios_vendor'].map(readDmi);
  const known = container() ?? recognise(HYPERVISORS, ...firmware) ?? xen();
  if (known) return known;
  const answer = await ask('systemd-detect-virt');
  return answer ? (recognise(HYPERVISORS, answer) ?? [answer]) : undefined;
}

export const virtual: Collector = async () => {
  const [kind, subtype] = (await detect()) ?? ['physical'];
  return { virtual: kind, virtual_subtype: subtype };
};
