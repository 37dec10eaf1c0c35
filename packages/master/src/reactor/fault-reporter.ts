import { dict, type Dict } from '@brine/common/values/value.ts';
import type { EventParts } from '../events/bus.ts';
import type { Link } from '../render/reactor/work.ts';
import { describeLink } from './causes.ts';

/** The reactor does not react to these, or a fault could feed itself. */
export const OWN_TAGS = 'salt/reactor/';

const QUIET_MS = 5000;

/** Logs, and fires an event for, each reaction that fails or is dropped. */
export class FaultReporter {
  /** By kind of fault: how many were suppressed since one was reported. */
  readonly #untold = new Map<string, number>();

  constructor(private readonly parts: Pick<EventParts, 'log' | 'events'>) {}

  #tell(kind: string, message: string, fields: Dict): void {
    this.parts.log.error(`reactor: ${message}`);
    this.parts.events.emit(`${OWN_TAGS}${kind}`, () => fields.set('message', message));
  }

  /** For faults that come in floods: reports the first, and later how many followed. */
  #tellOnce(key: string, kind: string, message: string, fields: Dict): void {
    const untold = this.#untold.get(key);
    this.#untold.set(key, untold === undefined ? 0 : untold + 1);
    if (untold !== undefined) return;
    this.#tell(kind, message, fields);
    setTimeout(() => {
      const more = this.#untold.get(key);
      this.#untold.delete(key);
      if (more) this.parts.log.error(`reactor: ${more} more like this: ${message.split('\n')[0]}`);
    }, QUIET_MS).unref();
  }

  fault(tag: string, fault: string): void {
    this.#tell('error', `a reaction to ${tag} failed: ${fault}`, dict({ tag }));
  }

  delay(fault: string): void {
    this.#tellOnce(fault, 'error', `a reaction must wait: ${fault}`, dict());
  }

  full(tag: string): void {
    const message = `the queue is full (reactor_queue_mb), so ${tag} gets no reaction`;
    this.#tellOnce('full', 'error', message, dict({ tag }));
  }

  /** `links` are one turn of the loop, and `why` names the setting that stopped it. */
  loop(links: readonly Link[], why: string): void {
    const message = [`a loop of reactions was stopped (${why})`, ...links.map(describeLink)];
    const chain = links.map((link) => dict({ ...link }));
    const key = links.map(({ file }) => file).join('\n');
    this.#tellOnce(key, 'loop', message.join('\n  '), dict({ chain }));
  }
}
