export interface SaltUrl {
  readonly name: string;
  /** From `?saltenv=NAME`. */
  readonly saltenv?: string;
}

/** The parts of `salt://web/motd?saltenv=dev`, or undefined for any other kind of address. */
export function parseSaltUrl(url: string): SaltUrl | undefined {
  const [, name, saltenv] = /^salt:\/\/\|?\/*(.*?)(?:\?saltenv=(.*))?$/s.exec(url) ?? [];
  return name === undefined ? undefined : { name, saltenv };
}
