import { BrineError } from '../errors/error.ts';

/** Bytes from a peer that are not what the protocol allows. */
export class Malformed extends BrineError {}
