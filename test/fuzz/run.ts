// Feeds the parsers seeded input: node scripts/run.mjs test/fuzz/run.ts COUNT SEED [PARSER...]
import fc from 'fast-check';
import { BrineError, messageOf, stackOf } from '../../packages/common/src/errors/error.ts';
import { PARSERS, type Parser } from './parsers.ts';

const MAX_CPU_SECONDS = 5;
const BATCH = 100;

const cpuSeconds = () => process.cpuUsage().user / 1e6;

async function fuzz(parser: Parser, count: number, seed: number) {
  const tally = { read: 0, refused: 0 };
  /** By kind, with the shortest input that showed it. */
  const faults = new Map<string, { input: string; fault: string }>();
  const note = (kind: string, input: string, fault: string) => {
    if (input.length < (faults.get(kind)?.input.length ?? Infinity))
      faults.set(kind, { input, fault });
  };
  for (let done = 0; done < count; done += BATCH) {
    const batch = { seed: seed * 10_000_019 + done, numRuns: BATCH, unbiased: true };
    for (const input of fc.sample(parser.inputs, batch)) {
      const began = cpuSeconds();
      try {
        await parser.read(input);
        tally.read += 1;
      } catch (error) {
        if (error instanceof BrineError) tally.refused += 1;
        else note(messageOf(error).replace(/\d+/g, ''), input, stackOf(error));
      }
      const taken = cpuSeconds() - began;
      if (taken > MAX_CPU_SECONDS) note(input, input, `it took ${taken} s`);
    }
  }
  const shown = Array.from(faults.values(), ({ input, fault }) => ({
    input: input.replace(/(.{1,12}?)\1{50,}/gs, '$1$1…'),
    fault: fault.split('\n').slice(0, 4),
  }));
  return { ...tally, faults: shown };
}

async function main(count = '1000', seed = '1', ...names: string[]) {
  for (const [name, parser] of Object.entries(PARSERS)) {
    if (names.length > 0 && !names.includes(name)) continue;
    const found = await fuzz(parser, Number(count), Number(seed));
    console.log(JSON.stringify({ name, ...found }));
    if (found.faults.length > 0) process.exitCode = 1;
  }
}

void main(...process.argv.slice(2));
