/** A file of a state or pillar tree, present on this host. */
export interface TreeFile {
  /** Its name within the environment, such as `web/init.sls`. */
  readonly name: string;
  /** Where to read it. */
  readonly path: string;
  /** What messages call it: its path, or its `salt://` address when `path` is a cached copy. */
  readonly label: string;
  /** Its permission bits in the tree. */
  readonly mode: number;
}

/** What an environment holds, over all its roots. Names are sorted. */
export interface Listing {
  readonly files: readonly string[];
  readonly folders: readonly string[];
  /** The target of each symbolic link. A link that resolves is among the files or folders too. */
  readonly links: ReadonlyMap<string, string>;
}

/** Environments of files: local roots, or the master's file server. */
export interface Tree {
  /** In the order of the config. */
  environments(): Promise<readonly string[]>;
  find(saltenv: string, name: string): Promise<TreeFile | undefined>;
  /** With `under`, such as `_modules/`, it may leave out the names that do not start so. */
  list(saltenv: string, under?: string): Promise<Listing>;
}
