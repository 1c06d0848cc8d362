// Claims, handles, pools and scalings, against the invariants I1 to I8.
import type { Settings } from '../../../actors/replica/replica.js';
import { configFrom } from '../../../bootstrap/config.js';
import { addWarmPools } from '../../../bootstrap/warm-pools.js';
import type { Play, Stage } from '../scenario.js';
import { install, NAMES } from './catalogue.js';
import { Checker } from './checker.js';
import { Convergence } from './convergence.js';
import { DELICATE } from './delicate.js';
import { Endings } from './endings.js';
import { Labels } from './labels.js';
import { restoreSteps } from './restore.js';
import { Workload } from './workload.js';

const DEFAULTS = configFrom({ OPERATOR_NAMESPACE: NAMES.namespace });
const periods = (ms: number) => ({ claimsIntervalMs: ms, handlesIntervalMs: ms });

export default function claims(stage: Stage): Play {
  install(stage.server);
  // Without faults no periodic pass comes in time, so a missed wake-up shows as something stuck.
  const settings: Settings = { ...DEFAULTS, ...periods(stage.hasFaults ? 30_000 : 3_600_000) };
  const workload = new Workload(stage);
  const labels = new Labels(stage);
  const checker = new Checker(stage);
  const endings = new Endings(stage, checker);
  const convergence = new Convergence(stage, checker);
  return {
    equip: (kernel, replica) => {
      const { handles } = addWarmPools(kernel, { ...settings, shardLabels: labels.isOnFor(kernel) });
      handles.subscribe(
        ({ before, after, hasLeft }) =>
          before && !after && !hasLeft && convergence.limits.sawGo(replica, before.object),
      );
    },
    steps: { ...workload.steps, ...restoreSteps(stage, checker, workload.missing), ...endings.steps, ...labels.steps },
    delicate: DELICATE,
    check: (change) => {
      const breaches = checker.check(change);
      convergence.observe(change);
      workload.observe(change);
      endings.observe(change);
      return breaches;
    },
    windDown: () => {
      workload.windDown();
      endings.windDown(() => workload.missing.size > 0);
    },
    unsettled: () =>
      workload.missing.size > 0 ? ['A restore is under way'] : [...convergence.unsettled(), ...labels.unsettled()],
  };
}
