import { BrineError } from '@brine/common/errors/error.ts';

/** A tree's own state, while it may only look, was about to change something. */
export class WouldAct extends BrineError {
  /** The state's comment in a dry run. */
  get comment(): string {
    return `The dry run stopped here: ${this.message}`;
  }
}
