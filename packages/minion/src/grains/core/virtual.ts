import { existsSync } from 'node:fs';
import { readSystemFile } from '../../host/system-file.ts';
import { ask, type Collector } from './collector.ts';
import { readDmi } from './hardware.ts';

type Kind = readonly [virtual: string, subtype?: string];
type Signs = readonly (readonly [RegExp, Kind])[];

/** What a container's first process shows in its environment and control group. */
const CONTAINERS: Signs = [
  [/container=lxc|:\/lxc\//, ['container', 'LXC']],
  [/container=podman/, ['container', 'Podman']],
  [/:\/(system\.slice\/docker|docker\/|docker-ce\/)/, ['container', 'Docker']],
  [/:\/kubepods\//, ['container', 'kubernetes']],
];

/** Product names that say more than systemd-detect-virt does. */
const PRODUCTS: Signs = [
  [/VirtualBox/, ['VirtualBox']],
  [/RHEV Hypervisor/, ['kvm', 'rhev']],
  [/oVirt/, ['kvm', 'ovirt']],
  [/Google Compute Engine/, ['gce']],
  [/BHYVE/, ['bhyve']],
  [/Nutanix AHV/, ['kvm', 'Nutanix AHV']],
  [/HVM domU/, ['xen', 'Xen HVM DomU']],
];

/** The answers of systemd-detect-virt that the grain spells otherwise. */
const DETECTED = new Map<string, Kind>([
  ['vmware', ['VMware']],
  ['microsoft', ['VirtualPC']],
  ['parallels', ['Parallels']],
  ['amazon', ['Nitro', 'Amazon EC2']],
  ['openvz', ['openvzve']],
  ['lxc', ['container', 'LXC']],
  ['lxc-libvirt', ['container', 'LXC']],
  ['podman', ['container', 'Podman']],
  ['docker', ['container', 'Docker']],
]);

/** For a host without systemd. */
const VENDORS: Signs = [
  [/QEMU|Bochs|SeaBIOS|KVM/, ['kvm']],
  [/VMware/, ['VMware']],
  [/Microsoft.*Virtual Machine/, ['VirtualPC']],
  [/Parallels/, ['Parallels']],
  [/Amazon EC2/, ['Nitro', 'Amazon EC2']],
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

async function detect(): Promise<Kind | undefined> {
  const answer = await ask('systemd-detect-virt');
  const detected = answer ? (DETECTED.get(answer) ?? [answer]) : undefined;
  if (detected?.[0] === 'container') return detected;
  if (existsSync('/.dockerenv')) return DETECTED.get('docker');
  const product = ['sys_vendor', 'product_name', 'bios_vendor'].map(readDmi);
  return (
    recognise(CONTAINERS, readSystemFile('/proc/1/environ'), readSystemFile('/proc/1/cgroup')) ??
    recognise(PRODUCTS, ...product) ??
    xen() ??
    detected ??
    recognise(VENDORS, ...product)
  );
}

export const virtual: Collector = async () => {
  const [kind, subtype] = (await detect()) ?? ['physical'];
  return { virtual: kind, virtual_subtype: subtype };
};
