// Runs one controller on a kernel that a program has made for its own actors, and shares that program's stores.
import type { KubernetesObject } from '../../protocols/kubernetes/object.js';
import type { Kernel } from '../kernel/kernel.js';
import { ControllerBuilder } from './definition/builder.js';
import { Definition, type Settings } from './definition/definition.js';
import type { KindOf } from './object/kinds.js';
import { RunningController } from './running-controller.js';
import { OperatorServices } from './services.js';
import type { SharedStores } from './shared-stores.js';

export interface Embedding {
  readonly kernel: Kernel;
  readonly stores: SharedStores;
  readonly operatorName: string;
}

/** The kernel may be running already. */
export function embedController<T extends KubernetesObject, Memo>(
  { kernel, stores, operatorName }: Embedding,
  kind: KindOf<T>,
  settings: Settings<Memo>,
  declare: (controller: ControllerBuilder<T, Memo>) => unknown,
): void {
  const definition = new Definition(operatorName, kind, settings);
  declare(new ControllerBuilder(definition));
  const services = new OperatorServices(kernel, stores, []);
  new RunningController(definition, services, () => (kernel.isStopping ? 'shutdown' : 'handover'));
}
