import type { Dict, Value } from '@brine/common/values/value.ts';
import type { Host } from '../host.ts';
import type { PackageOptions } from './options.ts';

/** Below, at or above zero as `a` is older than, the same as or newer than `b`. */
export type VersionOrder = (a: string, b: string) => number;

/** Versions by name, oldest first. A name carries its architecture only if that is foreign. */
export type Versions = ReadonlyMap<string, readonly string[]>;

export interface Inventory {
  readonly installed: Versions;
  /** Unpacked or half set up, by a run that failed. */
  readonly broken: Versions;
  /** Removed, but for their configuration files. */
  readonly residual: Versions;
}

/** What the repositories have of a package. */
export interface Offer {
  /** The version that would be installed if none were asked for. */
  readonly candidate?: string;
  /** Newest first. */
  readonly versions: readonly string[];
}

/** A package to install: from `file`, or else from the repositories. */
export interface Choice {
  readonly name: string;
  readonly version?: string;
  readonly file?: string;
}

/** apt or dnf. When its program fails, a method throws that program's error output. */
export interface PackageSystem {
  readonly kind: 'apt' | 'dnf';
  readonly compare: VersionOrder;
  /** The name without its architecture, if that is the host's own. */
  normalize(name: string): string;

  inventory(): Promise<Inventory>;
  /** Whether an installed package provides this virtual name. */
  provides(name: string): Promise<boolean>;
  /** The name and version within a package file. */
  inspect(file: string): Promise<{ name: string; version: string }>;
  describe(names: readonly string[]): Promise<Map<string, Dict>>;
  files(name: string): Promise<string[]>;
  owner(path: string): Promise<string | undefined>;
  holds(): Promise<string[]>;

  /** Text that changes whenever the configured repositories do. */
  repositoryStamp(): string;
  /** With `strict`, a repository that is out of reach is a failure. */
  refresh(strict?: boolean): Promise<Value>;
  offers(names: readonly string[]): Promise<Map<string, Offer>>;
  /** The versions that `upgrade` would install. */
  upgrades(): Promise<Map<string, string>>;

  install(choices: readonly Choice[], mode: 'install' | 'reinstall'): Promise<void>;
  remove(choices: readonly Choice[], mode: 'remove' | 'purge'): Promise<void>;
  /** Upgrades these packages, or all. */
  upgrade(names?: readonly string[]): Promise<void>;
  /** What `autoremove` would remove. */
  unneeded(): Promise<string[]>;
  autoremove(purge: boolean): Promise<void>;
  setHeld(names: readonly string[], held: boolean): Promise<void>;
}

export type SystemFactory = (host: Host, options: PackageOptions, arch: string) => PackageSystem;
