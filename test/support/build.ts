import { openSync } from 'node:fs';
import { join } from 'node:path';

/** Lets this process, which no launcher started, start the children of the build in `folder`. */
export function useBuild(folder: string): void {
  const descriptors = ['brine.cjs', 'lib/brine.pack'].map((name) =>
    openSync(join(folder, name), 'r'),
  );
  Object.assign(globalThis, { brineBuild: { folder, descriptors } });
}
