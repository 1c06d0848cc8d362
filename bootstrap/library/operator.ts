// A user's operator: a name and its controllers. Declaring one does no I/O, so the same value runs against a
// cluster with `run` and in memory under the harness.
import { ControllerBuilder } from '../../actors/framework/definition/builder.js';
import { Definition, type Settings } from '../../actors/framework/definition/definition.js';
import type { KindOf, UntypedObject } from '../../actors/framework/object/kinds.js';
import { RunningController, type Surroundings } from '../../actors/framework/running-controller.js';
import { SharedStores } from '../../actors/framework/shared-stores.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Installable, Seat } from './installable.js';
import { runOperator, startOperator, type RunningOperator, type RunOptions } from './run.js';

export class Operator implements Installable {
  readonly #controllers = new Map<string, { kinds: () => Kind[]; start: (surroundings: Surroundings) => unknown }>();

  constructor(readonly name: string) {
    if (typeof name !== 'string' || name === '') throw new TypeError('An operator needs a name, such as example.com');
  }

  get kinds(): Kind[] {
    return [...this.#controllers.values()].flatMap(({ kinds }) => kinds());
  }

  controller<T extends KubernetesObject = UntypedObject, Memo = Record<string, unknown>>(
    kind: KindOf<T>,
    settings: Settings<Memo> = {},
  ): ControllerBuilder<T, Memo> {
    const definition = new Definition<T, Memo>(this.name, kind, settings);
    if (this.#controllers.has(definition.name))
      throw new RangeError(`${this.name} has two controllers named ${definition.name}: give one a name of its own`);
    this.#controllers.set(definition.name, {
      kinds: () => [kind, ...definition.watched.map((watched) => watched.kind)],
      start: (surroundings) => new RunningController(definition, surroundings),
    });
    return new ControllerBuilder(definition);
  }

  install({ kernel, namespace, whyLettingGo }: Seat): void {
    if (this.#controllers.size === 0) throw new RangeError(`${this.name} has no controllers`);
    const stores = new SharedStores(kernel, namespace);
    for (const { start } of this.#controllers.values()) start({ kernel, stores, whyLettingGo });
  }

  /** Runs as the process's main job, until SIGTERM or SIGINT. */
  run(options: RunOptions = {}): Promise<void> {
    return runOperator(this, options);
  }

  /** Runs inside a larger program, and leaves signals to it. Resolves once connected; see `ready`. */
  start(options: RunOptions = {}): Promise<RunningOperator> {
    return startOperator(this, options);
  }
}

/** @param name a DNS name of yours. Finalizers and annotations end in it, and replicas find each other by it. */
export function createOperator(name: string): Operator {
  return new Operator(name);
}
