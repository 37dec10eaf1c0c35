import { createHash, randomBytes } from 'node:crypto';
import { BrineError } from '../errors/error.ts';
import { isInteger, typeName, type Value } from '../values/value.ts';

// The Mersenne Twister's parameters (Matsumoto and Nishimura, 1998).
const SIZE = 624;
const SHIFT = 397;

function seedNumber(seed: Value): bigint {
  if (seed === null) return BigInt(`0x${randomBytes(32).toString('hex')}`);
  if (isInteger(seed)) return BigInt(seed < 0 ? -seed : seed);
  if (typeof seed !== 'string' && !(seed instanceof Uint8Array)) {
    throw new BrineError(`a seed must be text or a whole number, not a ${typeName(seed)}`);
  }
  const digest = createHash('sha512').update(seed).digest('hex');
  return BigInt(`0x${Buffer.from(seed).toString('hex')}${digest}`);
}

function seededState(seed: bigint): Uint32Array {
  const hex = seed.toString(16);
  const words = hex.padStart(Math.ceil(hex.length / 8) * 8, '0').match(/.{8}/g) ?? [];
  const key = words.map((word) => parseInt(word, 16)).reverse();
  const state = new Uint32Array(SIZE);
  const spread = (i: number, factor: number): number => {
    const before = state[i - 1] ?? 0;
    return Math.imul(before ^ (before >>> 30), factor);
  };
  state[0] = 19650218;
  for (let i = 1; i < SIZE; i += 1) state[i] = spread(i, 1812433253) + i;
  let at = 1;
  const stir = (factor: number, added: number): void => {
    state[at] = ((state[at] ?? 0) ^ spread(at, factor)) + added;
    if (++at === SIZE) [state[0], at] = [state[SIZE - 1] ?? 0, 1];
  };
  for (let n = 0; n < Math.max(SIZE, key.length); n += 1) {
    stir(1664525, (key[n % key.length] ?? 0) + (n % key.length));
  }
  for (let n = 1; n < SIZE; n += 1) stir(1566083941, -at);
  state[0] = 0x80000000;
  return state;
}

/**
 * The numbers that Python's `random` draws from a seed, so that a schedule spread by minion id stays
 * where it was. Without a seed they differ each time. They are not fit for secrets.
 */
export class Random {
  readonly #state: Uint32Array;
  #at = 0;

  constructor(seed: Value = null) {
    this.#state = seededState(seedNumber(seed));
  }

  #word(): number {
    const cell = (offset: number): number => this.#state[(this.#at + offset) % SIZE] ?? 0;
    const mixed = (cell(0) & 0x80000000) | (cell(1) & 0x7fffffff);
    let word = cell(SHIFT) ^ (mixed >>> 1) ^ (mixed & 1 ? 0x9908b0df : 0);
    this.#state[this.#at] = word;
    this.#at = (this.#at + 1) % SIZE;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  }

  #bits(count: number): number {
    if (count <= 32) return this.#word() >>> (32 - count);
    return this.#word() + this.#bits(count - 32) * 2 ** 32;
  }

  /** A whole number from 0 up to, but not including, `limit`. */
  below(limit: number): number {
    if (limit < 1) throw new BrineError('the range to draw from is empty');
    for (;;) {
      const drawn = this.#bits(limit.toString(2).length);
      if (drawn < limit) return drawn;
    }
  }

  sample(items: readonly Value[], size: number): Value[] {
    if (size < 0 || size > items.length) {
      throw new BrineError(`cannot draw ${size} of ${items.length} items`);
    }
    // Python draws in one way from few items and in another from many, and the results differ.
    const few = 21 + (size > 5 ? 4 ** Math.ceil(Math.log2(size * 3) / 2) : 0);
    if (items.length > few) {
      const chosen = new Set<number>();
      while (chosen.size < size) chosen.add(this.below(items.length));
      return Array.from(chosen, (i) => items[i] ?? null);
    }
    const pool = [...items];
    return Array.from({ length: size }, () => {
      const i = this.below(pool.length);
      const item = pool[i] ?? null;
      pool.copyWithin(i, -1).pop();
      return item;
    });
  }
}

/** Salt's `sample`, which seeds with the SHA-512 of the seed that it is given. */
export function sampleWithSeed(items: readonly Value[], size: number, seed?: string): Value[] {
  const hashed = seed === undefined ? null : createHash('sha512').update(seed).digest('hex');
  return new Random(hashed).sample(items, size);
}
