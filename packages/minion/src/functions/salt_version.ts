import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { SALT_VERSION } from '@brine/common/version.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary: `Compare the release of Salt that Brine follows, ${SALT_VERSION[0]}, with a release's code name.`,
  example: `
brine '*' salt_version.greater_than Sodium
brine '*' salt_version.get_release_number Argon`,
};

/** Salt names its releases after the elements. These were numbered by their dates. */
const DATED = Object.entries({
  hydrogen: '2014.1',
  helium: '2014.7',
  lithium: '2015.5',
  beryllium: '2015.8',
  boron: '2016.3',
  carbon: '2016.11',
  nitrogen: '2017.7',
  oxygen: '2018.3',
  fluorine: '2019.2',
});

/** From 3000 on. */
const COUNTED = `neon sodium magnesium aluminium silicon phosphorus sulfur chlorine argon potassium
calcium scandium titanium vanadium chromium manganese iron cobalt nickel copper zinc gallium
germanium arsenic selenium bromine krypton`.split(/\s/);

const RELEASES = new Map([
  ...DATED,
  ...COUNTED.map((element, i): [string, string] => [element, String(3000 + i)]),
]);

const args = { name: scalarText.describe("A release's code name, such as `Sodium`, in any case.") };

export const get_release_number = defineFunction({
  summary: 'The number of the release that has a code name, or None if no release has it.',
  args,
  effect: 'pure',
  calculation: true,
  run: ({ name }) => RELEASES.get(name.toLowerCase()) ?? null,
});

const comparison = (relation: string, sign: number): FunctionDefinition =>
  defineFunction({
    summary: `Whether the release that Brine follows is ${relation} the named one. False for an unknown name.`,
    args,
    effect: 'pure',
    calculation: true,
    run({ name }) {
      const number = RELEASES.get(name.toLowerCase());
      return number !== undefined && Math.sign(SALT_VERSION[0] - parseInt(number, 10)) === sign;
    },
  });

export const equal = comparison('the same as', 0);
export const greater_than = comparison('later than', 1);
export const less_than = comparison('earlier than', -1);
