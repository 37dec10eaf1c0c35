import { readdirSync, readlinkSync } from 'node:fs';
import { unlessExpected } from '@brine/common/errors/error.ts';
import { dict } from '@brine/common/values/value.ts';
import { readSystemFile } from '../../host/system-file.ts';
import { ask, type Collector } from './collector.ts';

/** The value of the first `key: value` line that has the first of these keys. */
function field(text: string, ...keys: string[]): string | undefined {
  return keys
    .map((key) => new RegExp(`^${key}[ \\t]*:(.*)`, 'm').exec(text)?.[1]?.trim())
    .find((value) => value !== undefined);
}

const entriesOf = (folder: string): string[] => unlessExpected(() => readdirSync(folder)) ?? [];

/** Drivers and firmware answer with all sorts of errors where they have nothing to say. */
const readDriver = (path: string): string | undefined => unlessExpected(() => readSystemFile(path));

export const cpu: Collector = () => {
  const text = readSystemFile('/proc/cpuinfo') ?? '';
  return {
    num_cpus: Number(field(text, '# processors') ?? text.match(/^processor\s*:/gm)?.length ?? 0),
    cpu_model: field(text, 'model name', 'cpu', 'Processor', 'vendor_id') ?? 'Unknown',
    cpu_flags: field(text, 'flags', 'Features')?.match(/\S+/g)?.slice() ?? [],
  };
};

export const memory: Collector = () => {
  const text = readSystemFile('/proc/meminfo') ?? '';
  const mebibytes = (key: string): number => Math.floor(parseInt(field(text, key) ?? '0') / 1024);
  return { mem_total: mebibytes('MemTotal'), swap_total: mebibytes('SwapTotal') };
};

export const disks: Collector = () => {
  const real = entriesOf('/sys/block').filter(
    (name) =>
      !unlessExpected(() => readlinkSync(`/sys/block/${name}`))?.includes('/devices/virtual/'),
  );
  const rotating = (flag: string): string[] =>
    real.filter((name) => readDriver(`/sys/block/${name}/queue/rotational`) === flag);
  return { disks: rotating('1'), ssds: rotating('0') };
};

export const readDmi = (name: string): string | undefined =>
  readDriver(`/sys/class/dmi/id/${name}`);

const readDeviceTree = (name: string): string | undefined =>
  readDriver(`/proc/device-tree/${name}`)?.replaceAll('\0', '');

const EFI_VARIABLES = '/sys/firmware/efi/efivars';
const SECURE_BOOT = `${EFI_VARIABLES}/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c`;

export const firmware: Collector = () => {
  const [, maker, model] = /^(?:(.*?),)?(.+)/.exec(readDeviceTree('model') ?? '') ?? [];
  return {
    biosvendor: readDmi('bios_vendor'),
    biosversion: readDmi('bios_version'),
    biosreleasedate: readDmi('bios_date'),
    boardname: readDmi('board_name'),
    manufacturer: readDmi('sys_vendor') ?? maker,
    productname: readDmi('product_name') ?? model,
    serialnumber:
      readDmi('product_serial') ?? readDeviceTree('serial-number') ?? readDeviceTree('system-id'),
    uuid: readDmi('product_uuid')?.toLowerCase(),
    efi: entriesOf('/sys/firmware').includes('efi'),
    'efi-secure-boot': readDriver(SECURE_BOOT)?.endsWith('\x01') ?? false,
  };
};

const DISPLAY_CLASS = /^(VGA compatible|3D|Display) controller$/i;
const GPU_VENDOR = /\b(nvidia|amd|ati|intel|vmware|matrox|aspeed)\b/;

export const gpus: Collector = async () => {
  const listing = (await ask('lspci', '-vmm')) ?? '';
  const found = listing
    .split('\n\n')
    .filter((device) => DISPLAY_CLASS.test(field(device, 'Class') ?? ''))
    .map((device) =>
      dict({
        vendor: GPU_VENDOR.exec(field(device, 'Vendor')?.toLowerCase() ?? '')?.[1] ?? 'unknown',
        model: field(device, 'Device'),
      }),
    );
  return { num_gpus: found.length, gpus: found };
};
