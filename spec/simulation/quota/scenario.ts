// Quota pools: no capacity is granted twice, no quota exceeds its ledger, and a healed cluster converges.
import { addQuotaPools } from '../../../actors/quota/index.js';
import { QuotaAudit } from '../../support/quota/audit.js';
import { QUOTA_CRDS } from '../../support/quota/objects.js';
import type { Play, Stage } from '../scenario.js';
import { Rival } from './rival.js';
import { unsettled } from './settled.js';
import { Users } from './users.js';

export default (stage: Stage): Play => {
  const { server } = stage;
  for (const crd of QUOTA_CRDS) server.create(crd);
  const users = new Users(stage);
  const audit = new QuotaAudit(server);
  const rival = new Rival(stage);
  return {
    equip: (kernel) => addQuotaPools(kernel),
    steps: { ...users.steps, rival: { weight: 15, isFault: true, isEssential: true, run: () => rival.start() } },
    delicate: {
      ledger: ({ resource, subresource }) => resource === 'resourcepools' && subresource === 'status',
      quota: ({ resource, verb, dryRun }) => resource === 'resourcequotas' && verb === 'patch' && !dryRun,
      'new quota': ({ resource, verb, dryRun }) => resource === 'resourcequotas' && verb === 'create' && !dryRun,
      owner: ({ resource }, body) => resource === 'resourcepoolclaims' && body.includes('ownerReferences'),
      verdict: ({ resource }, body) => resource === 'resourcepoolclaims' && body.includes('Exhausted'),
    },
    check: (change) => [...audit.check(change).map((breach) => `Q28: ${breach}`), ...users.follow(change)],
    windDown: () => rival.stop(),
    unsettled: () => unsettled(server),
    quietMs: 10_000,
  };
};
