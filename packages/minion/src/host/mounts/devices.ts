import { existsSync } from 'node:fs';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { statusOf } from '../files/status.ts';
import type { Host } from '../host.ts';
import { tryProgram } from '../program.ts';
import { readSystemFile } from '../system-file.ts';
import type { Mount } from './active.ts';

function tagIn(device: string): { tag: string; value: string } | undefined {
  const [, tag, value = ''] = /^((?:PART)?(?:UUID|LABEL))="?(.*?)"?$/i.exec(device) ?? [];
  return tag === undefined ? undefined : { tag: tag.toUpperCase(), value };
}

/** The value of a device's tag, such as `UUID` or `LABEL`. */
export async function tagOf(host: Host, path: string, tag: string): Promise<string | undefined> {
  const { stdout } = await tryProgram(host, ['blkid', '-o', 'value', '-s', tag, '--', path]);
  return stdout || undefined;
}

/** Resolves `UUID=…` or a path to a device's real path. Other names are returned unchanged. */
export async function findDevice(host: Host, device: string): Promise<string | undefined> {
  const tagged = tagIn(device);
  if (tagged) {
    const argv = ['blkid', '-l', '-o', 'device', '-t', `${tagged.tag}=${tagged.value}`];
    const { stdout } = await tryProgram(host, argv);
    return stdout ? linkEnd(stdout) : undefined;
  }
  if (!/^\/(?!\/)/.test(device)) return device;
  return existsSync(device) ? linkEnd(device) : undefined;
}

/** The device's name in the form that `kind` asks for: a path, `UUID=…`, `LABEL=…` and so on. */
export async function renameDevice(
  host: Host,
  device: string,
  kind?: string,
): Promise<string | undefined> {
  const tag = kind?.toUpperCase();
  if (!tag || tag === (tagIn(device)?.tag ?? 'DEVICE')) return device;
  const path = await findDevice(host, device);
  if (!path || tag === 'DEVICE') return path;
  const value = await tagOf(host, path, tag);
  return value && `${tag}=${value}`;
}

/** The kernel may call the root device `/dev/root`, and knows an image by its loop device. */
function namesOf({ source, numbers }: Mount): string[] {
  const [link, image] = [`/dev/block/${numbers}`, `/sys/dev/block/${numbers}/loop/backing_file`];
  return [source, existsSync(link) && link, readSystemFile(image)].filter(
    (name) => typeof name === 'string',
  );
}

function comparable(name: string): string {
  if (/^\/(?!\/)/.test(name)) return linkEnd(name);
  // FUSE's old form is `sshfs#host:path`.
  return name.replace(/^\w+#/, '').replace(/(?<!\/)\/+$/, '');
}

/** Whether a folder or file shows at the mount point, as a bind mount makes it. */
function isBound(path: string, { point }: Mount): boolean {
  const [from, to] = [statusOf(path), statusOf(point)];
  return from !== undefined && from.dev === to?.dev && from.ino === to.ino;
}

export async function isMountOf(host: Host, mount: Mount, device: string): Promise<boolean> {
  const [names, tagged] = [namesOf(mount), tagIn(device)];
  if (!tagged) {
    if (names.some((name) => comparable(name) === comparable(device))) return true;
    return device.startsWith('/') && isBound(device, mount);
  }
  // Read the tag from the mounted device, since the devices of one btrfs share a tag.
  for (const name of names) {
    const value = await tagOf(host, name, tagged.tag);
    if (value?.toLowerCase() === tagged.value.toLowerCase()) return true;
  }
  return false;
}
