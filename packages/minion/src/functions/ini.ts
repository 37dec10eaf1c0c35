import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionTraits } from '../define/define-function.ts';
import { fileDiffStandIn } from '../host/files/diff-privacy.ts';
import {
  iniEncoding as encoding,
  IniFile,
  iniSeparator as separator,
  TOP,
  type IniStyle,
} from '../host/ini-file.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Read and edit the sections and options of INI files.',
  example: `
brine '*' ini.set_option /etc/app.ini '{server: {port: 8080}}'
brine '*' ini.get_option /etc/app.ini server port`,
  guide: 'accounts.md#edited-files',
  differences: [
    'An edit rewrites only the lines that it changes. Salt reformats the file.',
    'A line break in a value is an error, unless the later lines are indented. Salt adds lines to the file.',
  ],
};

export const traits: FunctionTraits = { editsFiles: true };

const file_name = scalarText.describe('The path of the INI file. A missing file counts as empty.');
const sectionArgs = {
  file_name,
  section: scalarText.describe("The section's name, without its brackets."),
  separator,
  encoding,
};
const optionArgs = {
  file_name,
  section: scalarText
    .default(TOP)
    .describe(
      "The section's name, without its brackets. None or empty text means the options above the first section.",
    ),
  option: scalarText.describe("The option's name, which is matched with its case."),
  separator,
  encoding,
};

const show_changes = flag
  .optional()
  .describe(
    'True returns the old values, and False a placeholder. Otherwise they are returned, unless the result goes to a master and not every user can read the file.',
  );

const open = (args: IniStyle & { file_name: string }): IniFile => new IniFile(args.file_name, args);

export const get_ini = defineFunction({
  summary: 'Return all the sections and options of an INI file.',
  args: { file_name, separator, encoding },
  effect: 'reads-host',
  run(args) {
    const file = open(args);
    const all = new Dict(file.section(TOP));
    for (const name of file.sectionNames()) all.set(name, file.section(name) ?? null);
    return all;
  },
});

export const get_section = defineFunction({
  summary:
    'Return the options of one section of an INI file, or an empty mapping if there is no such section.',
  args: sectionArgs,
  effect: 'reads-host',
  run: (args) => open(args).section(args.section) ?? new Dict(),
});

export const get_option = defineFunction({
  summary: 'Return the value of an option in an INI file, or None if it is not set.',
  args: optionArgs,
  effect: 'reads-host',
  run: (args) => open(args).get(args.section, args.option) ?? null,
});

export const set_option = defineFunction({
  summary: 'Set options in an INI file, and return the old and new value of each that changed.',
  args: {
    file_name,
    sections: mapping
      .optional()
      .describe(
        'The options to set, by section, such as `{server: {port: 8080}}`. A value that is not a mapping is an option above the first section.',
      ),
    separator,
    encoding,
    no_spaces: flag.default(false).describe('Write `a=b` rather than `a = b`.'),
    show_changes,
  },
  effect: 'changes-host',
  async run(args, context) {
    const file = open(args);
    const changes = file.update(args.sections ?? new Dict());
    if (changes.size === 0) return changes;
    await file.save();
    return fileDiffStandIn(context, args, args.file_name) ?? changes;
  },
});

export const remove_option = defineFunction({
  summary:
    'Remove an option from an INI file. It returns the old value, or None if the option was not set.',
  args: { ...optionArgs, show_changes },
  effect: 'changes-host',
  async run(args, context) {
    const file = open(args);
    const old = file.remove(args.section, args.option);
    if (old === undefined) return null;
    await file.save();
    return fileDiffStandIn(context, args, args.file_name) ?? old;
  },
});

export const remove_section = defineFunction({
  summary:
    'Remove a section from an INI file. It returns the old options, or None if there was no such section.',
  args: { ...sectionArgs, show_changes },
  effect: 'changes-host',
  async run(args, context) {
    const file = open(args);
    const old = file.removeSection(args.section);
    if (!old) return null;
    await file.save();
    return fileDiffStandIn(context, args, args.file_name) ?? old;
  },
});
