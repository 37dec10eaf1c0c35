const CODES = {
  red: '0;31',
  green: '0;32',
  yellow: '0;33',
  blue: '0;34',
  magenta: '0;35',
  cyan: '0;36',
  brightRed: '1;31',
  brightYellow: '1;33',
} as const;

export type Colour = keyof typeof CODES;
export type Paint = (colour: Colour, text: string) => string;

export const plain: Paint = (_colour, text) => text;
export const coloured: Paint = (colour, text) => `\x1b[${CODES[colour]}m${text}\x1b[0m`;

/** Colour for a terminal, unless `NO_COLOR` is set. `forced` is the user's explicit choice. */
export function paintFor(stream: { readonly isTTY?: boolean }, forced?: boolean): Paint {
  const suits = Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return (forced ?? suits) ? coloured : plain;
}
