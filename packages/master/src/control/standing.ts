/** What became of a job on one minion, as `jobs.status` shows it. */
export const STANDINGS = [
  'queued',
  'running',
  'returned',
  'interrupted',
  'never delivered',
  'unknown',
] as const;
export type Standing = (typeof STANDINGS)[number];
