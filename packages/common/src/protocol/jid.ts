/** A clock that is set back by more than this is followed, so that jids tell the time again. */
const MAX_LEAD_MICROS = 5_000_000;

let last = 0;

/**
 * A job id: the UTC time to the microsecond, in 20 digits. Each is above the one before,
 * unless the clock was set back.
 */
export function newJid(): string {
  const micros = Date.now() * 1000 + (Math.floor(process.uptime() * 1e6) % 1000);
  last = last - micros > MAX_LEAD_MICROS ? micros : Math.max(last + 1, micros);
  const digits = new Date(Math.floor(last / 1000)).toISOString().replace(/\D/g, '');
  return digits + String(last % 1000).padStart(3, '0');
}

/** A jid's time, in milliseconds since the epoch. */
export const momentOfJid = (jid: string): number =>
  Date.parse(jid.replace(/^(.{4})(..)(..)(..)(..)(..)(...).*/, '$1-$2-$3T$4:$5:$6.$7Z'));

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

/** A jid's time, as Salt writes it: `2026, Dec 25 12:00:46.763002`. */
export function timeOfJid(jid: string): string {
  const [, year, month, day, hour, minute, second, micro] =
    /^(.{4})(..)(..)(..)(..)(..)(.*)$/.exec(jid) ?? [];
  return `${year}, ${MONTHS[Number(month) - 1]} ${day} ${hour}:${minute}:${second}.${micro}`;
}
