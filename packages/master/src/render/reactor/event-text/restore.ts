import { callOf, type Call } from '@brine/common/cli/arguments.ts';
import { SourceError, type Place } from '@brine/common/errors/source-error.ts';
import { MASK } from '@brine/common/log/secret-set.ts';
import { emptyLike } from '@brine/common/values/copy.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Occurrence, Piece, Placeholders } from './placeholders.ts';
import { isOrdinary, isWord } from './plain-text.ts';
import { isInertInShell, isScriptAt } from './shell-script.ts';

/** How a text will be read. In a payload, such as `pillar`, no key has a meaning at any depth. */
type Role = 'data' | 'payload' | 'command' | 'target';

/**
 * Not a trait: it is tried on every text of a call, such as the state in `state.single cmd.run`, and
 * the code that runs is the minion's, which may have functions that this master lacks.
 */
export const RUNS_COMMANDS = /^(cmd|cron)\.\w+$/;
/** Their `data` is a payload. */
const SENDS_DATA = /^(event|http)\.\w+$/;
const COMMAND_KEYS = new Set<Value>(['cmd', 'command', 'onlyif', 'unless', 'check_cmd']);
/** These hold commands in a call that names a function which runs them. */
const ARGUMENT_KEYS = new Set<Value>(['name', 'names', 'arg', 'args', 'job_args', 'code']);
const TARGET_KEYS = new Set<Value>(['tgt', 'match']);
/** Under these, a list is one command's words, and no shell reads it. */
const ARGV_KEYS = new Set<Value>(['cmd', 'name']);

export const THROUGH_JSON =
  "write the whole argument through '| json', with no quotes round it, as in {{ ('Deployed ' ~ value) | json }}";
const NOT_PLAIN = `the event's value is not plain text, and cannot be written bare; ${THROUGH_JSON}`;
const MASKED = `the event's value holds ${MASK} in place of a secret, which the reaction would take for the real text; read the value from pillar instead, or to pass it on as a report, put it through "| replace('${MASK}', '[hidden]') | json"`;
const ADVICE: Readonly<Record<Role, string>> = {
  data: NOT_PLAIN,
  payload: NOT_PLAIN,
  command:
    "the event's value could add shell syntax to this command; write it through '| quote', outside other shell quotes and twice in a script after -c, or give the command as a list with '| json'",
  target: "the event's value could widen this target; give the whole target through '| json'",
};

const isData = (role: Role): boolean => role === 'data' || role === 'payload';

const isBare = (piece: Piece): boolean => piece.escaped === undefined && !piece.quoted;

function mentionsCommands(value: Value): boolean {
  if (typeof value === 'string') return RUNS_COMMANDS.test(value);
  if (value instanceof Dict)
    return [...value].some((pair) => pair[0] !== 'pillar' && mentionsCommands(pair));
  return Array.isArray(value) && value.some(mentionsCommands);
}

/** Puts an event's text back into what was parsed without it, and refuses it where it would be more than data. */
export class Restorer {
  #runsCommands = false;
  #sendsData = false;

  constructor(
    private readonly placeholders: Placeholders,
    /** Where to blame text that was never printed. */
    private readonly place: Place,
    /** Whether the values were printed, rather than passed to a function by the template. */
    private readonly printed = true,
  ) {}

