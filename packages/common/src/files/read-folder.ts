import { BrineError } from '../errors/error.ts';

const TRIES = 3;

/** Without a master, files are copied from where they lie, so the folder is checked once more after. */
export const CHANGED_WHILE_COPIED =
  'changed while it was copied, so versions may be mixed; run again';

/**
 * What `read` makes of a folder of the tree, with all its files of one version. If the folder changes
 * meanwhile, as when a release is switched, it is listed and read again.
 */
export async function readFolder<Folder extends { changed(): Promise<boolean> }, T>(
  label: string,
  list: () => Promise<Folder>,
  read: (folder: Folder) => Promise<T>,
): Promise<T> {
  for (let tries = 0; tries < TRIES; tries += 1) {
    const folder = await list();
    const result = await read(folder);
    if (!(await folder.changed())) return result;
  }
  throw new BrineError(`${label} kept changing while it was read; try again when it has settled`);
}
