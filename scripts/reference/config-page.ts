import { OTHER_KEYS } from '@brine/common/config/descriptions.ts';
import type { Role } from '@brine/common/config/load.ts';
import { repr } from '@brine/common/values/repr.ts';
import { topicsOf, type DescribedKey } from './config-keys.ts';
import { code, page, table } from './markdown.ts';

const row = ({ key, type, standard, meaning, example }: DescribedKey): string[] => [
  code(key),
  type,
  code(repr(standard)),
  example === undefined || example.startsWith('THE_')
    ? meaning
    : `${meaning} For example, ${code(example)}.`,
];

export const configPage = (role: Role): string =>
  page(
    `# The ${role}'s config keys`,
    `These go in \`/etc/brine/${role}\`, or in a file named \`/etc/brine/${role}.d/*.conf\`. [Configuration](../config.md) says how those files are read. A default of \`None\` means that the key is not set.`,
    ...topicsOf(role).flatMap(([topic, keys]) => [
      `## ${topic}`,
      table(['Key', 'Type', 'Default', 'Meaning'], keys.map(row)),
    ]),
    '## Other keys',
    table(
      ['Key', 'Meaning'],
      Object.entries(OTHER_KEYS).map(([key, meaning]) => [
        code(key),
        meaning.replace('ROLE', role),
      ]),
    ),
  );
