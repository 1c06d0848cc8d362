// The kinds and providers of the scenario, and how to read its objects. It takes nothing from the actors.
import { Names } from '../../../protocols/api/names.js';
import type { MemoryApiServer } from '../../../protocols/testing/api/server.js';

export const NAMES = new Names('poolboy');
export const { keys: KEYS, kinds: KINDS } = NAMES;
export const THING = { apiVersion: 'example.com/v1', kind: 'Thing' };
export const [CLAIMS_NAMESPACE, THINGS_NAMESPACE] = ['team', 'things'];

/** A restore gives an object a new uid. This annotation, which the operator does not know, tells the checker its first. */
export const FIRST_UID = 'simulation/first-uid';
/** Marks an object that is about to be removed and restored, and so still counts as held. */
export const BACKED_UP = 'simulation/backed-up';

export const annotationOf = (object: any, key: string): string | undefined => object?.metadata.annotations?.[key];

/** What tells an object from a namesake, and stays the same across restores. */
export const lifeOf = (object: any): string => annotationOf(object, FIRST_UID) ?? object.metadata.uid;

export const isLive = (object: any): boolean => object !== undefined && !object.metadata.deletionTimestamp;

export const isUnbound = (handle: any): boolean => isLive(handle) && !handle.spec.resourceClaim;

/** Infinity for a handle or a status without an end. */
export const endOf = (holder: any): number => (holder?.lifespan?.end ? Date.parse(holder.lifespan.end) : Infinity);

/** The stored objects, by kind and name. */
export class View {
  constructor(readonly server: Pick<MemoryApiServer, 'get' | 'list'>) {}

  all(kind: keyof typeof KINDS | 'thing'): any[] {
    return this.server.list(kind === 'thing' ? THING : KINDS[kind]);
  }

  get(kind: keyof typeof KINDS, name: string | undefined): any {
    return name && this.server.get(NAMES.reference(kind, name, kind === 'claim' ? CLAIMS_NAMESPACE : undefined));
  }

  membersOf(pool: string): any[] {
    return this.all('handle').filter((handle) => isUnbound(handle) && handle.spec.resourcePool?.name === pool);
  }

  thingsOf(handle: any): any[] {
    return this.all('thing').filter((thing) => annotationOf(thing, KEYS.handleName) === handle.metadata.name);
  }
}

export const DELETION_TIMEOUT_MS = 20_000;

const providerOf = (name: string, changes: object = {}) => ({
  parameters: [
    { name: 'size', default: { value: 1 } },
    { name: 'owner', allowUpdate: true, default: { value: 'nobody' } },
  ],
  template: { enable: true, definition: { spec: { size: '{{ size | int }}', owner: '{{ owner }}' } } },
  override: { ...THING, metadata: { name: `${name}-{{ guid }}`, namespace: THINGS_NAMESPACE } },
  matchIgnore: ['/spec/owner'],
  updateFilters: [{ pathMatch: '/spec/owner' }],
  healthCheck: "status.phase | default('') != 'Failed'",
  readinessCheck: "status.phase | default('') == 'Ready'",
  deletion: { timeout: `${DELETION_TIMEOUT_MS / 1000}s` },
  ...changes,
});

/** A `box` is one Thing. A `stack` is a box and a second Thing that waits for it. A `seat` is made only for a claim. */
const PROVIDERS = {
  box: providerOf('box'),
  stack: providerOf('stack', {
    deletion: { timeout: `${DELETION_TIMEOUT_MS / 1000}s`, order: 'Reverse' },
    linkedResourceProviders: [
      {
        name: 'box',
        parameterValues: { size: '{{ size | int }}', owner: '{{ owner }}' },
        waitFor: "linked_resource_state.status.phase | default('') == 'Ready'",
      },
    ],
  }),
  seat: providerOf('seat', { resourceRequiresClaim: true, updatePolicy: 'Apply', rollout: { type: 'NewOnly' } }),
};

/** Without schemas, which would only cost time here. */
export function install(server: MemoryApiServer): void {
  for (const kind of [...Object.values(KINDS), THING]) server.define(kind);
  server.addNamespace(NAMES.namespace, CLAIMS_NAMESPACE, THINGS_NAMESPACE);
  for (const [name, spec] of Object.entries(PROVIDERS))
    server.create({ ...KINDS.provider, metadata: { name, namespace: NAMES.namespace }, spec });
}
