// The commented config files of the packages.
import type { Role } from '@brine/common/config/load.ts';
import { dict } from '@brine/common/values/value.ts';
import { dumpYaml } from '@brine/common/yaml/dump.ts';
import { loadYamlDocument } from '@brine/common/yaml/load.ts';
import { topicsOf, type DescribedKey } from '../reference/config-keys.ts';

const comment = (text: string): string => text.replace(/(.{1,78}|\S+)(?: |$)/g, '# $1\n').trimEnd();

function entry({ key, type, standard, meaning, example }: DescribedKey): string {
  const value = example === undefined ? standard : loadYamlDocument(example, key).value;
  const text = [
    meaning,
    ...(type.startsWith('`') ? [`One of ${type}.`] : []),
    ...(example === undefined ? [] : ['For example:']),
  ];
  const yaml = dumpYaml(dict({ [key]: value }), { flowStyle: false, sortKeys: false, width: -1 });
  return `${comment(text.join(' '))}\n${yaml.trimEnd().replace(/^/gm, '#')}`;
}

export function sampleConfig(role: Role): string {
  const topics = topicsOf(role).flatMap(([topic, keys]) => [
    `##### ${topic} #####`,
    ...keys.map(entry),
  ]);
  const head = `The config of brine-${role}. Each setting is shown with its default, unless it says "For example". Put your own in files named ${role}.d/*.conf, so that an upgrade can renew this one without asking. A key in those files replaces the same key here. Restart brine-${role} after a change.`;
  return `${[comment(head), ...topics].join('\n\n')}\n`;
}
