import type { ClaimSet } from '../../protocols/api/claim-set.js';
import type { Counter } from '../../protocols/runtime/metrics.js';
import type { Replica } from '../replica/replica.js';
import { stateOfSet } from '../rules/set/status.js';

export class SetMetrics {
  readonly replaced: Counter<never>;
  readonly givenBack: Counter<never>;

  constructor({ kernel, claimSets }: Replica) {
    const { metrics } = kernel.runtime;
    const ours = (): ClaimSet[] =>
      [...claimSets.entries()].flatMap(({ key, object }) => (kernel.group.owns(key) ? object : []));
    metrics.gauge(
      { name: 'poolkeeper_claim_sets', help: "This replica's ResourceClaimSets, by state", labels: ['state'] },
      () => {
        const states = ours().map((set) => stateOfSet(set).state);
        return ['ready', 'waiting', 'failing', 'ended'].map((state) => [
          { state },
          states.filter((one) => one === state).length,
        ]);
      },
    );
    metrics.gauge(
      { name: 'poolkeeper_seats', help: "The seats of this replica's sets, by state", labels: ['state'] },
      () =>
        (['ready', 'waiting', 'failed'] as const).map((state) => [
          { state },
          ours().reduce((sum, { status }) => sum + (status?.[state] ?? 0), 0),
        ]),
    );
    this.replaced = metrics.counter({
      name: 'poolkeeper_seats_replaced_total',
      help: 'Seats that failed or went before their start, and were made again',
      labels: [],
    });
    this.givenBack = metrics.counter({
      name: 'poolkeeper_seats_given_back_total',
      help: 'Seats that an allOrNothing set gave back because it could not get the rest',
      labels: [],
    });
  }
}
