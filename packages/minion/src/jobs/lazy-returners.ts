import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import type { EndedJob, Returners, ReturnersSetup } from './returners.ts';

export const backlogFolder = ({ data_dir }: MinionConfig): string => join(data_dir, 'returners');

/** The returners that the config names for every job. */
export const standingReturners = (config: MinionConfig): string[] =>
  config.ignored_settings.includes('return') ? [] : config.return;

/** A daemon's returners, which are loaded only once there is something for them. Nothing rejects. */
export class LazyReturners {
  #loaded: Promise<Returners> | undefined;
  readonly #folder: string;

  constructor(private readonly setup: ReturnersSetup) {
    this.#folder = backlogFolder(setup.minion.loaded.config);
  }

  async #use(work: (returners: Returners) => Promise<void>): Promise<void> {
    this.#loaded ??= import('./returners.ts').then(
      ({ Returners }) => new Returners(this.setup, this.#folder),
    );
    await this.#loaded
      .then(work)
      .catch((error) => this.setup.log.error(`the returners: ${messageOf(error)}`));
  }

  async take(job: EndedJob, standing: string[]): Promise<void> {
    const asked = job.spec.returnTo;
    if (standing.length === 0 && !asked?.names.length) return;
    const { destinationsOf } = await import('@brine/common/returners/destination.ts');
    await this.#use((returners) => returners.take(destinationsOf(asked, standing), job));
  }

  async resume(): Promise<void> {
    if (existsSync(this.#folder)) await this.#use((returners) => returners.resume());
  }

  async stop(): Promise<void> {
    if (this.#loaded) await this.#use((returners) => returners.stop());
  }
}
