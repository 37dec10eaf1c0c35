import { messageOf } from '@brine/common/errors/error.ts';
import { MissingProgram } from '@brine/common/process/run.ts';
import { dict, Dict } from '@brine/common/values/value.ts';
import { ERRORS_GRAIN } from '../../define/grain-faults.ts';
import { readLinks, type Link } from '../../host/network/interfaces.ts';
import type { Collector, CollectorInput } from './collector.ts';
import { cpu, disks, firmware, gpus, memory } from './hardware.ts';
import { account, identity, locale, python, workingFolder } from './minion.ts';
import { addresses, dns, gateways, hostNames, reverseNames } from './network.ts';
import { os } from './os.ts';
import { init, kernel, selinux, systemd } from './system.ts';
import { virtual } from './virtual.ts';

/** Those that start a program come first, so that it runs while the others read files. */
const COLLECTORS: Readonly<Record<string, Collector>> = {
  addresses,
  hostNames,
  systemd,
  virtual,
  gateways,
  locale,
  reverseNames,
  gpus,
  os,
  identity,
  account,
  workingFolder,
  python,
  kernel,
  init,
  selinux,
  dns,
  cpu,
  memory,
  disks,
  firmware,
};

/** The grains that Brine finds by itself. A collector that fails costs only its own, and is listed in `_errors`. */
export async function collectCore(input: Omit<CollectorInput, 'links'>): Promise<Dict> {
  let links: Promise<Link[]> | undefined;
  const shared = { ...input, links: () => (links ??= readLinks()) };
  const errors: string[] = [];
  const found = Object.entries(COLLECTORS).map(async ([name, collect]) => {
    try {
      return [...dict(await collect(shared))];
    } catch (error) {
      const message = `the core grains of the group '${name}' are missing: ${messageOf(error)}`;
      input.log.error(message);
      // A state run may be what installs the program.
      if (!(error instanceof MissingProgram)) errors.push(message);
      return [];
    }
  });
  const grains = new Dict((await Promise.all(found)).flat());
  return errors.length > 0 ? grains.set(ERRORS_GRAIN, errors) : grains;
}
