// js-yaml follows YAML 1.2 to the letter, while Salt's trees are written against libyaml, which is
// looser. These edits close the gap in the pinned version. The last four change only its speed.

const NAME_LOOP =
  'while (state.input.charCodeAt(state.position) !== 0 && !isWsOrEol(state.input.charCodeAt(state.position)) && !isFlowIndicator(state.input.charCodeAt(state.position))) state.position++;';

const MISSING_KEY = 'throwError(state, "a key is missing before the colon");';

export const JS_YAML_EDITS = [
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
    why: 'a block scalar is indented even at the root',
    from: 'function readBlockScalar(state, parentIndent, props) {',
    to: 'function readBlockScalar(state, parentIndent, props) {\n\tparentIndent ||= 1;',
  },
  {
    why: 'its header may stand level with its key',
    from: 'hasContent = allowBlockCollections && readBlockSequence(state, blockIndent, props);',
    to: 'hasContent = allowBlockCollections && (readBlockSequence(state, blockIndent, props) || readBlockScalar(state, flowIndent, props));',
  },
  {
    why: 'a comment may follow one that holds only deeper blank lines',
    from: 'if (column >= parentIndent && column < maxLeadingIndent) {',
    to: 'if (first === 35 && column < maxLeadingIndent) break;\n\t\t\tif (column >= parentIndent && column < maxLeadingIndent) {',
  },
  {
    why: 'a plain scalar at the root may continue at any column',
    from: 'parseNode(state, state.lineIndent - 1, CONTEXT_BLOCK_OUT',
    to: 'parseNode(state, -1, CONTEXT_BLOCK_OUT',
  },
  {
    why: 'blank lines after an escaped line break are kept',
    from: 'if (escaped === 10 || escaped === 13) position = skipFoldedBreaks(input, position, end).position;',
    to: String.raw`if (escaped === 10) {
				const fold = skipFoldedBreaks(input, position, end);
				result += "\n".repeat(fold.breaks - 1);
				position = fold.position;
			}`,
  },
  {
    why: 'a missing key, as from a variable that was empty, is an error',
    from: 'else {\n\t\t\t\taddEmptyScalarEvent(state);',
    to: `else {\n\t\t\t\t${MISSING_KEY}`,
  },
  {
    why: 'in a flow collection too',
    from: 'isPair = true;\n\t\t\tstate.position++;',
    to: `if (!keyWasRead && !isExplicitPair) ${MISSING_KEY}\n\t\t\tisPair = true;\n\t\t\tstate.position++;`,
  },
  {
    why: 'a key in a flow mapping keeps to one line, so a lost comma does not join two keys',
    from: '(isMapping || isExplicitPair || state.line === entryLine)',
    to: '(isExplicitPair || state.line === entryLine)',
  },
  {
    why: 'an anchor ends at punctuation, so `&name: value` has an empty key',
    from: NAME_LOOP,
    to: String.raw`while (/[\w-]/.test(state.input[state.position])) state.position++;
	if (!/[\0\s?:,\]}%@\x60]/.test(state.input[state.position])) throwError(state, "the name of an anchor or alias may hold only letters, digits, - and _; quote a value that starts with * or &");`,
    count: 2,
  },
  {
    why: 'one RegExp crosses the rest of a word, which cold code does ten times as slowly',
    from: 'if (!isWhiteSpace(ch)) end = state.position + 1;',
    to: String.raw`if (!isWhiteSpace(ch)) {
			const word = /[^\0 \t\r\n:#,[\]{}]*/y;
			word.lastIndex = state.position + 1;
			word.test(state.input);
			end = word.lastIndex;
			state.position = end - 1;
		}`,
  },
  {
    why: 'a key or flow item that starts with a letter can only be a plain scalar',
    from: '\tstate.depth++;\n',
    to: `\tif (nodeContext <= CONTEXT_FLOW_OUT && !allowToSeek) {
		const letter = state.input.charCodeAt(state.position) | 32;
		if (letter >= 97 && letter <= 122) return readPlainScalar(state, parentIndent, nodeContext, emptyProperties());
	}
	state.depth++;\n`,
  },
  {
    why: 'a text is searched for unprintable characters once, and not scalar by scalar',
    from: '\t\tlength,\n\t\tposition: 0,\n',
    to: '\t\tlength,\n\t\tprintable: input.isWellFormed() && !/[^\\t\\n -~\\xa0-\\ufffd]/.test(input),\n\t\tposition: 0,\n',
  },
  {
    why: 'unless it has one',
    from: 'function checkPrintable(state, start, end) {',
    to: 'function checkPrintable(state, start, end) {\n\tif (state.printable) return;',
  },
];
