// js-yaml follows YAML 1.2 to the letter, while Salt's trees are written against libyaml, which is
// looser. These edits close the gap in the pinned version, for the bundle and the tests alike.
export const patchedFile = /js-yaml[/]dist[/]js-yaml\.mjs$/;

const NAME_LOOP =
  'while (state.input.charCodeAt(state.position) !== 0 && !isWsOrEol(state.input.charCodeAt(state.position)) && !isFlowIndicator(state.input.charCodeAt(state.position))) state.position++;';

const EDITS = [
  {
    why: 'the later lines of a quoted scalar may start at any column',
    from: '\tif (state.lineIndent < nodeIndent) throwError(state, "deficient indentation");\n',
    to: '',
  },
  {
    why: 'the lines of a flow collection may start at any column',
    from: '\tif (state.line > startLine && state.lineIndent < nodeIndent || state.firstTabInLine !== -1 && state.lineIndent < nodeIndent) throwError(state, "deficient indentation");\n',
    to: '',
  },
  {
    why: 'so may those of a plain scalar within one',
    from: 'if (state.lineIndent >= nodeIndent) {',
    to: 'if (inFlow || state.lineIndent >= nodeIndent) {',
  },
  {
    why: 'and a node after its tag or anchor',
    from: 'if (state.lineIndent > parentIndent) indentStatus = 1;',
    to: 'if (nodeContext === CONTEXT_FLOW_IN || state.lineIndent > parentIndent) indentStatus = 1;',
    count: 2,
  },
  {
    why: 'a comment needs no space after a closing quote or bracket',
    from: 'allowComments && hasSeparation && ch === 35',
    to: 'allowComments && ch === 35',
  },
  {
    why: 'nor after the header of a block scalar',
    from: 'if (hadWhitespace && state.input',
    to: 'if (state.input',
  },
  {
    why: 'the stated indentation of a block scalar at the root counts from column 0',
    from: 'indent = parentIndent + digit - 1;',
    to: 'indent = Math.max(parentIndent, 1) + digit - 1;',
  },
  {
    why: 'an anchor ends at punctuation, so `&name: value` has an empty key',
    from: NAME_LOOP,
    to: String.raw`while (/[\w-]/.test(state.input[state.position])) state.position++;
	if (!/[\0\s?:,\]}%@\x60]/.test(state.input[state.position])) throwError(state, "the name of an anchor or alias may hold only letters, digits, - and _; quote a value that starts with * or &");`,
    count: 2,
  },
];

/** The parser's source with every edit made. Any other text than the pinned one is refused. */
export function patchJsYaml(source) {
  return EDITS.reduce((text, { why, from, to, count = 1 }) => {
    const parts = text.split(from);
    if (parts.length - 1 !== count) {
      throw new Error(
        `js-yaml has changed: the edit "${why}" fits ${parts.length - 1} places, not ${count}. ` +
          'Revise scripts/js-yaml-patch.mjs.',
      );
    }
    return parts.join(to);
  }, source);
}
