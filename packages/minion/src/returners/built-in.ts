import type { Sink } from './sink.ts';

export const builtInReturners = new Map<string, () => Promise<Sink>>([
  ['http', async () => (await import('./http.ts')).http],
  ['pgjsonb', async () => (await import('./postgres.ts')).pgjsonb],
  ['postgres', async () => (await import('./postgres.ts')).postgres],
  ['rawfile_json', async () => (await import('./json-file.ts')).rawfileJson],
  ['syslog', async () => (await import('./syslog.ts')).syslog],
]);
