// Claims that list capped pools and run out of patience, while an administrator changes caps and priorities. Once faults
// stop, none may wait while one of its pools has something to give, or past its timeout.
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { CLAIMS_NAMESPACE, isLive, isUnbound, KINDS, NAMES, View } from '../claims/catalogue.js';
import type { Stage, Step } from '../scenario.js';

const MAX_CLAIMS = 4;
const CAPPED = ['first', 'second'];
const MOST = 2;

const boundOf = ({ status }: any): any => status?.conditions?.find(({ type }: any) => type === 'Bound');

export class QueueWorkload {
  readonly #stage: Stage;
  readonly #view: View;
  #serial = 0;

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#view = new View(stage.server);
    for (const name of CAPPED) {
      const spec = { provider: { name: 'box' }, minAvailable: 0, maxTotal: stage.dice.int(0, 1) };
      stage.server.create({ ...KINDS.pool, metadata: { name, namespace: NAMES.namespace }, spec });
    }
  }

  get steps(): Record<string, Step> {
    const { server, dice } = this.#stage;
    const edit = (spec: () => object): Step => ({
      weight: 1,
      run: () => {
        const pool = this.#view.get('pool', dice.pick(CAPPED));
        if (pool && isLive(pool)) server.patch(referenceTo(pool), { spec: spec() } as any);
      },
    });
    return {
      queueClaim: { weight: 4, run: () => this.#createClaim() },
      changeCap: edit(() => ({ maxTotal: dice.int(0, MOST) })),
      changePriority: edit(() => ({ access: [{ namespaceSelector: {}, priority: dice.int(-1, 1) }] })),
    };
  }

  /** A capped pool builds for waiting claims beyond its minimum, so its cap is what bounds it. */
  isWithinCap(breach: string): boolean {
    const [, pool = ''] = /^I6: pool (\S+) has /.exec(breach) ?? [];
    const total = this.#handlesOf(pool).length;
    return CAPPED.includes(pool) && total <= MOST;
  }

  excuses(finding: string): boolean {
    const [, kind, name] = /^I5: (pool|scaling) (\S+) (?:has \d+ of|is not done)/.exec(finding) ?? [];
    if (kind) return this.#isFull(kind === 'pool' ? name! : this.#view.get('scaling', name).spec.resourcePool.name);
    const claim = this.#view.get('claim', /^I5: claim (\S+) has no handle/.exec(finding)?.[1]);
    if (!claim?.spec.pools) return false;
    const { reason } = boundOf(claim) ?? {};
    if (claim.spec.waitTimeout) return reason === 'WaitTimedOut' && !claim.status.queue;
    if (!claim.status?.queue) return false;
    // It is behind an older claim for the same pools, which is judged itself.
    if (reason === 'LimitReached')
      return this.#view
        .all('claim')
        .some(
          (one) =>
            boundOf(one)?.reason === 'WaitingForPool' && `${one.status.queue?.pools}` === `${claim.status.queue.pools}`,
        );
    return reason === 'WaitingForPool' && claim.spec.pools.every((name: string) => this.#isExhausted(name));
  }

  #isFull(name: string): boolean {
    return this.#handlesOf(name).length >= (this.#view.get('pool', name)?.spec.maxTotal ?? Infinity);
  }

  #isExhausted(name: string): boolean {
    const [pool, handles] = [this.#view.get('pool', name), this.#handlesOf(name)];
    const hasSpare = handles.some((handle) => isUnbound(handle) && handle.status?.healthy !== false);
    return !pool || this.#isAtLimit(pool) || (!hasSpare && this.#isFull(name));
  }

  /** A claim that names the pool and was built cold counts against its `maxClaims` too. */
  #isAtLimit({ metadata: { name }, spec }: any): boolean {
    const holders = this.#view.all('claim').filter((claim) => {
      const handle = this.#view.get('handle', claim.status?.resourceHandle?.name);
      const pool = handle?.spec.resourcePool?.name;
      return handle && (pool ? pool === name : claim.spec.pools?.includes(name));
    });
    return holders.length >= (spec.access?.[0].maxClaims ?? Infinity);
  }

  #handlesOf(pool: string): any[] {
    return this.#view.all('handle').filter(({ spec }) => spec.resourcePool?.name === pool);
  }

  #createClaim(): void {
    const { server, dice } = this.#stage;
    if (this.#view.all('claim').filter(({ spec }) => spec.pools).length >= MAX_CLAIMS) return;
    const name = `queued-${++this.#serial}`;
    const spec = {
      provider: { name: 'box', parameterValues: { size: 1, owner: name } },
      pools: dice.pick<string[]>([['first'], ['first', 'second'], ['second', 'first'], ['first', 'scarce']]),
      waitTimeout: dice.pick([undefined, undefined, '0s', '5s']),
    };
    server.create({ ...KINDS.claim, metadata: { name, namespace: CLAIMS_NAMESPACE }, spec });
  }
}
