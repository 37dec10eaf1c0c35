import { BrineError } from '@brine/common/errors/error.ts';

/** Thrown when a custom state tries to change something during a dry run. */
export class WouldAct extends BrineError {
  /** The state's comment in a dry run. */
  get comment(): string {
    return `The dry run stopped here: ${this.message}`;
  }
}
