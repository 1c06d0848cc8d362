// What tenants, administrators and the controller of Things do.
import { referenceTo, toTimestamp } from '../../../protocols/kubernetes/object.js';
import type { Change } from '../../../protocols/testing/api/server.js';
import type { Stage, Step } from '../scenario.js';
import { annotationOf, CLAIMS_NAMESPACE, isLive, isUnbound, KINDS, NAMES, THING, View } from './catalogue.js';

/** Few, so that names come back and claims compete. */
const CLAIM_NAMES = ['a', 'b', 'c', 'd', 'e'];
const POOL_NAMES = ['p', 'q'];
const IS_DONE = "status.resources[0].state.status.phase | default('') == 'Done'";
/** Just above what a handle must have left to be offered. */
const UNCLAIMED = '130s';
const DAY_MS = 86_400_000;
const DOOMED = 'simulation/doomed';
const FLEETING = 'simulation/fleeting';

export class Workload {
  readonly #stage: Stage;
  readonly #view: View;
  /** The providers that this seed uses. */
  readonly #providers: [string, ...string[]];
  #serial = 0;
  #isWindingDown = false;

  /** The names of claims that are being restored. */
  readonly missing = new Set<string>();

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#view = new View(stage.server);
    this.#providers = stage.dice.pick<[string, ...string[]]>([['box'], ['box'], ['box', 'stack'], ['box', 'seat']]);
    if (stage.dice.chance(0.85)) this.#createPool();
  }

  get steps(): Record<string, Step> {
    const { server, dice } = this.#stage;
    const on = (weight: number, kind: Parameters<View['all']>[0], act: (it: any) => unknown, test = isLive): Step => ({
      weight,
      run: () => {
        const object = dice.pick(this.#view.all(kind).filter(test));
        if (object) act(object);
      },
    });
    const remove = (object: any) => server.delete(referenceTo(object));
    const patch = (object: any, spec: any) => server.patch(referenceTo(object), { spec });
    return {
      createClaim: { weight: 8, isEssential: true, run: () => this.#createClaim() },
      createClaims: { weight: 1, run: () => [1, 2, 3].forEach(() => this.#createClaim()) },
      createDoomedClaim: { weight: 2, run: () => this.#createClaim(undefined, { [DOOMED]: 'true' }) },
      createFleetingClaim: {
        weight: 2,
        run: () => this.#createClaim(undefined, { [FLEETING]: dice.pick(['between', 'overtaken'])! }),
      },
      deleteClaim: on(3, 'claim', remove),
      deleteClaims: { weight: 0.3, run: () => this.#view.all('claim').forEach(remove) },
      recreateClaim: on(2, 'claim', (claim) => this.#recreate(claim)),
      updateClaim: on(2, 'claim', (claim) => patch(claim, this.#update(claim.spec))),
      moveEnd: on(2, 'claim', (claim) => patch(claim, { lifespan: { end: this.#someEnd() } })),
      createPool: { weight: 1, run: () => this.#createPool() },
      resizePool: on(1, 'pool', (pool) => patch(pool, { minAvailable: dice.int(0, 3) })),
      deletePool: on(0.5, 'pool', remove),
      scalePool: on(0.7, 'pool', (pool) => this.#scale(pool)),
      deleteHandle: on(1, 'handle', remove),
      deleteThing: on(1.5, 'thing', remove),
      failThing: on(1.5, 'thing', (thing) => this.#setPhase(thing, 'Failed')),
      mendThing: on(1, 'thing', (thing) => this.#setPhase(thing, 'Ready')),
      finishThing: on(1.5, 'thing', (thing) => this.#setPhase(thing, 'Done')),
      expireWarmHandle: on(0.5, 'handle', (it) => patch(it, { lifespan: { end: this.#in(1, 5000) } }), isUnbound),
    };
  }

  observe({ type, object, previous }: Change): void {
    const { clock, dice } = this.#stage;
    if (type === 'ADDED' && object.kind === THING.kind) {
      clock.after(dice.span(5, 3000), () => {
        const thing = this.#current(object);
        if (thing && !thing.status) this.#setPhase(thing, 'Ready');
      });
    }
    // A doomed claim is deleted and made again between its bind and its commit.
    const [was, is] = [previous, object].map((side: any) => side?.spec?.resourceClaim?.name);
    const claim = is && !was && !this.#isWindingDown && this.#view.get('claim', is);
    if (claim && annotationOf(claim, DOOMED)) clock.after(0, () => this.#current(claim) && this.#recreate(claim));
    // A fleeting claim is deleted as soon as either of the two parallel writes has landed.
    const hasGainedFinalizer = object.kind === KINDS.claim.kind && previous && !previous.metadata.finalizers;
    const written = claim || (hasGainedFinalizer && !this.#isWindingDown && object);
    if (written && annotationOf(written, FLEETING) === 'between') clock.after(0, () => this.#cutShort(written));
  }

  #cutShort(written: any): void {
    const { server, dice, note } = this.#stage;
    const claim = this.#current(written);
    if (!claim || !isLive(claim)) return;
    note(`claim ${claim.metadata.name} is deleted ${claim.metadata.finalizers ? 'with' : 'without'} its finalizer`);
    server.delete(referenceTo(claim));
    if (dice.chance(0.5)) this.#createClaim(claim.metadata.name);
  }

  /** A pool whose members expire would never fall silent. */
  windDown(): void {
    this.#isWindingDown = true;
    for (const pool of this.#view.all('pool').filter(({ spec }) => spec.lifespan?.unclaimed))
      this.#stage.server.patch(referenceTo(pool), { spec: { lifespan: { unclaimed: null } } });
  }

  #current(object: any): any {
    const current = this.#stage.server.get(referenceTo(object));
    return current?.metadata.uid === object.metadata.uid ? current : undefined;
  }

  #setPhase(thing: any, phase: string): void {
    this.#stage.server.patch(referenceTo(thing), { status: { phase } }, { subresource: 'status' });
  }

  #in(leastMs: number, mostMs: number): string {
    return toTimestamp(this.#stage.clock.now() + this.#stage.dice.span(leastMs, mostMs));
  }

  #someEnd(): string {
    return this.#stage.dice.chance(0.5) ? this.#in(2000, 20_000) : this.#in(DAY_MS, 2 * DAY_MS);
  }

  #entry(provider: string, spec: object) {
    return { provider: NAMES.reference('provider', provider), template: { spec } };
  }

  #createClaim(wantedName?: string, annotations?: Record<string, string>): void {
    const { server, dice } = this.#stage;
    const name = wantedName ?? dice.pick(CLAIM_NAMES.filter((free) => !this.#view.get('claim', free)));
    if (!name || this.missing.has(name) || this.#view.get('claim', name)) return;
    const values = { size: dice.chance(0.85) ? 1 : 2, owner: `owner-${++this.#serial}` };
    const provider = dice.pick(this.#providers);
    const listed = provider === 'box' ? ['box'] : ['box', provider];
    const mode = dice.chance(0.6)
      ? { provider: { name: provider, parameterValues: values }, disableCreation: dice.chance(0.1) || undefined }
      : { resources: listed.map((one) => this.#entry(one, values)) };
    const extra = dice.pick<() => object>([
      () => ({}),
      () => ({}),
      () => ({ lifespan: { end: this.#someEnd() } }),
      () => (dice.chance(0.7) ? {} : { lifespan: { start: this.#in(1000, 10_000) } }),
      () => ({ autoDetach: { when: IS_DONE }, lifespan: { end: this.#someEnd() } }),
      () => ({ [dice.pick(['autoDelete', 'autoDetach'])]: { when: IS_DONE } }),
    ]);
    const finalizers = dice.chance(0.2) ? [NAMES.finalizer] : undefined;
    const metadata = { name, namespace: CLAIMS_NAMESPACE, annotations, finalizers };
    const claim = server.create({ ...KINDS.claim, metadata, spec: { ...mode, ...extra() } });
    // A delete that begins before the finalizer is written is not stopped by it, however late it lands.
    if (annotations?.[FLEETING] === 'overtaken')
      this.#stage.clock.after(dice.span(5, 2000), server.beginDelete(referenceTo(claim)));
  }

  /** Half the time by force, as someone does who will not wait for the finalizer. */
  #recreate(claim: any): void {
    const { server, dice, clock } = this.#stage;
    const reference = referenceTo(claim);
    server.delete(reference);
    if (dice.chance(0.5) && server.get(reference)) server.patch(reference, { metadata: { finalizers: null } });
    const retry = (waitMs: number): void => {
      if (!this.#current(claim)) this.#createClaim(claim.metadata.name);
      else if (!this.#isWindingDown) clock.after(waitMs, () => retry(2 * waitMs));
    };
    retry(5);
  }

  #update({ provider, resources }: any): object {
    const owner = `owner-${++this.#serial}`;
    if (provider) return { provider: { parameterValues: { owner } } };
    const changed = resources.map((entry: any) => ({
      ...entry,
      template: { spec: { ...entry.template.spec, owner } },
    }));
    const grows = resources.length === 1 && this.#stage.dice.chance(0.3);
    return { resources: grows ? [...changed, this.#entry('seat', { size: 1, owner })] : changed };
  }

  #createPool(): void {
    const { server, dice } = this.#stage;
    const name = POOL_NAMES.find((free) => !this.#view.get('pool', free));
    if (!name) return;
    const spec = {
      ...(dice.chance(0.7)
        ? { provider: { name: dice.pick(this.#providers), parameterValues: { size: 1, owner: 'nobody' } } }
        : { resources: [this.#entry('box', { size: 1, owner: 'nobody' })] }),
      minAvailable: dice.int(1, 2),
      maxUnready: dice.chance(0.15) ? 1 : undefined,
      deleteUnhealthyResourceHandles: dice.chance(0.6),
      lifespan: {
        default: dice.pick([undefined, undefined, '15s', '1d']),
        unclaimed: dice.chance(0.05) ? UNCLAIMED : undefined,
      },
    };
    server.create({ ...KINDS.pool, metadata: { name, namespace: NAMES.namespace }, spec });
  }

  #scale({ metadata }: any): void {
    const { server, dice } = this.#stage;
    const at = dice.chance(0.3) ? this.#in(1000, 10_000) : undefined;
    server.create({
      ...KINDS.scaling,
      metadata: { name: `scaling-${++this.#serial}`, namespace: NAMES.namespace },
      spec: { resourcePool: { name: metadata.name }, count: dice.int(1, 2), at },
    });
  }
}
