// Pools with caps, timeouts, rolling updates, schedules and autoscale. I1 to I4 are judged as for claims, and I4 is
// what says that no bound handle is ever trimmed or replaced.
import { addWarmPools } from '../../../bootstrap/warm-pools.js';
import { configFrom } from '../../../bootstrap/config.js';
import { install, NAMES } from '../claims/catalogue.js';
import { Checker } from '../claims/checker.js';
import { DELICATE } from '../claims/delicate.js';
import { Labels } from '../claims/labels.js';
import type { Play, Stage } from '../scenario.js';
import { PoolChecker } from './checker.js';
import { Workload } from './workload.js';

const DEFAULTS = configFrom({ OPERATOR_NAMESPACE: NAMES.namespace, ETA_TEMPLATES_ENABLED: 'true' });

export default function pools(stage: Stage): Play {
  install(stage.server);
  // Without faults no periodic pass comes in time, so a missed wake-up shows as something stuck.
  const ms = stage.hasFaults ? 30_000 : 3_600_000;
  const settings = { ...DEFAULTS, claimsIntervalMs: ms, handlesIntervalMs: ms, poolsIntervalMs: ms };
  const workload = new Workload(stage);
  const labels = new Labels(stage);
  const [invariants, checker] = [new Checker(stage), new PoolChecker(stage)];
  return {
    equip: (kernel) => void addWarmPools(kernel, { ...settings, shardLabels: labels.isOnFor(kernel) }),
    steps: { ...workload.steps, ...labels.steps },
    delicate: {
      bind: DELICATE.bind,
      createHandle: DELICATE.createHandle,
      deleteHandle: DELICATE.deleteHandle,
      reserveNames: ({ resource }, body) => resource === 'resourcepools' && body.includes('"names":['),
    },
    check: (change) => {
      workload.observe(change);
      // These pools may rightly hold more than minAvailable, so I6 gives way to the caps.
      return [...invariants.check(change).filter((breach) => !breach.startsWith('I6')), ...checker.check(change)];
    },
    windDown: () => workload.windDown(),
    unsettled: () => [...checker.unsettled(), ...labels.unsettled()],
  };
}
