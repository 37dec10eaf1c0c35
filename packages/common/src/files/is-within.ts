import { join } from 'node:path';

/** Whether `path` is `folder` or lies in it, as they are written. Links are not followed. */
export const isWithin = (folder: string, path: string): boolean =>
  join(path, '/').startsWith(join(folder, '/'));
