import { BrineError } from '@brine/common/errors/error.ts';
import { decode } from '@brine/common/protocol/codec.ts';
import { encodeMapping, encodePair } from '@brine/common/protocol/encoded-mapping.ts';
import { checkMineSize, MAX_MINE_NODES } from '@brine/common/protocol/mine.ts';
import type { MineEntry, MineQuestion, mineService } from '@brine/common/protocol/mine.ts';
import { Malformed } from '@brine/common/protocol/scan.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import { compileTarget } from '@brine/common/targeting/matcher.ts';
import type { MasterParts } from '../parts.ts';
import type { Session } from '../sessions/session.ts';
import { removeMine, saveMine } from '../store/mine.ts';
import type { Database } from '../store/schema.ts';
import { ruleOf } from './access.ts';
import { mineOf, type MineAnswer } from './mine.ts';
import { Pace } from './pace.ts';

/** What a write is taken to cost, beside the check of its entries. */
const WRITE_MS = 10;

/** Others will decode it, two mappings deep in an answer, and must not fail for this minion's sake. */
function checkValue({ name, value }: MineEntry): void {
  const within = (inner: Uint8Array): Uint8Array => encodeMapping([encodePair(name, inner)]);
  try {
    if (value) decode(within(within(value)), MAX_MINE_NODES);
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    throw new BrineError(`the mine cannot hold '${name}': ${error.message}`);
  }
}

/** What minions ask of the mine. Each changes its own entries alone. */
export class MineRequests {
  readonly #pace = new Pace();

  constructor(private readonly parts: Pick<MasterParts, 'store' | 'config'>) {}

  read(question: MineQuestion, { id }: Session): Promise<MineAnswer> {
    const { store, config } = this.parts;
    const { nodegroups } = config;
    return this.#pace.run(id, async (charge) => {
      timed(charge, () =>
        compileTarget(question.target, question.type, { nodegroups, exactPillar: true }),
      );
      return mineOf(store, nodegroups).get(question, { id }, charge);
    });
  }

  store({ entries, clear }: Ask<typeof mineService, 'storeMine'>, session: Session): Promise<null> {
    const { nodegroups } = this.parts.config;
    return this.#pace.run(session.id, async (charge) => {
      checkMineSize(entries);
      const rows = timed(charge, () =>
        entries.map((entry) => {
          checkValue(entry);
          return { ...entry, allow: ruleOf(entry.allow, nodegroups) };
        }),
      );
      return this.#write(session, charge, (db) => saveMine(db, session.id, rows, clear));
    });
  }

  delete(name: string, session: Session): Promise<null> {
    return this.#pace.run(session.id, (charge) =>
      this.#write(session, charge, (db) => removeMine(db, [session.id], [name])),
    );
  }

  async #write(
    session: Session,
    charge: (ms: number) => void,
    change: (db: Database) => Promise<void>,
  ): Promise<null> {
    charge(WRITE_MS);
    await this.parts.store.write(async (db) => {
      // brine-key deletes a key and its mine before this master hears of it.
      const key = db.selectFrom('keys').select('id').where('id', '=', session.id);
      if (session.ended || !(await key.where('status', '=', 'accepted').executeTakeFirst()))
        throw new BrineError('the session has ended');
      await change(db);
    });
    return null;
  }
}

function timed<T>(charge: (ms: number) => void, work: () => T): T {
  const began = performance.now();
  try {
    return work();
  } finally {
    charge(performance.now() - began);
  }
}
