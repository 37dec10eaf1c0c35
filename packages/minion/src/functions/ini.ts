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

export const traits: FunctionTraits = { editsFiles: true };

const sectionArgs = { file_name: scalarText, section: scalarText, separator, encoding };
const optionArgs = {
  file_name: scalarText,
  section: scalarText.default(TOP),
  option: scalarText,
  separator,
  encoding,
};

const show_changes = flag.optional();

const open = (args: IniStyle & { file_name: string }): IniFile => new IniFile(args.file_name, args);

export const get_ini = defineFunction({
  summary: 'All the options and sections of an INI file.',
  args: { file_name: scalarText, separator, encoding },
  effect: 'reads-host',
  run(args) {
    const file = open(args);
    const all = new Dict(file.section(TOP));
    for (const name of file.sectionNames()) all.set(name, file.section(name) ?? null);
    return all;
  },
});

export const get_section = defineFunction({
  summary: 'The options of a section of an INI file.',
  args: sectionArgs,
  effect: 'reads-host',
  run: (args) => open(args).section(args.section) ?? new Dict(),
});

export const get_option = defineFunction({
  summary: 'An option of an INI file, or None. The section None is the top of the file.',
  args: optionArgs,
  effect: 'reads-host',
  run: (args) => open(args).get(args.section, args.option) ?? null,
});

export const set_option = defineFunction({
  summary: 'Set options in an INI file, and give the changes.',
  args: {
    file_name: scalarText,
    sections: mapping.optional(),
    separator,
    encoding,
    no_spaces: flag.default(false),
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
  summary: 'Remove an option from an INI file, and give its value.',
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
  summary: 'Remove a section from an INI file, and give its options.',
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
