import { BrineError } from '@brine/common/errors/error.ts';

/** Reads `3`, `10%` or `%10`. Gives the function from a number of minions to how many run at once. */
export function parseBatchSize(text: string): (minions: number) => number {
  const [, before, digits, after] = /^\s*(%?)(\d{1,9}(?:\.\d+)?)(%?)\s*$/.exec(text) ?? [];
  const amount = Number(digits);
  if (amount > 0 && before !== after)
    return (minions) => Math.max(1, Math.floor((Math.min(amount, 100) * minions) / 100));
  if (amount > 0 && !before && Number.isInteger(amount)) return () => amount;
  throw new BrineError(
    `'${text}' is not a batch size. Give a whole number or a percentage above 0, such as 5 or 10%.`,
  );
}
