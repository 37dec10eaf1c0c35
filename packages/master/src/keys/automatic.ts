import { statSync } from 'node:fs';
import { underRoot } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import type { KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { globOrRegexMatcher } from '@brine/common/text/glob-or-regex.ts';

function lists(file: string, id: string, log: Log): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.mode & 0o022) {
    warnOnce(log, `${file} is ignored: ${stats ? 'others can write to it' : 'it does not exist'}`);
    return false;
  }
  return readText(file)
    .split('\n')
    .map((line) => line.trim())
    .some((line) => line !== '' && !line.startsWith('#') && globOrRegexMatcher(line)(id));
}

/** The status that the config gives a key that nobody has yet ruled on. */
export function automaticStatus(config: MasterConfig, id: string, log: Log): KeyStatus {
  const isIn = (file: string | undefined): boolean =>
    file !== undefined && lists(underRoot(config.root_dir, file), id, log);
  if (isIn(config.autoreject_file)) return 'rejected';
  return config.auto_accept || isIn(config.autosign_file) ? 'accepted' : 'pending';
}
