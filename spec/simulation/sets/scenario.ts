// Sets that race for a pool's `maxTotal` and a provider's `maxClaims`, among plain claims. It adds B1, B6 and B7.
import { configFrom } from '../../../bootstrap/config.js';
import { addWarmPools } from '../../../bootstrap/warm-pools.js';
import { install, KINDS, NAMES } from '../claims/catalogue.js';
import { Checker } from '../claims/checker.js';
import { DELICATE } from '../claims/delicate.js';
import type { Play, Stage } from '../scenario.js';
import { SetChecker } from './checker.js';
import { Workload } from './workload.js';

const DEFAULTS = configFrom({ OPERATOR_NAMESPACE: NAMES.namespace });

export default function sets(stage: Stage): Play {
  const { server, dice } = stage;
  install(server);
  const caps = { lab: dice.int(3, 6), seat: dice.int(3, 5) };
  server.patch(NAMES.reference('provider', 'seat'), {
    spec: { access: [{ namespaceSelector: {}, maxClaims: caps.seat }] },
  });
  server.create({
    ...KINDS.pool,
    metadata: { name: 'lab', namespace: NAMES.namespace },
    spec: { provider: { name: 'box' }, minAvailable: dice.int(0, 3), maxTotal: caps.lab },
  });
  // Without faults no periodic pass comes in time, so a missed wake-up shows as something stuck.
  const ms = stage.hasFaults ? 30_000 : 3_600_000;
  const settings = { ...DEFAULTS, claimsIntervalMs: ms, handlesIntervalMs: ms, poolsIntervalMs: ms };
  const workload = new Workload(stage);
  const [invariants, checker] = [new Checker(stage), new SetChecker(stage, caps)];
  return {
    equip: (kernel) => void addWarmPools(kernel, settings),
    steps: workload.steps,
    delicate: {
      commit: DELICATE.commit,
      createSeat: ({ verb, resource }) => verb === 'create' && resource === 'resourceclaims',
      deleteSeat: ({ verb, resource }) => verb === 'delete' && resource === 'resourceclaims',
      takeTurn: ({ resource }, body) => resource === 'resourceclaimsets' && /"(Asking|Taking)"/.test(body),
    },
    check: (change) => {
      workload.observe(change);
      // A set is one more cause for which a claim is deleted, and the pool builds above its minimum for those that wait.
      const general = invariants.check(change).filter((breach) => !/^I6|^I4: claim .* was deleted/.test(breach));
      return [...general, ...checker.check(change)];
    },
    unsettled: () => checker.unsettled(),
    // Each of the four sets may keep its turn for ten minutes, one after another.
    patienceMs: 45 * 60_000,
  };
}
