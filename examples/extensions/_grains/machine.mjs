import { defineGrains } from 'brine';

export const wordSize = defineGrains({
  async collect({ run }) {
    const { stdout } = await run(['getconf', 'LONG_BIT']);
    return { word_size: Number(stdout) };
  },
});
