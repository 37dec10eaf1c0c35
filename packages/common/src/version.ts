import manifest from '../../../package.json' with { type: 'json' };

export const VERSION: string = manifest.version;

/** The release of Salt whose behaviour trees may assume. */
export const SALT_VERSION = [3006, 0] as const;
