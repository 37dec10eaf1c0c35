import { BrineError, unlessInvalid } from '@brine/common/errors/error.ts';
import { loadJson } from '@brine/common/json/load.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Applied } from '../../define/define-state.ts';
import { splitWords } from '../../host/command.ts';

function parsePairs(line: string): Dict | undefined {
  const pairs = unlessInvalid(() => splitWords(line))?.map((word) => word.split('='));
  if (!pairs?.every((pair) => pair.length === 2)) return undefined;
  return new Dict(pairs.map(([name = '', value = '']) => [name, value]));
}

function saysChanged(value: Value = 'no'): boolean {
  if (/^(true|yes|1)$/i.test(str(value))) return true;
  if (/^(false|no|0)$/i.test(str(value))) return false;
  throw new BrineError(`Failed parsing boolean value: ${str(value)}`);
}

/** What a `stateful` command reports: JSON, or `name=value` pairs on its last line. */
export function readReport(ran: Dict, result: boolean): Required<Omit<Applied, 'jid'>> {
  const stdout = str(ran.get('stdout') ?? '');
  if (!stdout) return { result, changes: new Dict(), comment: str(ran.get('stderr') ?? '') };
  const json = unlessInvalid(() => loadJson(stdout, 'the output'));
  if (json !== undefined && !(json instanceof Dict)) {
    const comment = 'script JSON output must be a JSON object (e.g., {})!';
    return { result: false, changes: new Dict(), comment };
  }
  const lastBreak = stdout.trimEnd().lastIndexOf('\n');
  const report = json ?? parsePairs(stdout.slice(lastBreak + 1));
  if (!report) {
    const comment =
      'Failed parsing script output! Stdout must be JSON or a line of name=value pairs.';
    return { result: false, changes: ran, comment };
  }
  const comment = str(report.get('comment') ?? '');
  report.delete('comment');
  if (!saysChanged(report.get('changed'))) return { result, changes: new Dict(), comment };
  const changes = new Dict([...ran, ...report]);
  return {
    result,
    changes: changes.set('stdout', json ? '' : stdout.slice(0, lastBreak)),
    comment,
  };
}
