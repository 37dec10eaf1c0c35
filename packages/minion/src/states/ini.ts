import { resolve } from 'node:path';
import * as z from 'zod';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import {
  changeWithoutPreview,
  defineState,
  unchanged,
  type Plan,
  type StateContext,
  type StateTraits,
} from '../define/define-state.ts';
import { namedPath } from '../define/locks.ts';
import { fileDiffStandIn } from '../host/files/diff-privacy.ts';
import { iniEncoding, IniFile, iniSeparator, TOP } from '../host/ini-file.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Sections and options in INI files. The rest of the file is left as it is.',
  example: `
/etc/app.ini:
  ini.options_present:
    - sections:
        server:
          port: 8080
          workers: 4`,
  guide: 'accounts.md#edited-files',
  differences: [
    'An edit rewrites only the lines that it changes. Salt reformats the file.',
    'A line break in a value is an error, unless the later lines are indented. Salt adds lines to the file.',
  ],
};

export const traits: StateTraits = { locks: namedPath };

const optionArgs = {
  name: scalarText.describe('The path of the INI file. A missing file counts as empty.'),
  sections: mapping
    .optional()
    .describe(
      'The options to set, by section, such as `{server: {port: 8080}}`. A value that is not a mapping is an option above the first section.',
    ),
  separator: iniSeparator,
  encoding: iniEncoding,
  show_changes: flag
    .optional()
    .describe(
      'True shows the changed values in the result, and False hides them. Otherwise they are shown, unless the result goes to a master and not every user can read the file.',
    ),
};
const sectionArgs = {
  ...optionArgs,
  sections: takes(
    'text, a list or a mapping',
    z
      .union([mapping.transform((given) => Array.from(given.keys(), str)), oneOrMany(scalarText)])
      .default([])
      .describe(
        'The names of the sections, without their brackets. Of a mapping, only the keys count.',
      ),
  ),
};

/** The edits are already made in memory. `notes` are the lines of a dry run's comment. */
function planSave(
  file: IniFile,
  changes: Dict,
  notes: readonly string[],
  standIn: string | undefined,
): Plan {
  const would = notes.map((note) => `${note}.\n`).join('') || 'No changes detected.';
  if (changes.size === 0) return unchanged('No anomaly detected', would);
  const shown = standIn ? dict({ diff: standIn }) : changes;
  return changeWithoutPreview(shown, { would, did: 'Changes take effect' }, () => file.save());
}

const placed = (section: string, key: Value): string =>
  section === TOP ? str(key) : `${str(key)} in section ${section}`;

/** Where a section's changes go. Those of the options at the top have no level of their own. */
function changesOf(all: Dict, section: string): Dict {
  if (section === TOP) return all;
  const known = all.get(section);
  const changes = known instanceof Dict ? known : new Dict();
  all.set(section, changes);
  return changes;
}

/** The sections of this file that any `ini` state of the run names. `strict` keeps those. */
function sectionsInRun({ declarations }: StateContext, name: string): string[] {
  return declarations
    .filter((state) => state.get('state') === 'ini')
    .filter((state) => resolve(str(state.get('name') ?? '')) === resolve(name))
    .flatMap((state) => sectionArgs.sections.safeParse(state.get('sections')).data ?? []);
}

function bySection(given: Dict): Map<string, Dict> {
  const sections = new Map([
    [TOP, new Dict([...given].filter(([, body]) => !(body instanceof Dict)))],
  ]);
  for (const [name, body] of given) if (body instanceof Dict) sections.set(str(name), body);
  return sections;
}

