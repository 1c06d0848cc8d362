// A user's operator: a name, its controllers, hooks and webhooks. Declaring one does no I/O, so the same value runs against a
// cluster with `run` and in memory under the harness.
import {
  admit,
  checkWebhook,
  pathOf,
  validatesScale,
  type AdmissionContext,
  type AdmissionOptions,
  type Faults,
  type MutationContext,
  type Webhook,
} from '../../actors/framework/admission.js';
import { checkOptions, ControllerBuilder } from '../../actors/framework/definition/builder.js';
import type { Handler, Index, OperatorContext } from '../../actors/framework/definition/context.js';
import { Definition, type Settings } from '../../actors/framework/definition/definition.js';
import { Lifecycle, type Hooks, type ProbeKind } from '../../actors/framework/lifecycle.js';
import { crdOf, type Manifest } from '../../actors/framework/manifests/crd.js';
import { grantsOf, rbacOf, type Grant, type Verb } from '../../actors/framework/manifests/rbac.js';
import { webhookManifests, type WebhookAddress } from '../../actors/framework/manifests/webhooks.js';
import { Leases } from '../../actors/framework/object/built-in.js';
import { expressionsOf, type Selector } from '../../actors/framework/object/filters.js';
import type { CustomResource, KindOf, UntypedObject } from '../../actors/framework/object/kinds.js';
import { RunningController } from '../../actors/framework/running-controller.js';
import { OperatorServices } from '../../actors/framework/services.js';
import { SharedStores } from '../../actors/framework/shared-stores.js';
import type { Kind, KubernetesObject } from '../../protocols/kubernetes/object.js';
import {
  leaseOf,
  WEBHOOK_PORT,
  type Installable,
  type Installed,
  type ManifestOptions,
  type Seat,
} from './installable.js';
import { runOperator, startOperator, type RunningOperator, type RunOptions } from './run.js';
import type { Admit } from './webhook-server.js';

interface Declared {
  kinds(): Kind[];
  grants(): Grant[];
  start(services: OperatorServices, whyLettingGo: Seat['whyLettingGo']): unknown;
}

export class Operator implements Installable {
  readonly #controllers = new Map<string, Declared>();
  readonly #hooks: Hooks = { startup: [], cleanup: [], probes: [] };
  readonly #indexes: Index<KubernetesObject>[] = [];
  readonly #webhooks: Webhook[] = [];
  readonly #permitted: Grant[] = [];

  constructor(readonly name: string) {
    if (typeof name !== 'string' || name === '') throw new TypeError('An operator needs a name, such as example.com');
  }

