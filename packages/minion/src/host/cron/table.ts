import { fromRaw, toRaw } from '../files/edit/text-file.ts';
import { LineFile } from '../line-file.ts';
import { isSpecial, resolveJob, type Job, type WantedJob } from './job.ts';

// These markers are Salt's, so that both programs can manage the same crontab.
const MARKER = '# Lines below here are managed by Salt, do not edit';
const IDENTIFIER = 'SALT_CRON_IDENTIFIER:';
const DISABLED = '#DISABLED#';

/** What an edit did, in the words of the `cron` functions. */
export type Edit = 'new' | 'updated' | 'present' | 'removed' | 'absent';

/** Lines `start` up to `end`. A job's comments are among them. */
interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Variable {
  readonly name: string;
  readonly value: string;
}

function parseVariable(line: string): Variable | undefined {
  const [, name, value = ''] = /^\s*([^\s#@=][^\s=]*)\s*=\s*(.*)$/s.exec(line) ?? [];
  return name === undefined ? undefined : { name, value };
}

function parseJob(line: string, comments: readonly string[]): Job | undefined {
  const commented = line.startsWith(DISABLED);
  const text = line.slice(commented ? DISABLED.length : 0).trim();
  const [, when, cmd = ''] = /^(@\S+|[^\s#]\S*(?:\s+\S+){4})\s+(.+)$/s.exec(text) ?? [];
  if (when === undefined) return undefined;
  const parts = comments.map((comment) => comment.replace(/^[#\s]+/, '').split(IDENTIFIER));
  return {
    when: when.split(/\s+/),
    cmd,
    identifier:
      parts
        .findLast((part) => part.length > 1)
        ?.slice(1)
        .join(IDENTIFIER)
        .trim() || null,
    comment: parts.length > 0 ? parts.map(([note = '']) => note.trimEnd()).join('\n') : null,
    commented,
  };
}

function formatJob({ when, cmd, identifier, comment, commented }: Job): string {
  const note = [comment?.replaceAll('\n', '\n# '), identifier && IDENTIFIER + identifier].filter(
    Boolean,
  );
  const line = `${commented ? DISABLED : ''}${when.join(' ')} ${cmd}`;
  return note.length > 0 ? `# ${note.join(' ')}\n${line}` : line;
}

/** A crontab. Only what lies below the marker is managed, and only edited entries are rewritten. */
export class CronTable extends LineFile {
  get #marker(): number {
    const index = this.lines.indexOf(MARKER);
    return index < 0 ? this.lines.length : index;
  }

  unmanaged(): string[] {
    return this.lines.slice(0, this.#marker).map(fromRaw);
  }

  variables(): (Variable & Span)[] {
    const marker = this.#marker;
    return this.lines.flatMap((line, start) => {
      const variable = start > marker && parseVariable(fromRaw(line));
      return variable ? [{ ...variable, start, end: start + 1 }] : [];
    });
  }

  jobs(): (Job & Span)[] {
    const jobs = [];
    let comments: string[] = [];
    for (let index = this.#marker + 1; index < this.lines.length; index += 1) {
      const line = fromRaw(this.lines[index] ?? '');
      const job = parseVariable(line) ? undefined : parseJob(line, comments);
      if (job) jobs.push({ ...job, start: index - comments.length, end: index + 1 });
      if (!job && line.startsWith('#')) comments.push(line);
      else comments = [];
    }
    return jobs;
  }

  /** A job with no identifier is known by its command. */
  #matching(cmd: string, identifier: string | null): (Job & Span)[] {
    const jobs = this.jobs();
    return [
      ...jobs.filter((job) => identifier !== null && job.identifier === identifier),
      ...jobs.filter((job) => job.identifier === null && job.cmd === cmd),
    ];
  }

  #remove(spans: readonly Span[]): Edit {
    const inSpan = (index: number): boolean =>
      spans.some(({ start, end }) => index >= start && index < end);
    this.lines = this.lines.filter((_, index) => !inSpan(index));
    return spans.length > 0 ? 'removed' : 'absent';
  }

  /** Puts `text` above a job, or else at the end. */
  #insert(text: string, above: Span | undefined): void {
    if (this.#marker === this.lines.length) this.lines.push(MARKER);
    // A stray comment at the end would be read as part of the new job's.
    const last = this.lines.at(-1) ?? '';
    if (!above && last !== MARKER && last.startsWith('#') && !last.startsWith(DISABLED))
      this.lines.push('');
    this.lines.splice(above?.start ?? this.lines.length, 0, ...toRaw(text).split('\n'));
  }

  /** As in Salt, a new or changed job goes last of its kind, and the special ones come last. */
  setJob(wanted: WantedJob): Edit {
    const [current] = this.#matching(wanted.cmd, wanted.identifier);
    const job = resolveJob(wanted, current);
    if (current && formatJob(current) === formatJob(job)) return 'present';
    if (current) this.#remove([current]);
    this.#insert(formatJob(job), isSpecial(job) ? undefined : this.jobs().find(isSpecial));
    return current ? 'updated' : 'new';
  }

  removeJob(cmd: string, identifier: string | null, fits: (job: Job) => boolean): Edit {
    return this.#remove(this.#matching(cmd, identifier).filter(fits));
  }

  /** A variable holds only for the jobs below it. */
  setVariable(name: string, text: string): Edit {
    const value = text || '""';
    const current = this.variables().findLast((variable) => variable.name === name);
    if (current?.value === value) return 'present';
    this.removeVariable(name);
    this.#insert(`${name}=${value}`, this.jobs()[0]);
    return current ? 'updated' : 'new';
  }

  removeVariable(name: string): Edit {
    return this.#remove(this.variables().filter((variable) => variable.name === name));
  }
}
