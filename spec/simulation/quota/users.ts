// Tenants, administrators and the ResourceQuota controller. No guard is installed, so claims in use are edited too.
import { referenceTo, type Kind } from '../../../protocols/kubernetes/object.js';
import { NAMESPACE, QUOTA_CLAIM, QUOTA_POOL, RESOURCE_QUOTA } from '../../../protocols/quota/names.js';
import type { Change } from '../../../protocols/testing/api/server.js';
import { claimManifest, namespaceManifest, namespaceRef, poolManifest, poolRef } from '../../support/quota/objects.js';
import type { Stage, Step } from '../scenario.js';

const POOLS = ['red', 'blue'] as const;
const NAMESPACES = ['ns-0', 'ns-1', 'ns-2', 'ns-3'] as const;
/** A namespace labelled `both` is selected by both pools. */
const LABELS = ['red', 'blue', 'both', 'both', 'none'] as const;

export class Users {
  readonly steps: Record<string, Step>;
  /** Uids of claims that a user deleted, and of pools that take their claims with them. */
  readonly #doomed = new Set<string>();

  constructor(private readonly stage: Stage) {
    const { server, dice } = stage;
    for (const name of NAMESPACES) this.#addNamespace(name);
    for (const name of POOLS) this.#addPool(name);
    for (let left = dice.int(0, 8); left > 0; left--) this.#addClaim();

    const on = (kind: Kind, weight: number, act: (object: any) => unknown): Step => ({
      weight,
      run: () => {
        const object = dice.pick(server.list(kind).filter(({ metadata }) => !metadata.deletionTimestamp));
        if (object) act(object);
      },
    });
    const edit = (kind: Kind, weight: number, patch: () => any) =>
      on(kind, weight, (object) => server.patch(referenceTo(object), patch()));
    const remove = (object: any) => {
      if (object.kind === QUOTA_CLAIM.kind) this.#doomed.add(object.metadata.uid);
      server.delete(referenceTo(object));
    };
    const release = { metadata: { annotations: { 'projectcapsule.dev/release': 'true' } } };
    const single: Record<string, Step> = {
      claim: { weight: 30, isEssential: true, run: () => this.#addClaim() },
      resize: { ...edit(QUOTA_CLAIM, 15, () => ({ spec: { claim: this.#amounts() } })), isEssential: true },
      release: edit(QUOTA_CLAIM, 8, () => release),
      move: edit(QUOTA_CLAIM, 5, () => ({ spec: { pool: dice.pick([...POOLS, '', 'missing']) } })),
      'bad amount': edit(QUOTA_CLAIM, 1, () => ({ spec: { claim: { cpu: '-3' } } })),
      'delete claim': { ...on(QUOTA_CLAIM, 14, remove), isEssential: true },
      'run pods': on(RESOURCE_QUOTA, 12, (quota) => this.#report(quota, { cpu: `${dice.pick([0, 1, 4])}` })),
      'delete quota': on(RESOURCE_QUOTA, 1, remove),
      'change budget': edit(QUOTA_POOL, 3, () => ({ spec: { quota: { hard: this.#budget() } } })),
      'delete pool': on(QUOTA_POOL, 1, remove),
      'create pool': { weight: 4, isEssential: true, run: () => POOLS.forEach((name) => this.#addPool(name)) },
      relabel: {
        weight: 4,
        run: () => {
          const name = dice.pick(NAMESPACES);
          if (!server.get(namespaceRef(name))) return this.#addNamespace(name);
          server.patch(namespaceRef(name), { metadata: { labels: { budget: dice.pick(LABELS) } } });
        },
      },
      'delete namespace': on(NAMESPACE, 1, (namespace) => namespace.metadata.labels?.budget && remove(namespace)),
      'change of mind': on(QUOTA_CLAIM, 8, (claim) => {
        const resize = (amounts: any) =>
          server.get(referenceTo(claim)) && server.patch(referenceTo(claim), { spec: { claim: amounts } });
        resize({ cpu: dice.pick([0, 20]) });
        stage.clock.after(dice.span(10, 8000), () => resize(claim.spec.claim));
      }),
    };
    // Races need several things to happen within one reconcile, or within one replica's absence.
    const weights = Object.fromEntries(Object.entries(single).map(([name, { weight }]) => [name, weight]));
    const flurry = () => {
      for (let left = dice.int(4, 16); left > 0; left--) {
        stage.clock.after(dice.span(5, 8000), () => single[dice.weighted(weights)!]!.run());
      }
    };
    this.steps = { ...single, flurry: { weight: 60, isEssential: true, run: flurry } };
  }

  /** Plays the quota controller, whose status writes race with the operator's, and reports claims that vanish. */
  follow({ type, object, client }: Change): string[] {
    const { server, clock, dice } = this.stage;
    const { metadata } = object;
    if (object.kind === RESOURCE_QUOTA.kind && client) clock.after(dice.span(1, 300), () => this.#report(object, {}));
    if (object.kind !== QUOTA_CLAIM.kind || type !== 'DELETED') return [];
    const isCollected = (metadata.ownerReferences ?? []).some(({ uid }) => this.#doomed.has(uid));
    const isEmptied = server.get(namespaceRef(metadata.namespace!))?.metadata.deletionTimestamp;
    if (this.#doomed.has(metadata.uid) || isCollected || isEmptied) return [];
    return [`Q38: ${metadata.namespace}/${metadata.name} was deleted, and nobody asked for that`];
  }

  #report(object: any, used: Record<string, string>): void {
    const quota: any = this.stage.server.get(referenceTo(object));
    const status = { hard: quota?.spec?.hard ?? null, used };
    if (quota) this.stage.server.patch(referenceTo(quota), { status }, { subresource: 'status' });
  }

  #amounts(): Record<string, string | number> {
    const { dice } = this.stage;
    const cpu = dice.pick([0, '500m', 1, 2, '3', 5, 20]);
    return dice.chance(0.5) ? { cpu } : { cpu, memory: dice.pick(['512Mi', '1Gi', '3Gi']) };
  }

  #budget(): Record<string, string | number> {
    return { cpu: this.stage.dice.int(4, 12), memory: `${this.stage.dice.int(2, 8)}Gi` };
  }

  #addNamespace(name: string): void {
    this.stage.server.create(namespaceManifest(name, this.stage.dice.pick(LABELS)));
  }

  #addPool(name: string): void {
    const { server, dice } = this.stage;
    if (server.get(poolRef(name))) return;
    const config = {
      orderedQueue: dice.chance(0.3),
      defaultsZero: dice.chance(0.3),
      deleteBoundResources: dice.chance(0.3),
    };
    const selectors = [name, 'both'].map((budget) => ({ matchLabels: { budget } }));
    const defaults = dice.chance(0.3) ? { cpu: '250m' } : undefined;
    const { uid } = server.create(poolManifest(name, this.#budget(), { config, selectors, defaults })).metadata;
    if (config.deleteBoundResources) this.#doomed.add(uid);
  }

  /** Names are few, so that deleted claims get namesakes. */
  #addClaim(): void {
    const { server, dice } = this.stage;
    const claim = claimManifest(
      dice.pick(NAMESPACES),
      `claim-${dice.int(0, 4)}`,
      this.#amounts(),
      dice.pick([...POOLS, '']),
    );
    const applied = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(claim) };
    if (dice.chance(0.5)) Object.assign(claim.metadata, { annotations: applied });
    const namespace = server.get(namespaceRef(claim.metadata.namespace));
    if (namespace && !namespace.metadata.deletionTimestamp && !server.get(referenceTo(claim as any)))
      server.create(claim);
  }
}
