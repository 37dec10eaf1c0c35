import { statSync } from 'node:fs';
import { underRoot } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import type { KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';

/** A line is an id, a glob or a regular expression for the whole id. */
function lineMatches(line: string, id: string): boolean {
  if (matchesGlob(line, id)) return true;
  // As a regular expression, the glob `web*` would admit `we`, and `db.lan` admit `db-lan`.
  if (!/[\\^$+|({]|\.[*?]/.test(line)) return false;
  try {
    return Boolean(compilePattern(line).fullmatch(id));
  } catch (error) {
    if (error instanceof BrineError) return false;
    throw error;
  }
}

function lists(file: string, id: string, log: Log): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.mode & 0o022) {
    warnOnce(log, `${file} is ignored: ${stats ? 'others can write to it' : 'it does not exist'}`);
    return false;
  }
  return readText(file)
    .split('\n')
    .map((line) => line.trim())
    .some((line) => line !== '' && !line.startsWith('#') && lineMatches(line, id));
}

/** The status that the config gives a key that nobody has yet ruled on. */
export function automaticStatus(config: MasterConfig, id: string, log: Log): KeyStatus {
  const isIn = (file: string | undefined): boolean =>
    file !== undefined && lists(underRoot(config.root_dir, file), id, log);
  if (isIn(config.autoreject_file)) return 'rejected';
  return config.auto_accept || isIn(config.autosign_file) ? 'accepted' : 'pending';
}
