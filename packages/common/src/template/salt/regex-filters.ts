import { asText } from '../../python/expect.ts';
import { type Builtins, define } from '../../python/signature.ts';
import { compilePattern, escapePattern, type Pattern } from '../../regex/pattern.ts';
import { truthy, tuple, type Value } from '../../values/value.ts';

const FLAGS = 'ignorecase? multiline?';

function patternOf(source: Value, [ignoreCase = false, multiline = false]: Value[]): Pattern {
  return compilePattern(asText(source, 'the pattern'), {
    ignoreCase: truthy(ignoreCase),
    multiline: truthy(multiline),
  });
}

/** Without groups it holds the whole match, since an empty tuple would test as false. */
function groupsOf(match: ReturnType<Pattern['match']>): Value {
  return match ? tuple(match.groups.length > 0 ? match.groups : [match.text]) : null;
}

export const REGEX_FILTERS: Builtins = {
  regex_escape: define('', (text) => escapePattern(asText(text))),
  regex_search: define(`rgx ${FLAGS}`, (text, source, ...flags) =>
    groupsOf(patternOf(source, flags).search(asText(text))),
  ),
  regex_match: define(`rgx ${FLAGS}`, (text, source, ...flags) =>
    groupsOf(patternOf(source, flags).match(asText(text))),
  ),
  regex_replace: define(`rgx val ${FLAGS}`, (text, source, replacement, ...flags) =>
    patternOf(source, flags).sub(asText(replacement, 'the replacement'), asText(text)),
  ),
};

export const REGEX_TESTS: Builtins<Value, boolean> = {
  match: define(
    `rgx ${FLAGS}`,
    (text, source, ...flags) => patternOf(source, flags).match(asText(text)) !== undefined,
  ),
};
