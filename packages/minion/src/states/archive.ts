export { extracted } from './archive/extracted.ts';
