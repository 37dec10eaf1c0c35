type Step = '*' | ((character: string) => boolean);

function characterSet(body: string[]): Step {
  const negated = body[0] === '!';
  const ranges: [number, number][] = [];
  const code = (i: number): number => body[i]?.codePointAt(0) ?? 0;
  for (let i = negated ? 1 : 0; i < body.length; i += 1) {
    const isRange = body[i + 1] === '-' && i + 2 < body.length;
    ranges.push([code(i), code(isRange ? i + 2 : i)]);
    if (isRange) i += 2;
  }
  return (character) => {
    const point = character.codePointAt(0) ?? 0;
    return ranges.some(([low, high]) => low <= point && point <= high) !== negated;
  };
}

function parse(pattern: string): Step[] {
  const characters = Array.from(pattern);
  const steps: Step[] = [];
  for (let i = 0; i < characters.length; i += 1) {
    const current = characters[i];
    const first = characters[i + 1] === '!' ? i + 2 : i + 1;
    const end = current === '[' ? characters.indexOf(']', first + 1) : -1;
    if (end !== -1) {
      steps.push(characterSet(characters.slice(i + 1, end)));
      i = end;
    } else if (current === '*') steps.push('*');
    else steps.push((character) => current === '?' || character === current);
  }
  return steps;
}

export function isGlob(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

/**
 * Python's `fnmatch`: `*`, `?` and `[sets]` against the whole text, with no special `/` or `.`.
 * It is not a RegExp, whose backtracking is exponential in the number of stars.
 */
export function globMatcher(pattern: string): (text: string) => boolean {
  if (pattern === '*') return () => true;
  if (!isGlob(pattern)) return (text) => text === pattern;
  const steps = parse(pattern);
  return (text) => {
    const characters = Array.from(text);
    let [at, next, star, resume] = [0, 0, -1, 0];
    while (at < characters.length) {
      const step = steps[next];
      if (step === '*') [star, resume, next] = [next, at, next + 1];
      else if (step?.(characters[at] ?? '')) [at, next] = [at + 1, next + 1];
      else if (star === -1) return false;
      else [next, at, resume] = [star + 1, resume + 1, resume + 1];
    }
    return steps.slice(next).every((step) => step === '*');
  };
}

export function matchesGlob(pattern: string, text: string): boolean {
  return globMatcher(pattern)(text);
}
