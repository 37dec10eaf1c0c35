import { readFileSync, statSync } from 'node:fs';
import { underRoot } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { warnOnce, type Log } from '@brine/common/log/log.ts';
import type { KeyStatus } from '@brine/common/protocol/enrolment.ts';
import { TooCostly } from '@brine/common/regex/cost.ts';
import { globOrRegexMatcher } from '@brine/common/regex/glob-or-regex.ts';

/** Ids are ASCII, so a byte that is not UTF-8 is in a comment, or in a line that matches nothing. */
function textOf(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 2);
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes);
}

/** Whether a line of the file matches the id, or undefined if that cannot be told. */
function lists(file: string, id: string, log: Log): boolean | undefined {
  function doubt(why: string): undefined {
    warnOnce(log, why);
    return undefined;
  }
  let text: string;
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) {
      warnOnce(log, `${file} is ignored: it does not exist`);
      return false;
    }
    if (stats.mode & 0o022) return doubt(`${file} is ignored: others can write to it`);
    text = textOf(readFileSync(file));
  } catch (error) {
    return doubt(`${file} is ignored: ${messageOf(error)}`);
  }
  let verdict: false | undefined = false;
  for (const [i, written] of text.split(/\r\n?|\n/).entries()) {
    const line = written.replace(/(^|\s)#.*/s, '').trim();
    try {
      if (line !== '' && globOrRegexMatcher(line)(id)) return true;
    } catch (error) {
      if (!(error instanceof TooCostly)) throw error;
      verdict = doubt(`${file}:${i + 1}: ${error.message}`);
    }
  }
  return verdict;
}

/** The status that the config gives a key that no operator has accepted or rejected. */
export function automaticStatus(config: MasterConfig, id: string, log: Log): KeyStatus {
  const isIn = (file: string | undefined): boolean | undefined =>
    file !== undefined && lists(underRoot(config.root_dir, file), id, log);
  const rejected = isIn(config.autoreject_file);
  if (rejected !== false) return rejected ? 'rejected' : 'pending';
  return config.auto_accept || isIn(config.autosign_file) ? 'accepted' : 'pending';
}
