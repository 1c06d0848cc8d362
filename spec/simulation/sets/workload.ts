// What organisers and their neighbours do.
import { referenceTo, toTimestamp } from '../../../protocols/kubernetes/object.js';
import type { Change } from '../../../protocols/testing/api/server.js';
import { CLAIMS_NAMESPACE, isLive, KEYS, KINDS, THING, View } from '../claims/catalogue.js';
import type { Stage, Step } from '../scenario.js';

const SETS = ['a', 'b', 'c', 'd'] as const;
const TEMPLATES = [
  { metadata: { annotations: { [KEYS.poolName]: 'lab' } }, spec: { provider: { name: 'box' } } },
  { spec: { provider: { name: 'seat' } } },
] as const;

export class Workload {
  readonly #stage: Stage;
  readonly #view: View;

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#view = new View(stage.server);
  }

  get steps(): Record<string, Step> {
    const { server, dice } = this.#stage;
    const onOne = (kind: 'claimSet' | 'claim' | 'thing', act: (object: any) => unknown) => (): void => {
      const object = dice.pick(this.#view.all(kind).filter(isLive));
      if (object) act(object);
    };
    const remove = (object: any) => server.delete(referenceTo(object));
    const race = (): void => {
      const template = dice.pick(TEMPLATES);
      for (let made = 0; made < 2; made++) this.#createSet(template, true);
    };
    return {
      race: { weight: 3, isEssential: true, run: race },
      createSet: { weight: 2, run: () => this.#createSet(dice.pick(TEMPLATES), dice.chance(0.6)) },
      deleteSet: { weight: 4, isEssential: true, run: onOne('claimSet', remove) },
      scaleSet: {
        weight: 2,
        run: onOne('claimSet', (set) => server.patch(referenceTo(set), { spec: { count: dice.int(0, 4) } })),
      },
      createClaim: { weight: 2, run: () => this.#createClaim() },
      deleteClaim: { weight: 2, run: onOne('claim', remove) },
      failThing: {
        weight: 2,
        run: onOne('thing', (thing) => this.#isClaimed(thing) && this.#setPhase(thing, 'Failed')),
      },
    };
  }

  observe({ type, object }: Change): void {
    const { server, clock, dice } = this.#stage;
    if (type !== 'ADDED' || object.kind !== THING.kind) return;
    clock.after(dice.span(5, 3000), () => {
      const thing: any = server.get(referenceTo(object));
      if (thing && !thing.status) this.#setPhase(thing, 'Ready');
    });
  }

  #isClaimed(thing: any): boolean {
    return thing.metadata.annotations[KEYS.claimName] !== undefined;
  }

  #setPhase(thing: any, phase: string): void {
    this.#stage.server.patch(referenceTo(thing), { status: { phase } }, { subresource: 'status' });
  }

  #createSet(template: object, allOrNothing: boolean): void {
    const { server, dice, clock } = this.#stage;
    const taken = this.#view.all('claimSet').map(({ metadata }) => metadata.name);
    const name = dice.pick(SETS.filter((one) => !taken.includes(one)));
    const times = dice.chance(0.5) && {
      start: toTimestamp(clock.now() + dice.int(5000, 60_000)),
      leadTime: dice.pick(['10s', '1m']),
    };
    if (!name) return;
    server.create({
      ...KINDS.claimSet,
      metadata: { name, namespace: CLAIMS_NAMESPACE },
      spec: { count: dice.int(2, 4), template, allOrNothing, ...times },
    });
  }

  /** Now and then it has the name and the label of a seat. */
  #createClaim(): void {
    const { server, dice } = this.#stage;
    const set = dice.chance(0.3) ? dice.pick(SETS) : 'plain';
    const name = `${set}-${dice.int(0, 3)}`;
    const { metadata, spec }: any = dice.pick(TEMPLATES);
    if (this.#view.get('claim', name)) return;
    const labels = dice.chance(0.5) ? { [KEYS.claimSet]: set } : undefined;
    server.create({ ...KINDS.claim, metadata: { ...metadata, labels, name, namespace: CLAIMS_NAMESPACE }, spec });
  }
}
