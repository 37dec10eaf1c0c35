// What each built-in beacon may be given. The beacons themselves are in beacons/built-in/.
import * as z from 'zod';
import { isExpected, messageOf } from '@brine/common/errors/error.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { str } from '@brine/common/values/repr.ts';
import {
  anyValue,
  fields,
  flag,
  numeric,
  oneOrMany,
  scalarText,
} from '@brine/common/values/schemas.ts';
import { Dict, dict, truthy } from '@brine/common/values/value.ts';
import { absolutePath, lowerCase } from '../../host/parameters.ts';

/** A mapping from names that the user chooses, as its pairs. */
const named = <T>(item: z.ZodType<T>): z.ZodType<[string, T][]> =>
  fields(z.record(z.string(), item)).transform((all) => Object.entries(all));

/** A mapping that may be left empty, as in `nginx:`. */
const settings = <S extends z.ZodRawShape>(shape: S): z.ZodType<z.output<z.ZodObject<S>>> =>
  z.preprocess((given) => given ?? new Dict(), fields(z.object(shape)));

const percentage = z.preprocess(
  (given) => (typeof given === 'string' ? given.replace('%', '') : given),
  numeric,
);

function checkPattern(pattern: string, context: z.RefinementCtx): void {
  try {
    compilePattern(pattern);
  } catch (error) {
    if (!isExpected(error)) throw error;
    context.addIssue({ code: 'custom', message: `${pattern}: ${messageOf(error)}` });
  }
}

/** The bits of inotify(7). */
export const INOTIFY_BITS = {
  access: 0x1,
  modify: 0x2,
  attrib: 0x4,
  close_write: 0x8,
  close_nowrite: 0x10,
  open: 0x20,
  moved_from: 0x40,
  moved_to: 0x80,
  create: 0x100,
  delete: 0x200,
  delete_self: 0x400,
  move_self: 0x800,
  unmount: 0x2000,
  ignored: 0x8000,
  onlydir: 0x100_0000,
  excl_unlink: 0x400_0000,
  oneshot: 0x8000_0000,
} as const;

const maskName = z.enum(Object.keys(INOTIFY_BITS) as (keyof typeof INOTIFY_BITS)[]);

/** `/etc/skip`, `/etc/*.swp`, or `'\.swp$': {regex: True}`. */
const exclusion = anyValue
  .transform((given) => {
    const [[text, how] = [given, null]] = given instanceof Dict ? given : [];
    return { text: str(text), isRegex: how instanceof Dict && truthy(how.get('regex') ?? null) };
  })
  .superRefine(({ text, isRegex }, context) => {
    if (isRegex) checkPattern(text, context);
  });

const watchedPath = settings({
  mask: oneOrMany(maskName).default(['create', 'delete', 'modify']),
  recurse: flag.default(false),
  auto_add: flag.default(false),
  exclude: z.preprocess((given) => given ?? [], oneOrMany(exclusion)),
});

const bounds = z.tuple([numeric, numeric], 'expected a list of two numbers').optional();

/** `/etc/a.pem`, or `/etc/a.pem: {notify_days: 10}`. */
const certificate = z.preprocess(
  (given) => (typeof given === 'string' ? dict({ [given]: null }) : given),
  named(settings({ notify_days: numeric.optional() })),
);

/** A plain word among the options of `diskusage` matches no mount point. */
export const isMount = (key: string): boolean => !/^\w+$/.test(key);

export const BEACON_OPTIONS = {
  cert_info: z.object({
    files: oneOrMany(certificate).transform((files) => files.flat()),
    notify_days: numeric.default(45),
  }),
  diskusage: z
    .record(z.string(), z.unknown())
    .transform((all) => Object.fromEntries(Object.entries(all).filter(([key]) => isMount(key))))
    .pipe(z.record(z.string(), percentage))
    .superRefine((all, context) => Object.keys(all).forEach((key) => checkPattern(key, context))),
  inotify: z.object({
    files: named(watchedPath).superRefine((files, context) => {
      for (const [path] of files.filter(([each]) => !absolutePath.safeParse(each).success))
        context.addIssue({ code: 'custom', message: `${path} is not an absolute path` });
    }),
    coalesce: flag.default(false),
  }),
  journald: z.object({ services: named(named(scalarText)) }),
  load: z.object({
    averages: fields(z.strictObject({ '1m': bounds, '5m': bounds, '15m': bounds })).refine(
      (given) => Object.keys(given).length > 0,
      'expected 1m, 5m or 15m',
    ),
    onchangeonly: flag.default(false),
    emitatstartup: flag.default(true),
  }),
  memusage: z.object({ percent: percentage }),
  pkg: z.object({ pkgs: oneOrMany(scalarText), refresh: flag.default(false) }),
  ps: z.object({ processes: named(lowerCase(z.enum(['running', 'stopped']))) }),
  service: z.object({
    services: named(
      settings({
        onchangeonly: flag.default(false),
        emitatstartup: flag.default(true),
        delay: numeric.default(0),
        uncleanshutdown: scalarText.nullish(),
      }),
    ),
  }),
  status: z.record(z.string(), oneOrMany(anyValue)),
};

export type BuiltInBeacon = keyof typeof BEACON_OPTIONS;
export type OptionsOf<Name extends BuiltInBeacon> = z.output<(typeof BEACON_OPTIONS)[Name]>;

export const isBuiltInBeacon = (name: string): name is BuiltInBeacon =>
  Object.hasOwn(BEACON_OPTIONS, name);
