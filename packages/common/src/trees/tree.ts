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

/** A listing that can tell whether the files found since still belong with it. */
export interface Snapshot extends Listing {
  /** Whether a name that `matters` has come, gone or changed, so that `find` may have mixed versions. */
  changed(this: void, matters?: (name: string) => boolean): Promise<boolean>;
}

/** The state tree, as one job sees it. */
export interface StateTree extends Tree {
  snapshot(saltenv: string, under: string): Promise<Snapshot>;
  /** Forgets what it knows of the files, since the job may have changed them. */
  refresh?(): void;
  /** Has the copy of a file removed from the cache when the job ends. */
  discard?(saltenv: string, name: string): void;
  /** The path of this host's copy of a file that a job has used. */
  cachedCopy?(saltenv: string, name: string): Promise<string | undefined>;
}
