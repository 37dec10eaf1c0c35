import type { Loaded } from '@brine/common/config/load.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { STATE_SETTINGS } from '@brine/common/config/shared.ts';
import { HAS_TOPS } from '@brine/common/protocol/tops.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Identity } from '../../identity.ts';
import { EnrolmentServer } from './enrolment-server.ts';
import { Sessions, type SessionsSetup } from './sessions.ts';

export interface TransportSetup extends Omit<SessionsSetup, 'settings'> {
  readonly loaded: Loaded<MasterConfig>;
  identity(this: void): Identity;
}

/** Opens the two ports that Brine's minions use. Gives the function that closes them. */
export async function serveBrineMinions(setup: TransportSetup): Promise<() => void> {
  const { loaded, presence, log } = setup;
  const { interface: address, ipv6, publish_port, ret_port } = loaded.config;
  const settings = [...loaded.raw.data].filter(([key]) =>
    STATE_SETTINGS.some((name) => name === key),
  );
  if (loaded.config.master_tops.size > 0) settings.push([HAS_TOPS, true]);
  const sessions = new Sessions({ ...setup, settings: new Dict(settings) });
  const enrolment = new EnrolmentServer({
    ...setup,
    jobEndpoint: { curveKey: sessions.curve.public, port: publish_port },
    onAdmitted: (id) => presence.expect(id),
  });
  const host = ipv6 && address === '0.0.0.0' ? '::' : address;
  await sessions.listen(host, publish_port);
  await enrolment.listen(host, ret_port);
  log.info(`listening on ${host}, ports ${ret_port} (enrolment) and ${publish_port} (jobs)`);
  return () => {
    enrolment.close();
    sessions.close();
  };
}
