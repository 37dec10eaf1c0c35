/** The build that this process runs, as scripts/launcher.cjs opened it. */
export interface Build {
  /** Where it was installed. An upgrade may since have put another build there, or none. */
  readonly folder: string;
  /** Of the launcher and the pack, which a child gets as 4 and 5. */
  readonly descriptors: readonly [launcher: number, pack: number];
}

declare const brineBuild: Build;

/** Node's arguments and further descriptors, after the first four, that run a program of this build. */
export function ownProgram(name: string): { args: string[]; descriptors: readonly number[] } {
  const { folder, descriptors } = brineBuild;
  // Without the flag, Node would follow the link to the path where the launcher once was.
  return { args: ['--preserve-symlinks-main', '/proc/self/fd/4', name, folder], descriptors };
}
