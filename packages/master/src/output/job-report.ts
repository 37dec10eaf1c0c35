import type { Printer } from '@brine/common/cli/printer.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import type { MinionAnswer } from '../client/answers.ts';
import type { View } from '../control/rollout-record.ts';

const RULE = '-'.repeat(43);
const BAR_WIDTH = 20;

/** Prints minions' answers as they come, and counts the failures. */
export class JobReport {
  readonly #held: { id: string; value: Value; text: string }[] = [];
  readonly #absent: string[] = [];
  readonly #failed: string[] = [];
  #count = 0;
  #activity = '';
  #percentShown = 0;

  constructor(
    private readonly printer: Printer,
    private readonly targeted: number,
    private readonly options: Partial<View>,
  ) {
    this.#showStatus();
  }

  get succeeded(): boolean {
    return this.#count === this.targeted && this.#absent.length + this.#failed.length === 0;
  }

  /** Prints the jid, if it was asked for. */
  introduce(jid: string): void {
    if (this.options.verbose) this.printer.remark(`Executing job with jid ${jid}\n${RULE}\n`);
    else if (this.options.showJid) this.printer.remark(`jid: ${jid}`);
    this.#showStatus();
  }

  /** Prints a line between the answers, unless they are held for the end. */
  remark(text: string): void {
    if (!this.options.together) this.printer.remark(text);
    this.#showStatus();
  }

  #showStatus(): void {
    const left = this.targeted - this.#count;
    if (left <= 0) return;
    const standing = this.options.progress
      ? this.#bar()
      : `waiting for ${left} of ${this.targeted}`;
    this.printer.status.show(standing + this.#activity);
  }

  #bar(): string {
    const filled = '#'.repeat(Math.floor((BAR_WIDTH * this.#count) / this.targeted));
    return `[${filled.padEnd(BAR_WIDTH)}] ${this.#count} of ${this.targeted} minions`;
  }

  /** Where there is no status line, as in a log, the bar gets a line for each step of a percent. */
  #logProgress(): void {
    const percent = Math.floor((100 * this.#count) / this.targeted);
    if (!this.options.progress || this.printer.status.isVisible || percent === this.#percentShown)
      return;
    this.#percentShown = percent;
    process.stderr.write(`${this.#bar()}\n`);
  }

  progress(id: string, text: string): void {
    this.#activity = `; ${id}: ${text}`;
    this.#showStatus();
  }

  /** Formats an answer. One that cannot be formatted becomes a failure of that minion alone. */
  async #show(answer: MinionAnswer, jid?: string): Promise<{ shown: MinionAnswer; text: string }> {
    const { id, value, retcode, out } = answer;
    // YAML's pieces join into one mapping, whose keys must not repeat.
    const labelled = jid !== undefined && !this.options.together && this.printer.format !== 'yaml';
    const data = (labelled ? dict({ retcode, jid }) : new Dict()).set(id, value);
    try {
      return { shown: answer, text: await this.printer.text(data, out, retcode !== 0) };
    } catch (error) {
      const why = `The minion's return cannot be shown: ${messageOf(error)}`;
      return this.#show({ ...answer, value: why, retcode: 1, out: 'nested' }, jid);
    }
  }

  /** With a `jid`, that and the return code are printed beside the answer, as in Salt's batches. */
  async add(answer: MinionAnswer, jid?: string): Promise<void> {
    const { shown, text } = await this.#show(answer, jid);
    const { id, value, retcode, returned } = shown;
    this.#count += 1;
    this.#activity = '';
    if (retcode !== 0) (returned ? this.#failed : this.#absent).push(id);
    if (returned || !this.options.hideAbsent) {
      if (this.options.together) this.#held.push({ id, value, text });
      else this.printer.write(text);
    }
    this.#logProgress();
    this.#showStatus();
  }

  /** Counts a minion that was not sent the job. Only `--static` output lists it as an answer. */
  async addUnsent(answer: MinionAnswer): Promise<void> {
    if (this.options.together) return this.add(answer);
    this.#count += 1;
    this.#absent.push(answer.id);
    this.#logProgress();
  }

  async finish(): Promise<void> {
    this.printer.status.clear();
    if (!this.options.together) return;
    const answers = this.#held.sort((a, b) => (a.id < b.id ? -1 : 1));
    if (this.printer.forPeople) for (const { text } of answers) this.printer.write(text);
    else await this.printer.result(new Dict(answers.map(({ id, value }) => [id, value])));
  }

  /** Prints the summary, if it was asked for. */
  summarise(): void {
    if (!this.options.summary) return;
    const named = (label: string, ids: string[]): string[] =>
      this.options.verbose && ids.length > 0 ? [`${label}: ${ids.join(' ')}`] : [];
    const lines = [
      `\n\n${RULE}\nSummary\n${RULE}`,
      `# of minions targeted: ${this.targeted}`,
      `# of minions returned: ${this.#count - this.#absent.length}`,
      `# of minions that did not return: ${this.#absent.length}`,
      `# of minions with errors: ${this.#failed.length}`,
      ...named('Minions which did not return', this.#absent),
      ...named('Minions with failures', this.#failed),
      RULE,
    ];
    this.printer.remark(lines.join('\n'));
  }
}
