import manifest from '../../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** The release of Salt whose behaviour trees may assume. */
export const SALT_VERSION = [3006, 0] as const;

/** What `--versions-report` and `test.versions_report` print. */
export const versionsReport = (): string =>
  [
    `Brine: ${VERSION}`,
    `Node.js: ${process.versions.node}`,
    `Salt: ${SALT_VERSION.join('.')} (the release that Brine follows)`,
  ].join('\n');
