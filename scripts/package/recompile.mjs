// Replaces the code in the pack at the path given with that of the Node which runs this file.
import { readFileSync, writeFileSync } from 'node:fs';
import { recompilePack } from '../pack-file.mjs';

const [path] = process.argv.slice(2);
writeFileSync(path, recompilePack(readFileSync(path)));
