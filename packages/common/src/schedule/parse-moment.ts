import { BrineError } from '../errors/error.ts';
import { checkMoment, type Moment } from './moment.ts';

const WEEKDAY = String.raw`(?<weekday>sun(?:day)?|mon(?:day)?|tue(?:s|sday)?|wed(?:nesday)?|thu(?:rs?|rsday)?|fri(?:day)?|sat(?:urday)?)`;
const MONTH = String.raw`(?<monthName>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`;
const HALF = String.raw`(?<half>[ap])\.?m\b\.?`;
const ZONE = String.raw`(?<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const YEAR = String.raw`(?<year>\d{4})`;

/** The parts of a written time. Each line gives the forms of one part, of which one may be there. */
const PARTS = [
  [
    String.raw`(?<![\d:])(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?(?: ?${HALF})?(?: ?${ZONE}\b)?`,
    String.raw`\b(?<hour>\d\d?) ?${HALF}(?: ${ZONE}\b)?`,
  ],
  [
    String.raw`\b${YEAR}[-/.](?<month>\d\d?)[-/.]${DAY}t?\b`,
    String.raw`\b${YEAR}(?<month>\d\d)(?<day>\d\d)t?\b`,
    String.raw`\b(?<month>0?\d|1[0-2])[-/]${DAY}[-/]${YEAR}\b`,
    String.raw`\b(?<day>1[3-9]|[23]\d)[-/.](?<month>\d\d?)[-/.]${YEAR}\b`,
    String.raw`\b${DAY}(?: of |[- ])${MONTH}\b\.?(?:[-, ]+${YEAR}\b)?`,
    String.raw`\b${MONTH}\.? ${DAY}\b(?:[, ]+${YEAR}\b)?`,
  ],
  [String.raw`\b${WEEKDAY}\b\.?`],
];

const DIRECTIVES: Readonly<Record<string, string>> = {
  Y: YEAR,
  y: String.raw`(?<shortYear>\d\d)`,
  m: String.raw`(?<month>1[0-2]|0?\d)`,
  d: String.raw`(?<day>3[01]|[0-2]?\d)`,
  H: String.raw`(?<hour>2[0-3]|[01]?\d)`,
  I: String.raw`(?<hour>1[0-2]|0?\d)`,
  M: String.raw`(?<minute>[0-5]?\d)`,
  S: String.raw`(?<second>[0-5]?\d)`,
  f: String.raw`\d{1,6}`,
  p: HALF,
  a: WEEKDAY,
  A: WEEKDAY,
  b: MONTH,
  B: MONTH,
  z: ZONE,
  '%': '%',
};

type Fields = Readonly<Record<string, string | undefined>>;

const placeOf = (name: string, names: string): number => names.split(' ').indexOf(name.slice(0, 3));

function offsetOf(zone: string): number {
  const [, sign = '+', hours = 0, minutes = 0] = /([-+])(\d\d):?(\d\d)?/.exec(zone) ?? [];
  return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
}

function momentOf(fields: Fields, written: string): Moment {
  const { year, shortYear, month, monthName, day, weekday, half, zone } = fields;
  const hour = Number(fields.hour ?? 0);
  if (half === 'a' && hour > 12) throw new BrineError(`there is no such time as '${written}'`);
  const fullYear = year ?? (shortYear && `20${shortYear}`);
  const moment = {
    year: fullYear ? Number(fullYear) : undefined,
    month: monthName
      ? placeOf(monthName, 'jan feb mar apr may jun jul aug sep oct nov dec')
      : month === undefined
        ? undefined
        : Number(month) - 1,
    day: day ? Number(day) : undefined,
    weekday: weekday ? placeOf(weekday, 'sun mon tue wed thu fri sat') : undefined,
    hour: half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour,
    minute: Number(fields.minute ?? 0),
    second: Number(fields.second ?? 0),
    offset: zone ? offsetOf(zone) : undefined,
  };
  return checkMoment(moment, written);
}

const tidy = (text: string): string => text.trim().toLowerCase().replace(/\s+/g, ' ');

/** Reads `5:00pm`, `Monday 17:00`, `2026-12-25T17:00:00`, `Dec 25 2026 5pm` and their like. */
export function parseMoment(written: string): Moment {
  let rest = tidy(written);
  const fields: Record<string, string | undefined> = {};
  for (const forms of PARTS) {
    const match = forms.map((form) => new RegExp(form).exec(rest)).find(Boolean);
    if (!match) continue;
    Object.assign(fields, match.groups);
    rest = rest.replace(match[0], ' ');
  }
  if (Object.keys(fields).length > 0 && /^(?:[ ,]|\bat\b|\bon\b)*$/.test(rest))
    return momentOf(fields, written);
  throw new BrineError(
    `'${written}' is not a time such as 5:00pm, Monday 17:00 or 2026-12-25 17:00`,
  );
}

/** Reads a time that is written in a `strptime` format. */
export function parseFormatted(written: string, format: string): Moment {
  const used = new Set<string>();
  const pattern = format.trim().replace(/%(.?)|\s+|[^]/g, (piece, letter?: string) => {
    if (letter === undefined) return (tidy(piece) || ' ').replace(/[^\w ]/g, '\\$&');
    const form = DIRECTIVES[letter];
    const field = form?.match(/<\w+>/)?.[0];
    if (form === undefined || (field && used.has(field)))
      throw new BrineError(`the format '${format}' cannot have ${piece} there`);
    if (field) used.add(field);
    return form;
  });
  const fields = new RegExp(`^${pattern}$`).exec(tidy(written))?.groups;
  if (!fields) throw new BrineError(`'${written}' does not fit the format '${format}'`);
  return momentOf(fields, written);
}
