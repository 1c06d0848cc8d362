// What happens around the end of an environment: objects that are slow to go, extensions while nobody is listening,
// and an administrator who answers the alerts in the end.
import { referenceTo, toTimestamp } from '../../../protocols/kubernetes/object.js';
import type { Change } from '../../../protocols/testing/api/server.js';
import type { Stage, Step } from '../scenario.js';
import { annotationOf, endOf, isLive, KEYS, THING, View } from './catalogue.js';
import type { Checker } from './checker.js';
const SLOW = 'simulation/slow';
/** It comes off only once the handle has reported it, so a handle that keeps quiet never settles. */
const STUCK = 'simulation/stuck';
const DAY_MS = 86_400_000;

export class Endings {
  readonly #stage: Stage;
  readonly #view: View;
  readonly #checker: Checker;

  constructor(stage: Stage, checker: Checker) {
    this.#stage = stage;
    this.#view = new View(stage.server);
    this.#checker = checker;
  }

  get steps(): Record<string, Step> {
    return {
      slowThings: { weight: 2, run: () => this.#addFinalizers() },
      extendDuringOutage: { weight: 1, isFault: true, run: () => this.#extendDuringOutage() },
    };
  }

  observe({ type, object, previous }: Change): void {
    const { clock, dice } = this.#stage;
    if (type !== 'MODIFIED' || object.kind !== THING.kind || isLive(object) || !isLive(previous)) return;
    if (object.metadata.finalizers?.includes(SLOW)) clock.after(dice.span(10, 30_000), () => this.#letGo(object));
  }

  /** The administrator looks in every few seconds from now on, once no restore is under way. */
  windDown(isRestoring: () => boolean): void {
    const { server, clock } = this.#stage;
    clock.after(5000, () => this.windDown(isRestoring));
    for (const thing of this.#view
      .all('thing')
      .filter((one) => !isLive(one) && one.metadata.finalizers?.includes(STUCK))) {
      const handle = this.#view.get('handle', annotationOf(thing, KEYS.handleName));
      const degraded = handle?.status?.conditions?.find(({ type }: any) => type === 'Degraded');
      const isNamed =
        degraded?.reason === 'DeletionStuck' &&
        [thing.metadata.name, STUCK].every((it) => degraded.message.includes(it));
      if (isNamed || !handle || isLive(handle)) this.#letGo(thing);
    }
    if (isRestoring()) return;
    for (const held of [...this.#view.all('claim'), ...this.#view.all('handle')]) {
      if (annotationOf(held, KEYS.brake) === 'held' && this.#checker.isAlone(held))
        server.patch(referenceTo(held), { metadata: { annotations: { [KEYS.brake]: 'released' } } });
    }
  }

  #addFinalizers(): void {
    const { server, dice } = this.#stage;
    for (const thing of this.#view.all('thing').filter((one) => isLive(one) && !one.metadata.finalizers))
      if (dice.chance(0.6))
        server.patch(referenceTo(thing), { metadata: { finalizers: [dice.chance(0.15) ? STUCK : SLOW] } });
  }

  #letGo(thing: any): void {
    const { server } = this.#stage;
    if (server.get(referenceTo(thing))?.metadata.uid === thing.metadata.uid)
      server.patch(referenceTo(thing), { metadata: { finalizers: null } });
  }

  /** The operator comes back only after the old ends have passed. */
  #extendDuringOutage(): void {
    const { server, clock, dice } = this.#stage;
    const ending = this.#view
      .all('claim')
      .filter((claim) => isLive(claim) && endOf(claim.status) < clock.now() + 20_000);
    const spec = { lifespan: { end: toTimestamp(clock.now() + DAY_MS) } };
    if (ending.length > 0)
      this.#stage.whileStopped(
        () => ending.forEach((claim) => server.patch(referenceTo(claim), { spec })),
        dice.int(21_000, 30_000),
      );
  }
}
