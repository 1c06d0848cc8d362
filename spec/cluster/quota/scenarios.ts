// The acceptance scenarios of quota pools.
import { expect } from 'vitest';
import { eventually } from '../../support/control-plane/index.js';
import {
  conditionsOf,
  IN_USE,
  namespaceRef,
  notFound,
  oversized,
  poolRef,
  quotaRef,
  READY,
  refused,
  STANDARD,
  waiting,
} from '../../support/quota/objects.js';
import { denied, type Site } from './site.js';

const ZEROS = { 'limits.cpu': '0', 'requests.cpu': '0', 'limits.memory': '0', 'requests.memory': '0' };
const short = (resource: string, requested: string, available: string) =>
  `requested: ${resource}=${requested}, available: ${resource}=${available}`;
const ADVICE = 'Remove corresponding claims or keep the resources in the pool';

export const SCENARIOS: Record<string, (site: Site) => Promise<void>> = {
  async '1. defaults (Q6, Q29, Q30, Q32, Q37, Q39)'(site) {
    const selector = { matchLabels: { budget: site.name } };
    await site.createPool(STANDARD, { selectors: [selector, selector] });
    await site.shows({ observedGeneration: 1, allocation: { hard: STANDARD, used: ZEROS, available: STANDARD } });
    const fresh = await site.get(site.pool);
    expect([fresh.metadata.finalizers, fresh.spec.defaults]).toEqual([undefined, undefined]);

    const [a, b, c] = [await site.namespace(), await site.namespace(), await site.namespace()];
    await site.shows({ namespaces: [a, b, c], namespaceCount: 3 });
    for (const namespace of [a, b, c]) await site.limits(namespace, undefined);
    expect((await site.quota(a)).metadata).toMatchObject({
      labels: { 'projectcapsule.dev/pool': site.name, 'projectcapsule.dev/managed-by': 'controller' },
      ownerReferences: [{ ...site.pool, uid: fresh.metadata.uid, controller: true, blockOwnerDeletion: true }],
    });

    await site.granted(await site.claim(a, { 'limits.memory': '128Mi' }));
    const second = await site.claim(b, { 'limits.memory': '512Mi' });
    await site.granted(second);
    await site.reaches(
      await site.claim(c, { 'limits.memory': '10Gi' }),
      oversized('limits.memory', '10Gi', '1408Mi', '2Gi'),
    );
    const allocation = {
      hard: STANDARD,
      used: { ...ZEROS, 'limits.memory': '640Mi' },
      available: { ...STANDARD, 'limits.memory': '1408Mi' },
    };
    await site.shows({ claimCount: 2, allocation });
    await site.limits(c, undefined);
    expect((await site.get(site.pool)).metadata.finalizers).toEqual(['controller.projectcapsule.dev/finalize']);

    const defaults = {
      'limits.cpu': '1',
      'limits.memory': '1Gi',
      'requests.cpu': '1',
      'requests.memory': '1Gi',
      'requests.storage': '5Gi',
    };
    await site.edit(site.pool, { defaults });
    await site.limits(a, { ...defaults, 'limits.memory': '1152Mi' });
    await site.limits(b, { ...defaults, 'limits.memory': '1536Mi' });
    await site.limits(c, defaults);
    expect((await site.status()).allocation).toEqual(allocation);

    await site.label(b, 'other');
    await site.gone(quotaRef(b, site.name));
    await site.shows({ claimCount: 1, allocation: { available: { 'limits.memory': '1920Mi' } } });
    expect(
      (await site.reaches(second, refused('resourcepool not available'))).metadata.ownerReferences,
    ).toBeUndefined();

    await site.api.delete(namespaceRef(c));
    await site.shows({ namespaces: [a], namespaceCount: 1 });
    await site.api.delete(site.pool);
    await site.gone(site.pool);
    for (const namespace of [a, b, c]) expect(await site.quota(namespace)).toBeUndefined();
  },

  async '2. zero defaults (Q30, Q44)'(site) {
    await site.createPool(STANDARD, { config: { defaultsZero: true } });
    for (const namespace of [await site.namespace(), await site.namespace()]) await site.limits(namespace, ZEROS);
    expect((await site.get(site.pool)).spec.defaults).toEqual(ZEROS);
  },

  async '3. unordered (Q23, Q25, Q27)'(site) {
    await site.createPool();
    const [a, b] = [await site.namespace(), await site.namespace()];
    const large = await site.claim(a, { 'requests.cpu': 4 });
    await site.reaches(large, oversized('requests.cpu', '4', '2', '2'));
    await site.granted(await site.claim(a, { 'limits.memory': '1Gi' }));
    await site.granted(await site.claim(b, { 'requests.memory': '512Mi' }));
    await site.granted(await site.claim(b, { 'requests.cpu': 2 }));
    await site.reaches(large, oversized('requests.cpu', '4', '0', '2'));
    await site.shows({ exhaustions: { 'requests.cpu': { available: '0', requesting: '4' } } });
    expect(conditionsOf(await site.get(site.pool)).Exhausted).toBe('True/PoolExhausted: Pool has exhaustions');
  },

  async '4. ordered (Q24)'(site) {
    await site.createPool(STANDARD, { config: { orderedQueue: true } });
    const namespace = await site.namespace();
    const first = await site.claim(namespace, { 'requests.cpu': 4 });
    const second = await site.claim(namespace, { 'limits.cpu': 4 });
    await site.reaches(first, oversized('requests.cpu', '4', '2', '2'));
    await site.reaches(second, oversized('limits.cpu', '4', '2', '2'));
    const third = await site.claim(namespace, { 'requests.cpu': 2, 'limits.cpu': 2 });
    const queued = 'requested: limits.cpu=2, queued: limits.cpu=4; requested: requests.cpu=2, queued: requests.cpu=4';
    await site.reaches(third, waiting(queued, 'QueueExhausted'));

    await site.edit(site.pool, { quota: { hard: { 'requests.cpu': 4, 'limits.cpu': 4 } } });
    await site.granted(first);
    await site.granted(second);
    await site.reaches(third, waiting(`${short('limits.cpu', '2', '0')}; ${short('requests.cpu', '2', '0')}`));
  },

  async '5. resize (Q22, Q31, Q50)'(site) {
    await site.createPool({ 'requests.cpu': 10 });
    const namespace = await site.namespace();
    const claim = await site.claim(namespace, { 'requests.cpu': 5 });
    const resize = (cpu: number) => site.edit(claim, { claim: { 'requests.cpu': cpu } });
    await site.granted(claim);
    await resize(8);
    await site.shows({ allocation: { available: { 'requests.cpu': '2' } } });
    await resize(55);
    await site.reaches(claim, oversized('requests.cpu', '55', '10', '10'));
    await site.shows({ claimCount: 0, allocation: { used: { 'requests.cpu': '0' } } });
    await site.limits(namespace, undefined);
    await resize(8);
    await site.granted(claim);
    await site.runPod(namespace);
    await site.reaches(claim, IN_USE);
    await denied(
      resize(9),
      `cannot change the requested resources while claim is allocated to a resourcepool ${site.name}`,
    );
  },

  async '6. selection (Q11, Q13, Q15, Q20)'(site) {
    await site.createPool();
    for (const namespace of [await site.namespace(), await site.namespace()]) {
      await site.granted(await site.claim(namespace, ZEROS));
    }
    const outside = await site.namespace('other');
    const claim = await site.claim(outside, ZEROS, site.name);
    const { metadata, status } = await site.reaches(claim, refused('resourcepool not available'));
    expect([metadata.ownerReferences, status.pool]).toEqual([undefined, undefined]);
    await site.label(outside, site.name);
    await site.granted(claim);
  },

  async '7. deletion, which claims outlive (Q34, Q38)'(site) {
    await site.createPool();
    const claims = [];
    for (const namespace of [await site.namespace(), await site.namespace()]) {
      claims.push(await site.claim(namespace, { 'limits.cpu': 1 }));
    }
    for (const claim of claims) await site.granted(claim);
    await site.api.delete(site.pool);
    await site.gone(site.pool);
    for (const claim of claims) {
      expect((await site.reaches(claim, notFound(site.name))).metadata.ownerReferences).toBeUndefined();
    }
  },

  async '7. deletion with deleteBoundResources, which only waiting claims outlive (Q34, Q38)'(site) {
    await site.createPool(STANDARD, { config: { deleteBoundResources: true } });
    const namespace = await site.namespace();
    const claims = [await site.claim(namespace, { 'limits.cpu': 1 }), await site.claim(namespace, { 'limits.cpu': 1 })];
    for (const claim of claims) await site.granted(claim);
    const late = await site.claim(namespace, { 'limits.cpu': 1 });
    await site.reaches(late, waiting(short('limits.cpu', '1', '0')));
    await site.api.delete(site.pool);
    for (const reference of [site.pool, ...claims]) await site.gone(reference);
    expect((await site.reaches(late, notFound(site.name))).metadata.ownerReferences).toBeUndefined();
  },

  async '8. pool guards (Q21, Q39, Q48, Q49)'(site) {
    await site.createPool();
    const namespace = await site.namespace();
    const granted = { 'limits.memory': '1Gi', 'requests.memory': '512Mi' };
    const claims = await Promise.all(
      Object.entries(granted).map(([key, value]) => site.claim(namespace, { [key]: value })),
    );
    for (const claim of claims) await site.granted(claim);
    const budget = (hard: object) => site.edit(site.pool, { quota: { hard } });

    await budget({ 'limits.memory': '8Gi', 'limits.cpu': 8 });
    await site.shows({ allocation: { available: { 'limits.memory': '7Gi', 'limits.cpu': '8' } } });
    await budget(STANDARD);
    await budget({ 'limits.cpu': null, 'requests.cpu': null });
    await budget(granted);
    const allocation = { hard: granted, used: granted, available: { 'limits.memory': '0', 'requests.memory': '0' } };
    await eventually(async () => expect((await site.status()).allocation).toEqual(allocation));
    for (const claim of claims) await site.granted(claim);

    for (const amount of ['1023Mi', 0]) {
      const message = `can not reduce limits.memory usage to ${amount} because quantity 1Gi is claimed . ${ADVICE}`;
      await denied(budget({ 'limits.memory': amount }), message);
    }
    const removal = `can not remove resource requests.memory as it is still being allocated. ${ADVICE}`;
    await denied(budget({ 'requests.memory': null }), removal);
    await denied(site.edit(site.pool, { quota: { hard: null } }), 'can not remove resource');
  },

  async '9. claim guards (Q10, Q15, Q34, Q50, Q51)'(site) {
    const namespace = await site.namespace();
    const claim = await site.claim(namespace, { 'requests.cpu': 1 }, site.name);
    await site.reaches(claim, notFound(site.name));
    await site.createPool({ 'requests.cpu': 2 });
    await site.granted(claim);

    const pod = await site.runPod(namespace);
    await site.reaches(claim, IN_USE);
    const edits = [{ claim: { 'requests.cpu': 2 } }, { claim: { 'requests.cpu': '500m' } }, { pool: 'missing' }];
    await denied(site.api.delete(claim), `cannot delete the pool while claim is used in resourcepool ${site.name}`);
    for (const edit of edits) await denied(site.edit(claim, edit), 'cannot change the requested resources');
    await site.api.patch(claim, { metadata: { labels: { team: 'a' } } });
    await site.edit(claim, { claim: { 'requests.cpu': '1000m' }, pool: '' });
    await eventually(async () => expect((await site.get(claim)).spec.pool).toBe(site.name));

    await site.api.delete(pod);
    await site.granted(claim);
    for (const edit of edits) await site.edit(claim, edit);
    await site.api.delete(site.pool);
    await site.gone(site.pool);
    await site.reaches(claim, notFound('missing'));
    await site.edit(claim, edits[0]);
  },

  async '10. release (Q35, Q36)'(site) {
    await site.createPool({ 'requests.cpu': 2 });
    const namespace = await site.namespace();
    const claim = await site.claim(namespace, { 'requests.cpu': 1 });
    const release = async () => {
      await site.api.patch(claim, { metadata: { annotations: { 'projectcapsule.dev/release': 'True' } } });
      await eventually(async () => !(await site.get(claim)).metadata.annotations?.['projectcapsule.dev/release']);
    };
    await site.granted(claim);
    await release();
    await site.granted(claim);
    await site.edit(claim, { claim: { 'requests.cpu': 2 } });
    await site.limits(namespace, { 'requests.cpu': '2' });

    await site.runPod(namespace);
    await site.reaches(claim, IN_USE);
    await release();
    expect((await site.reaches(claim, { Ready: READY })).metadata.ownerReferences).toBeUndefined();
    await site.shows({ claimCount: 0 });
    await site.api.delete(claim);
  },

  async '11. choosing a pool (Q9, Q10)'(site) {
    const selectors = [{ matchLabels: { budget: site.name } }];
    const pools = { [`${site.name}-cpu`]: { 'limits.cpu': '2' }, [`${site.name}-memory`]: { 'limits.memory': '2Gi' } };
    const namespace = await site.namespace();
    for (const [name, hard] of Object.entries(pools)) await site.createPool(hard, { selectors }, name);
    for (const [name, hard] of Object.entries(pools)) {
      await eventually(async () => expect(conditionsOf(await site.get(poolRef(name))).Ready).toBe(READY));
      const claim = await site.claim(namespace, hard);
      await site.granted(claim, name);
      expect((await site.get(claim)).spec.pool).toBe(name);
      expect((await site.get(quotaRef(namespace, name))).spec.hard).toEqual(hard);
    }
    const storage = await site.claim(namespace, { 'requests.storage': '1Gi' });
    expect((await site.reaches(storage, refused('no pool reference was defined'))).spec.pool).toBe('');
  },
};