export const options_present = defineState({
  summary: 'Keep options in an INI file at the given values. Missing sections are added.',
  args: {
    ...optionArgs,
    strict: flag
      .default(false)
      .describe(
        'Also remove all other options from the given sections and from above the first section, and remove every section that no `ini` state of the run names for this file.',
      ),
    no_spaces: flag.default(false).describe('Write `a=b` rather than `a = b`.'),
  },
  plan({ name, sections = new Dict(), strict, show_changes, ...style }, context) {
    const file = new IniFile(name, style);
    const wanted = [...(sections.size > 0 ? bySection(sections) : [])];
    const before = new Map(wanted.map(([section]) => [section, file.section(section)]));
    const changes = file.update(sections);
    const notes: string[] = [];
    for (const [section, options] of wanted) {
      const keys = Array.from(options.keys(), str);
      for (const [key, old] of (strict && before.get(section)) || []) {
        if (keys.includes(str(key))) continue;
        file.remove(section, str(key));
        changesOf(changes, section).set(key, dict({ before: old, after: null }));
        notes.push(`${section === TOP ? 'Removed' : 'Deleted'} key ${placed(section, key)}`);
      }
      for (const key of keys) {
        const same = before.get(section)?.get(key) === file.get(section, key);
        notes.push(`${same ? 'Unchanged' : 'Changed'} key ${placed(section, key)}`);
      }
    }
    if (strict && sections.size > 0) {
      const named = [...Array.from(sections.keys(), str), ...sectionsInRun(context, name)];
      for (const section of file.sectionNames().filter((one) => !named.includes(one))) {
        changes.set(section, dict({ before: file.removeSection(section), after: null }));
        notes.push(`Removed section ${section}`);
      }
    }
    return planSave(file, changes, notes, fileDiffStandIn(context, { show_changes }, name));
  },
});

/** An entry names a section and its options, or with no list an option at the top. */
function namedOptions(file: IniFile, name: Value, body: Value): [string, string][] {
  const section = str(name ?? TOP);
  if (Array.isArray(body) || body instanceof Dict) {
    return Array.from(body instanceof Dict ? body.keys() : body, (key) => [section, str(key)]);
  }
  return [body !== null && file.section(section) ? [section, str(body)] : [TOP, section]];
}

export const options_absent = defineState({
  summary: 'Keep options out of an INI file.',
  args: {
    ...optionArgs,
    sections: optionArgs.sections.describe(
      'The options to remove, by section, such as `{server: [debug]}`. A key with no value is an option above the first section.',
    ),
  },
  differences: [
    'Naming a section that the file lacks changes nothing there. Salt may remove another section.',
  ],
  plan({ name, sections = new Dict(), show_changes, ...style }, context) {
    const file = new IniFile(name, style);
    const changes = new Dict();
    const notes = [...sections]
      .flatMap((entry) => namedOptions(file, ...entry))
      .map(([section, key]) => {
        const old = file.remove(section, key);
        if (old === undefined) return `Key ${placed(section, key)} does not exist`;
        changesOf(changes, section).set(key, old);
        return `Deleted key ${placed(section, key)}`;
      });
    return planSave(file, changes, notes, fileDiffStandIn(context, { show_changes }, name));
  },
});

export const sections_present = defineState({
  summary: 'Keep sections in an INI file. A missing one is added empty.',
  args: sectionArgs,
  plan({ name, sections, show_changes, ...style }, context) {
    const file = new IniFile(name, style);
    const changes = file.update(new Dict(sections.map((section) => [section, new Dict()])));
    const notes = sections.map(
      (section) =>
        `${changes.has(section) ? 'Created new section' : 'Section unchanged'} ${section}`,
    );
    return planSave(file, changes, notes, fileDiffStandIn(context, { show_changes }, name));
  },
});

export const sections_absent = defineState({
  summary: 'Keep sections out of an INI file, with all their options.',
  args: sectionArgs,
  plan({ name, sections, show_changes, ...style }, context) {
    const file = new IniFile(name, style);
    const changes = new Dict();
    const notes = sections.map((section) => {
      const options = file.removeSection(section);
      if (!options) return `Section ${section} does not exist`;
      changes.set(section, options);
      return `Deleted section ${section}`;
    });
    return planSave(file, changes, notes, fileDiffStandIn(context, { show_changes }, name));
  },
});
