// What tenants, administrators and the controller of Things do to pools that look after themselves.
import type { Change } from '../../../protocols/testing/api/server.js';
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import { CLAIMS_NAMESPACE, isLive, KEYS, KINDS, NAMES, THING, THINGS_NAMESPACE, View } from '../claims/catalogue.js';
import type { Stage, Step } from '../scenario.js';

const CLAIM_NAMES = [...'abcdefg'];
const POOL_NAMES = ['p', 'q'];
export const SECRET = 'open-sesame';

/** In eta, for parameters only, and with a field that no claim may see. */
const VAULT = {
  requireParameters: true,
  redactState: ['/spec/key'],
  parameters: [{ name: 'size', default: { value: 1 } }],
  template: { enable: true, style: 'eta', definition: { spec: { size: '<%= size %>' } } },
  override: { ...THING, metadata: { name: 'vault-<%= guid %>', namespace: THINGS_NAMESPACE }, spec: { key: SECRET } },
  readinessCheck: "it.status?.phase === 'Ready'",
};

export class Workload {
  readonly #stage: Stage;
  readonly #view: View;
  readonly #provider: string;
  /** By the name of a pool. A create that is on its way would break a cap that was lowered or added meanwhile. */
  readonly #caps: Record<string, number | null>;
  #serial = 0;
  #isWoundDown = false;
  #isStuck = false;

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#view = new View(stage.server);
    this.#provider = stage.dice.chance(0.15) ? 'vault' : 'box';
    this.#caps = { p: stage.dice.int(2, 4), q: stage.dice.pick([null, 3]) };
    this.#create('provider', 'vault', VAULT);
    this.#createPool();
  }

  get steps(): Record<string, Step> {
    const { server, dice, clock } = this.#stage;
    const on = (weight: number, kind: Parameters<View['all']>[0], act: (it: any) => unknown): Step => ({
      weight,
      run: () => {
        const object = dice.pick(this.#view.all(kind).filter(isLive));
        if (object) act(object);
      },
    });
    const remove = (object: any) => server.delete(referenceTo(object));
    return {
      createClaim: { weight: 8, isEssential: true, run: () => this.#createClaim() },
      createClaims: { weight: 1.5, run: () => [1, 2, 3].forEach(() => this.#createClaim()) },
      deleteClaim: { ...on(5, 'claim', remove), isEssential: true },
      createPool: { weight: 0.5, run: () => this.#createPool() },
      deletePool: on(0.2, 'pool', remove),
      recreatePool: on(0.4, 'pool', (pool) => {
        remove(pool);
        clock.after(dice.span(100, 20_000), () => {
          this.#createPool();
          if (this.#isWoundDown) this.windDown();
        });
      }),
      pausePool: on(0.6, 'pool', (pool) => this.#patch(pool, { paused: !pool.spec.paused })),
      pauseProvider: on(0.4, 'provider', (provider) => this.#patch(provider, { paused: !provider.spec.paused })),
      changeSizes: on(1.5, 'pool', (pool) => this.#patch(pool, this.#sizes(pool.metadata.name))),
      raiseCap: on(0.2, 'pool', (pool) => this.#raiseCap(pool)),
      relabelPool: on(0.7, 'pool', (pool) => this.#patch(pool, { resourceLabels: { round: `r${++this.#serial}` } })),
      scalePool: on(0.5, 'pool', ({ metadata: { name } }) =>
        this.#create('scaling', `scaling-${++this.#serial}`, { resourcePool: { name }, count: dice.int(1, 2) }),
      ),
      changeImage: {
        weight: 1,
        run: () =>
          this.#patch(this.#view.get('provider', this.#provider), { override: { spec: { image: ++this.#serial } } }),
      },
      toggleProvisioning: { weight: 0.7, run: () => (this.#isStuck = !this.#isStuck) },
      deleteHandle: on(0.7, 'handle', remove),
      failThing: on(1, 'thing', (thing) => this.#setPhase(thing, 'Failed')),
    };
  }

  observe({ type, object }: Change): void {
    const { clock, dice, server } = this.#stage;
    if (type !== 'ADDED' || object.kind !== THING.kind || this.#isStuck) return;
    clock.after(dice.span(5, 2500), () => server.get(referenceTo(object)) && this.#setPhase(object, 'Ready'));
  }

  /** Windows and autoscale follow the clock, and would never fall silent. */
  windDown(): void {
    this.#isWoundDown = true;
    this.#isStuck = false;
    for (const thing of this.#view.all('thing')) this.#setPhase(thing, 'Ready');
    for (const provider of this.#view.all('provider')) this.#patch(provider, { paused: null });
    for (const pool of this.#view.all('pool')) this.#patch(pool, { schedules: null, autoscale: null, paused: null });
  }

  #create(kind: keyof typeof KINDS, name: string, spec: object, annotations?: Record<string, string>): void {
    const namespace = kind === 'claim' ? CLAIMS_NAMESPACE : NAMES.namespace;
    this.#stage.server.create({ ...KINDS[kind], metadata: { name, namespace, annotations }, spec });
  }

  #patch(object: any, spec: any): void {
    this.#stage.server.patch(referenceTo(object), { spec });
  }

  #setPhase(thing: any, phase: string): void {
    this.#stage.server.patch(referenceTo(thing), { status: { phase } }, { subresource: 'status' });
  }

  #createClaim(): void {
    const { dice } = this.#stage;
    const name = dice.pick(CLAIM_NAMES.filter((free) => !this.#view.get('claim', free)));
    if (!name) return;
    const pool = dice.chance(0.75) ? dice.pick(this.#view.all('pool'))?.metadata.name : undefined;
    const values = { size: dice.chance(0.9) ? 1 : 2 };
    const spec = dice.chance(0.85)
      ? { provider: { name: this.#provider, parameterValues: values } }
      : { resources: [{ provider: NAMES.reference('provider', this.#provider), template: { spec: values } }] };
    this.#create('claim', name, spec, pool && { [KEYS.poolName]: pool });
  }

  #raiseCap(pool: any): void {
    if (pool.spec.maxTotal) this.#patch(pool, { maxTotal: (this.#caps[pool.metadata.name] = pool.spec.maxTotal + 1) });
  }

  /** Never contradictory. A null removes the setting. */
  #sizes(pool: string): object {
    const { dice } = this.#stage;
    const peak = dice.int(1, Math.min(4, this.#caps[pool] ?? 3));
    const minAvailable = dice.int(0, peak - 1);
    const perhaps = (chance: number, value: unknown) => (dice.chance(chance) ? value : null);
    return {
      minAvailable,
      maxTotal: this.#caps[pool],
      maxAvailable: perhaps(0.4, peak),
      deleteSurplus: perhaps(0.3, true),
      schedules: perhaps(0.25, [{ cron: '* * * * *', duration: `${dice.int(10, 40)}s`, minAvailable: peak }]),
      autoscale: perhaps(0.25, { maxAvailable: peak }),
    };
  }

  #createPool(): void {
    const { dice } = this.#stage;
    const name = POOL_NAMES.find((free) => !this.#view.get('pool', free));
    if (!name) return;
    this.#create('pool', name, {
      ...Object.fromEntries(Object.entries(this.#sizes(name)).filter(([, value]) => value !== null)),
      provider: { name: this.#provider },
      deleteUnhealthyResourceHandles: dice.chance(0.3),
      readinessTimeout: dice.chance(0.4) ? '6s' : undefined,
      updateStrategy: dice.chance(0.6)
        ? { type: 'RollingReplace', maxUnavailable: dice.pick([0, 1, '50%']) }
        : undefined,
    });
  }
}