  get kinds(): Kind[] {
    const others = [...this.#indexes, ...this.#webhooks].map(({ kind }) => kind);
    return [...[...this.#controllers.values()].flatMap((controller) => controller.kinds()), ...others];
  }

  controller<T extends KubernetesObject = UntypedObject, Memo = Record<string, unknown>>(
    kind: KindOf<T>,
    settings: Settings<Memo> = {},
  ): ControllerBuilder<T, Memo> {
    const definition = new Definition<T, Memo>(this.name, kind, settings);
    if (this.#controllers.has(definition.name))
      throw new RangeError(`${this.name} has two controllers named ${definition.name}: give one a name of its own`);
    this.#controllers.set(definition.name, {
      kinds: () => [
        kind,
        ...definition.watched.map((watched) => watched.kind),
        ...(definition.declaration?.kinds ?? []),
      ],
      grants: () => grantsOf(definition),
      start: (services, whyLettingGo) => new RunningController(definition, services, whyLettingGo),
    });
    return new ControllerBuilder(definition);
  }

  /** Runs on each replica before it watches anything. If it fails, the operator does not start. */
  onStartup(run: Handler<OperatorContext, unknown>): this {
    checkOptions('A start-up hook', run, {});
    this.#hooks.startup.push(run);
    return this;
  }

  /** Runs when a replica that started up stops, after its last handler. The last one declared runs first. */
  onCleanup(run: Handler<OperatorContext, unknown>): this {
    checkOptions('A clean-up hook', run, {});
    this.#hooks.cleanup.push(run);
    return this;
  }

  /** Adds a check to /healthz or /readyz. It fails by throwing, by returning false, or by taking over 5 s. */
  probe(kind: ProbeKind, name: string, run: Handler<OperatorContext, unknown>): this {
    if (kind !== 'liveness' && kind !== 'readiness') throw new RangeError("A probe is for 'liveness' or 'readiness'");
    checkOptions(`The probe '${name}'`, run, {});
    this.#hooks.probes.push({ kind, name, run });
    return this;
  }

  /** Caches a kind, and files each object under the keys that the function gives, for `find`. */
  index<D extends KubernetesObject>(
    kind: KindOf<D>,
    keysOf: Index<D>['keysOf'],
    { selector }: { readonly selector?: Selector } = {},
  ): Index<D> {
    checkOptions('An index', keysOf, {});
    expressionsOf(selector);
    const index = { kind, keysOf, selector };
    this.#indexes.push(index);
    return index;
  }

  /** A validating webhook. It returns what is wrong, and the API server then refuses the request. */
  validate<T extends KubernetesObject>(
    kind: KindOf<T>,
    id: string,
    run: Handler<AdmissionContext<T>, Faults>,
    options: AdmissionOptions = {},
  ): this {
    return this.#webhook({ type: 'validate', kind, id, options }, run);
  }

  /** A mutating webhook. It changes `draft`, and the API server stores that. */
  mutate<T extends KubernetesObject>(
    kind: KindOf<T>,
    id: string,
    run: Handler<MutationContext<T>, unknown>,
    options: AdmissionOptions = {},
  ): this {
    return this.#webhook({ type: 'mutate', kind, id, options }, run);
  }

  /** Adds to the printed RBAC what your own calls to `api` need. */
  permit(kind: Kind, verbs: readonly Verb[], where: Pick<Grant, 'subresource' | 'namespace' | 'name'> = {}): this {
    this.#permitted.push({ kind, verbs, ...where });
    return this;
  }

  /** The CRDs of its kinds that were defined with schemas. */
  crds(): Manifest[] {
    const kinds = new Set<KindOf<KubernetesObject>>([...this.kinds, ...this.#permitted.map(({ kind }) => kind)]);
    const crds = [...kinds].flatMap((kind) =>
      kind.resource?.spec ? crdOf(kind, kind.resource as CustomResource) : [],
    );
    const twice = crds.find(
      (crd, index) => crds.findIndex(({ metadata }) => metadata.name === crd.metadata.name) < index,
    );
    if (twice)
      throw new RangeError(`${twice.metadata.name} is defined twice: write a CRD with several versions by hand`);
    return crds;
  }

  /** A service account named after the operator, with the least rights that it needs. */
  rbac(options: ManifestOptions = {}): Manifest[] {
    const { operatorNamespace = 'default', namespaces } = options;
    const lease = leaseOf(this.name, options);
    const grants = [
      ...[...this.#controllers.values()].flatMap((controller) => controller.grants()),
      ...this.#indexes.map(({ kind }): Grant => ({ kind, verbs: ['list', 'watch'] })),
      ...this.#webhooks.filter(validatesScale).map(({ kind }): Grant => ({ kind, verbs: ['get'] })),
      ...this.#permitted,
    ];
    if (lease)
      grants.push(
        { kind: Leases, verbs: ['create'], namespace: lease.namespace },
        { kind: Leases, verbs: ['get', 'update'], ...lease },
      );
    return rbacOf(this.name, operatorNamespace, grants, namespaces);
  }

  /** With a Service for them, unless there is a `url`. */
  webhookConfigurations(options: ManifestOptions & WebhookAddress = {}): Manifest[] {
    const { operatorNamespace = 'default', namespaces: served, webhookPort: port = WEBHOOK_PORT } = options;
    return webhookManifests(this.name, operatorNamespace, this.#webhooks, { ...options, served, port });
  }

  /** @internal */
  install({ kernel, namespaces, whyLettingGo }: Seat): Installed {
    if (this.#controllers.size + this.#webhooks.length === 0) throw new RangeError(`${this.name} has no controllers`);
    const services = new OperatorServices(kernel, new SharedStores(kernel, namespaces), this.#indexes);
    for (const controller of this.#controllers.values()) controller.start(services, whyLettingGo);
    const webhooks = this.#webhooks.map((webhook): [string, Admit] => [
      pathOf(webhook),
      (request, signal) => admit(webhook, request, { ...services.context, signal }),
    ]);
    return { lifecycle: new Lifecycle(this.#hooks, services), webhooks: new Map(webhooks) };
  }

  /** A command line with `run`, which is the default, `crds`, `rbac` and `webhooks`. */
  async main(options: RunOptions = {}, args: readonly string[] = process.argv.slice(2)): Promise<void> {
    await (await import('./main.js')).main(this, options, args);
  }

  /** Runs as the process's main job, and resolves when it has stopped on SIGTERM or SIGINT. */
  run(options: RunOptions = {}): Promise<void> {
    return runOperator(this, options);
  }

  /** Runs inside a larger program, and leaves signals to it. Resolves once connected; see `ready`. */
  start(options: RunOptions = {}): Promise<RunningOperator> {
    return startOperator(this, options);
  }

  #webhook(declared: Omit<Webhook, 'run'>, run: Handler<never, unknown>): this {
    const webhook = { ...declared, run: run as Webhook['run'] };
    checkWebhook(webhook, this.#webhooks);
    this.#webhooks.push(webhook);
    return this;
  }
}

/** @param name a DNS name of yours. Finalizers and annotations end in it, and replicas find each other by it. */
export function createOperator(name: string): Operator {
  return new Operator(name);
}
