let last = 0;

/** A job id: the UTC time to the microsecond, in 20 digits. Each is above the one before. */
export function newJid(): string {
  const micros = Date.now() * 1000 + (Math.floor(performance.now() * 1000) % 1000);
  last = Math.max(last + 1, micros);
  const digits = new Date(Math.floor(last / 1000)).toISOString().replace(/\D/g, '');
  return digits + String(last % 1000).padStart(3, '0');
}
