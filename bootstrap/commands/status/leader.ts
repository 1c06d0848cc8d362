// Who leads an installation that elects a leader, as its Lease says.
import { LEASE, TROUBLE_ANNOTATION, type Lease } from '../../../actors/sharding/election.js';
import type { Names } from '../../../protocols/api/names.js';
import { isForbidden } from '../../../protocols/kubernetes/errors.js';
import { leaseOf } from '../../config.js';
import type { OpenApi } from '../connection.js';

/** Undefined if there is no such Lease, or the user may not read it. */
export async function describeLeader({ api, runtime }: OpenApi, names: Names): Promise<string | undefined> {
  const lease = await api.get<Lease>({ ...LEASE, ...leaseOf(names) }).catch((error: unknown) => {
    if (!isForbidden(error)) throw error;
  });
  if (!lease) return undefined;
  const { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } = lease.spec ?? {};
  const isHeld = holderIdentity && runtime.clock.now() < Date.parse(renewTime) + leaseDurationSeconds * 1000;
  if (!isHeld) return `No replica holds the Lease ${lease.metadata.name}. Without LEADER_ELECTION, none needs to.`;
  const trouble = lease.metadata.annotations?.[TROUBLE_ANNOTATION];
  return `${holderIdentity.replace(/_[0-9a-f]+$/, '')} leads${trouble ? `, but cannot work. ${trouble}` : '.'}`;
}
