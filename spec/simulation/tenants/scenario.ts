// The scenario `claims`, with `maxClaims` on two providers and a pool. It adds I9, claims that queue for capped pools,
// and guests with outputs and leases.
import { KINDS, NAMES } from '../claims/catalogue.js';
import { DELICATE } from '../claims/delicate.js';
import claims from '../claims/scenario.js';
import type { Play, Stage } from '../scenario.js';
import { LimitChecker } from './checker.js';
import { DeskWorkload, isOfDesks, withoutDesks } from './desks.js';
import { OutputChecker } from './outputs.js';
import { QueueWorkload } from './queue.js';

const upTo = (maxClaims: number) => [{ namespaceSelector: {}, maxClaims }];

export default function tenants(whole: Stage): Play {
  const stage = { ...whole, server: withoutDesks(whole.server) };
  const { server, dice } = stage;
  const play = claims(stage);
  // A box is reached by name, by list and through a stack's link. A seat is also appended to bound claims.
  server.patch(NAMES.reference('provider', 'box'), { spec: { access: upTo(dice.int(1, 3)) } });
  server.patch(NAMES.reference('provider', 'seat'), { spec: { access: upTo(dice.int(1, 2)) } });
  server.create({
    ...KINDS.pool,
    metadata: { name: 'scarce', namespace: NAMES.namespace },
    spec: { provider: { name: 'box' }, minAvailable: 1, access: upTo(1) },
  });
  const checker = new LimitChecker(stage);
  const queue = new QueueWorkload(stage);
  const [desks, outputs] = [new DeskWorkload(whole), new OutputChecker(whole)];
  return {
    ...play,
    steps: { ...play.steps, ...queue.steps, ...desks.steps },
    delicate: {
      ...DELICATE,
      reserve: ({ verb, resource }) => resource === 'leases' && verb !== 'get',
      writeSecret: ({ verb, resource }) => resource === 'secrets' && ['create', 'patch', 'delete'].includes(verb),
    },
    check: (change) => {
      desks.observe(change);
      if (isOfDesks(change.object)) return outputs.check(change);
      return [...play.check(change).filter((breach) => !queue.isWithinCap(breach)), ...checker.check(change)];
    },
    windDown: () => (play.windDown?.(), desks.windDown()),
    unsettled: () => [
      ...play.unsettled().filter((finding) => !checker.excuses(finding) && !queue.excuses(finding)),
      ...outputs.unsettled(),
    ],
  };
}
