// A provider with `objects` and outputs, and the guests who claim it, some with a lease. They have namespaces of their
// own, and are hidden from the workload and the checks of `claims`. It takes nothing from the actors.
import { referenceTo } from '../../../protocols/kubernetes/object.js';
import type { Change, MemoryApiServer } from '../../../protocols/testing/api/server.js';
import { isLive, KEYS, KINDS, NAMES } from '../claims/catalogue.js';
import type { Stage, Step } from '../scenario.js';

export const [GUESTS, DESKS] = ['guests', 'desks'];
export const DESK = { apiVersion: 'example.com/v1', kind: 'Desk' };
export const SECRET = { apiVersion: 'v1', kind: 'Secret' };
/** Marks a Secret that a guest made. */
export const FOREIGN = 'simulation/foreign';
export const LEASE_MS = 5000;

const NAME = 'desk';
const CLAIM_NAMES = ['g', 'h', 'i'];

const PROVIDER = {
  parameters: [{ name: 'owner', allowUpdate: true, default: { value: 'nobody' } }],
  objects: [
    {
      name: 'login',
      manifest: {
        ...SECRET,
        metadata: { name: 'login-{{ guid }}', namespace: DESKS },
        stringData: { password: "{{ '[a-z0-9]{24}' | strgen }}", user: '{{ owner }}' },
      },
    },
    {
      name: 'desk',
      manifest: {
        ...DESK,
        metadata: { name: 'desk-{{ guid }}', namespace: DESKS },
        spec: { login: '{{ objects.login.metadata.name }}', owner: '{{ owner }}' },
      },
    },
  ],
  outputs: { owner: '{{ objects.desk.spec.owner }}' },
  secretOutputs: { password: '{{ objects.login.data.password | b64decode }}' },
};

export function isOfDesks({ metadata, spec }: any): boolean {
  return [GUESTS, DESKS].includes(metadata.namespace) || metadata.name === NAME || spec?.provider?.name === NAME;
}

/** The same server, whose lists leave all this out. */
export function withoutDesks(server: MemoryApiServer): MemoryApiServer {
  const list = (...args: Parameters<MemoryApiServer['list']>) => server.list(...args).filter((one) => !isOfDesks(one));
  return new Proxy(server, {
    get: (target: any, key) => (key === 'list' ? list : (target[key]?.bind?.(target) ?? target[key])),
  });
}

export const guestsOf = (server: MemoryApiServer): any[] => server.list(KINDS.claim).filter(isOfDesks);

export const outputsReference = ({ metadata, spec }: any) => ({
  ...SECRET,
  name: spec.outputSecretName ?? `${metadata.name}-outputs`,
  namespace: GUESTS,
});

export class DeskWorkload {
  readonly #stage: Stage;
  /** The uids of the claims whose leases are being renewed. */
  readonly #held = new Set<string>();
  #serial = 0;

  constructor(stage: Stage) {
    this.#stage = stage;
    const { server, dice } = stage;
    server.define(DESK);
    server.addNamespace(GUESTS, DESKS);
    const metadata = { name: NAME, namespace: NAMES.namespace };
    server.create({ ...KINDS.provider, metadata, spec: PROVIDER });
    if (dice.chance(0.5))
      server.create({ ...KINDS.pool, metadata, spec: { provider: { name: NAME }, minAvailable: 1 } });
  }

  get steps(): Record<string, Step> {
    const { server, dice } = this.#stage;
    const on = (weight: number, list: () => any[], act: (it: any) => unknown): Step => ({
      weight,
      run: () => {
        const object = dice.pick(list().filter(isLive));
        if (object) act(object);
      },
    });
    const guests = () => guestsOf(server);
    const patch = (claim: any, spec: any) => server.patch(referenceTo(claim), { spec });
    const remove = (object: any) => server.delete(referenceTo(object));
    return {
      claimDesk: { weight: 5, isEssential: true, run: () => this.#claim() },
      releaseDesk: on(1, guests, remove),
      changeOwner: on(2, guests, (claim) => patch(claim, { provider: { parameterValues: { owner: this.#fresh() } } })),
      renameOutputs: on(1, guests, (claim) => patch(claim, { outputSecretName: this.#fresh() })),
      takeOutputsName: on(2, guests, (claim) => this.#takeName(claim)),
      deleteSecret: on(3, () => server.list(SECRET), remove),
      stopRenewing: on(1, guests, ({ metadata }) => this.#held.delete(metadata.uid)),
    };
  }

  observe({ type, object }: Change): void {
    const { server, clock, dice } = this.#stage;
    if (type !== 'ADDED' || object.kind !== DESK.kind) return;
    const [reference, status] = [referenceTo(object), { conditions: [{ type: 'Ready', status: 'True' }] }];
    clock.after(
      dice.span(5, 3000),
      () => server.get(reference) && server.patch(reference, { status }, { subresource: 'status' }),
    );
  }

  /** Renewals would keep the cluster busy, and so would a claim that tries to get its Secret's name. */
  windDown(): void {
    const { server, clock } = this.#stage;
    clock.after(2 * LEASE_MS, () => {
      this.#held.clear();
      for (const secret of server.list(SECRET))
        if (secret.metadata.annotations?.[FOREIGN]) server.delete(referenceTo(secret));
    });
  }

  #fresh(): string {
    return `guest-${++this.#serial}`;
  }

  #claim(): void {
    const { server, dice } = this.#stage;
    const name = dice.pick(
      CLAIM_NAMES.filter((free) => !guestsOf(server).some(({ metadata }) => metadata.name === free)),
    );
    if (!name) return;
    const lease = dice.chance(0.5) ? { duration: `${LEASE_MS / 1000}s` } : undefined;
    const spec = { provider: { name: NAME, parameterValues: { owner: this.#fresh() } }, lease };
    const claim = server.create({ ...KINDS.claim, metadata: { name, namespace: GUESTS }, spec });
    if (dice.chance(0.2)) this.#takeName(claim);
    if (!lease) return;
    this.#held.add(claim.metadata.uid);
    this.#renew(claim);
  }

  /** Some renewals come at the last moment. */
  #renew(claim: any): void {
    const { server, clock, dice } = this.#stage;
    const { uid } = claim.metadata;
    clock.after(dice.pick([LEASE_MS / 2, LEASE_MS - 1]), () => {
      if (!this.#held.has(uid) || server.get(referenceTo(claim))?.metadata.uid !== uid) return;
      server.patch(referenceTo(claim), { metadata: { annotations: { [KEYS.leaseRenewed]: this.#fresh() } } });
      this.#renew(claim);
    });
  }

  /** In place of the claim's own, if that is there. Some are to go with the claim. */
  #takeName(claim: any): void {
    const { server, dice } = this.#stage;
    const { name, namespace } = outputsReference(claim);
    if (server.get(outputsReference(claim))) server.delete(outputsReference(claim));
    const owner = { ...KINDS.claim, name: claim.metadata.name, uid: claim.metadata.uid };
    const ownerReferences = dice.chance(0.3) ? [owner] : undefined;
    const metadata = { name, namespace, annotations: { [FOREIGN]: 'true' }, ownerReferences };
    server.create({ ...SECRET, metadata, stringData: { password: 'their own' } });
  }
}
