import { BrineError } from '@brine/common/errors/error.ts';
import { meets } from './version.ts';

export interface Requirement {
  readonly text: string;
  /** Absent for a path or an address that does not tell it. */
  readonly name?: string;
  readonly specifier: string;
  /** It has extras or a marker, so the list of what is installed cannot show that it is met. */
  readonly conditional: boolean;
}

/** Versions by name, as pip spells each. */
export type Installed = ReadonlyMap<string, string>;

const NAMED = /^([a-z\d][\w.-]*)\s*(\[[^\]]*\])?\s*(?:@\s*\S+|\(?([<>=!~][^;()]*)\)?)?\s*(;.*)?$/i;
const WHEEL = /(?:^|\/)([\w.]+)-([^-/]+)-[^/]+\.whl(?:[#?].*)?$/;
const ARCHIVE = /\.(zip|tgz|tar(\.\w+)?)$/;

export function parseRequirement(text: string): Requirement {
  const [, wheel, version] = WHEEL.exec(text) ?? [];
  if (wheel) return { text, name: wheel, specifier: `==${version}`, conditional: false };
  const [, name, extras, specifier = '', marker] = NAMED.exec(text.trim()) ?? [];
  if (!name || ARCHIVE.test(name)) {
    return { text, name: /[#&]egg=([\w.-]+)/.exec(text)?.[1], specifier: '', conditional: false };
  }
  if (/^=[^=]/.test(specifier)) {
    throw new BrineError(
      `Invalid version specification in package ${text}. '=' is not supported, use '==' instead.`,
    );
  }
  return { text, name, specifier, conditional: Boolean(extras ?? marker) };
}

const canonical = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');

export function versionOf(installed: Installed, name: string | undefined): string | undefined {
  const wanted = name && canonical(name);
  return [...installed].find(([other]) => canonical(other) === wanted)?.[1];
}

/** Whether a fitting version is installed. Its extras may not be. */
export function isInstalled(installed: Installed, { name, specifier }: Requirement): boolean {
  const version = versionOf(installed, name);
  return version !== undefined && meets(version, specifier);
}
