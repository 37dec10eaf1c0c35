import { release } from 'node:os';
import * as z from 'zod';
import { walk } from './files/folders.ts';
import type { Host } from './host.ts';
import { ListFile } from './line-file.ts';
import { oneWord } from './parameters.ts';
import { rowsOf, runProgram } from './program.ts';
import { readSystemFile } from './system-file.ts';

export const moduleName = oneWord.pipe(
  z.string().regex(/^\w[\w.-]*$/, 'expected the name of a kernel module'),
);

/** The kernel treats `-` and `_` in a module's name as equal. */
export const canonical = (name: string): string => name.replaceAll('-', '_');

const modulesAmong = (paths: readonly string[]): string[] =>
  paths.flatMap((path) => /([^/]+)\.ko(\.\w+)?$/.exec(path)?.[1] ?? []).map(canonical);

export function builtInModules(): string[] {
  return modulesAmong(rowsOf(readSystemFile(`/lib/modules/${release()}/modules.builtin`)).flat());
}

export function availableModules(): string[] {
  const files = Array.from(walk(`/lib/modules/${release()}`), ({ path }) => path);
  return [...builtInModules(), ...modulesAmong(files)].sort();
}

/** The rows of `lsmod`: name, size, count of users, and perhaps their names. */
export async function moduleRows(host: Host): Promise<string[][]> {
  return rowsOf(await runProgram(host, ['lsmod'])).slice(1);
}

export async function loadedModules(host: Host): Promise<string[]> {
  return (await moduleRows(host)).map(([name = '']) => name).sort();
}

const moduleOn = (line: string): string => canonical(/^\s*([^\s#;]*)/.exec(line)?.[1] ?? '');

/** The modules to load at boot. */
export class BootModules extends ListFile {
  static async open({ grains }: Host): Promise<BootModules> {
    const systemd = (await grains.current()).has('systemd');
    return new BootModules(systemd ? '/etc/modules-load.d/salt_managed.conf' : '/etc/modules');
  }

  names(): string[] {
    return [...new Set(this.lines.map(moduleOn).filter(Boolean))].sort();
  }

  has(name: string): boolean {
    return this.names().includes(canonical(name));
  }

  remove(name: string, comment: boolean): Promise<void> {
    this.lines = this.lines.flatMap((line) => {
      if (moduleOn(line) !== canonical(name)) return [line];
      return comment ? [`#${line}`] : [];
    });
    return this.save();
  }
}

/** Loads a module. Returns the names that were added to the kernel or to `boot`. */
export async function loadModule(host: Host, name: string, boot?: BootModules): Promise<string[]> {
  const before = await loadedModules(host);
  await runProgram(host, ['modprobe', name]);
  const added = new Set((await loadedModules(host)).filter((one) => !before.includes(one)));
  if (boot && !boot.has(name)) {
    await boot.enable(name);
    added.add(canonical(name));
  }
  return [...added].sort();
}

/** Unloads a module. Returns its name if it was in the kernel or in `boot`. */
export async function removeModule(
  host: Host,
  name: string,
  boot: BootModules | undefined,
  comment: boolean,
): Promise<string[]> {
  const loaded = (await loadedModules(host)).includes(canonical(name));
  if (loaded) await runProgram(host, ['rmmod', name]);
  const listed = boot?.has(name);
  if (listed) await boot?.remove(name, comment);
  return loaded || listed ? [canonical(name)] : [];
}