  #refuse(piece: Piece, role: Role): never {
    throw new SourceError(ADVICE[role], piece.place ?? this.place);
  }

  #refuseMasked(piece: Piece): void {
    if (piece.text.includes(MASK)) throw new SourceError(MASKED, piece.place ?? this.place);
  }

  #fits(found: Occurrence, masked: string, role: Role): boolean {
    const { piece, isWhole } = found;
    this.#refuseMasked(piece);
    if (isBare(piece) && piece.value === undefined && isWord(piece.text)) return true;
    if (isData(role))
      return !this.printed || !isBare(piece) || isOrdinary(piece.value ?? piece.text);
    if (role === 'command' && piece.quoted) return isInertInShell(found, masked);
    return isWhole && !isBare(piece) && !piece.mixed;
  }

  text(masked: string, role: Role): string {
    return this.placeholders.replace(masked, (found) =>
      this.#fits(found, masked, role) ? found.text : this.#refuse(found.piece, role),
    );
  }

  #collection(piece: Piece, role: Role): Value {
    this.#refuseMasked(piece);
    const { value = null } = piece;
    const isIds = Array.isArray(value) && value.every((id) => typeof id === 'string' && isWord(id));
    const fits = isData(role) ? !this.printed || isOrdinary(value) : role === 'target' && isIds;
    return fits ? value : this.#refuse(piece, role);
  }

  #roleUnder(key: Value, outer: Role): Role {
    if (outer === 'payload' || key === 'pillar' || (key === 'data' && this.#sendsData))
      return 'payload';
    if (COMMAND_KEYS.has(key) || (this.#runsCommands && ARGUMENT_KEYS.has(key))) return 'command';
    return TARGET_KEYS.has(key) ? 'target' : outer === 'target' ? outer : 'data';
  }

  #mapping(mapping: Dict, role: Role): Dict {
    const copy = emptyLike(mapping);
    for (const [key, item] of mapping) {
      const isArguments = role !== 'payload' && (key === 'arg' || key === 'kwarg');
      if (isArguments) this.#refuseAsArguments(item);
      const value = this.value(item, this.#roleUnder(key, role), ARGV_KEYS.has(key));
      if (isArguments && key === 'arg') this.#refuseNewKeywords(item, value);
      copy.set(this.value(key, 'data'), value);
    }
    return copy;
  }

  /** With `arg: {{ list }}`, the event would choose which arguments there are. */
  #refuseAsArguments(value: Value): void {
    const piece = this.placeholders.collectionIn(value);
    if (!piece) return;
    const reason = "the event's list or mapping cannot be the arguments; write it through '| json'";
    throw new SourceError(reason, piece.place ?? this.place);
  }

  /** `salt.execute` and its like find keywords in their own `arg`, once the text is back. */
  #refuseNewKeywords(masked: Value, restored: Value): void {
    const count = (arg: Value): number => callOf('', [arg].flat(), new Dict()).kwargs.size;
    if (count(restored) > count(masked))
      throw new SourceError(
        "the event's value would become a keyword in arg; pass it under kwarg",
        this.place,
      );
  }

  value(value: Value, role: Role, isArgv = false): Value {
    if (typeof value === 'string') return this.text(value, role);
    if (value instanceof Dict) return this.#mapping(value, role);
    if (!Array.isArray(value)) return value;
    const piece = this.placeholders.collectionIn(value);
    if (piece) return this.#collection(piece, role);
    if (!isArgv || role === 'payload') return value.map((item) => this.value(item, role));
    const words = value.map((item) => this.placeholders.expand(str(item)));
    return value.map((item, i) => this.value(item, isScriptAt(words, i) ? role : 'data'));
  }

  call({ fun, args, kwargs }: Call): Call {
    this.#runsCommands = mentionsCommands([fun, args, kwargs]);
    this.#sendsData = SENDS_DATA.test(fun === 'salt.cmd' ? str(args[0] ?? '') : fun);
    for (const one of args) this.#refuseAsArguments([one]);
    const role = this.#runsCommands ? 'command' : 'data';
    const passesOn = fun === 'salt.execute';
    const namesKeys = fun.startsWith('wheel.key.');
    const restored = args.map((one, i) =>
      namesKeys && i === 0 ? this.value(one, 'target') : this.value(one, role, !passesOn),
    );
    if (passesOn) this.#refuseNewKeywords(args[2] ?? null, restored[2] ?? null);
    return { fun, args: restored, kwargs: this.#mapping(kwargs, 'data') };
  }
}
