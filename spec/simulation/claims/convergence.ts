// I5: what a healed cluster has to come to. Each finding is something that is leaked, stuck or still due.
import type { Change } from '../../../protocols/testing/api/server.js';
import type { Stage } from '../scenario.js';
import { annotationOf, endOf, isLive, KEYS, View } from './catalogue.js';
import type { Checker } from './checker.js';
import { Limits } from './limits.js';

/** An end within this time is waited for, and a later one never comes. */
const HORIZON_MS = 1_800_000;

export class Convergence {
  readonly limits: Limits;
  readonly #stage: Stage;
  readonly #view: View;

  constructor(stage: Stage, checker: Checker) {
    this.#stage = stage;
    this.#view = new View(stage.server);
    this.limits = new Limits(stage, checker);
  }

  observe(change: Change): void {
    this.limits.observe(change);
  }

  unsettled(): string[] {
    const judges = {
      claim: (claim: any) => this.#claim(claim),
      handle: (handle: any) => this.#handle(handle),
      thing: (thing: any) => this.#thing(thing),
      pool: (pool: any) => this.#pool(pool),
      scaling: (scaling: any) => this.#scaling(scaling),
    };
    return Object.entries(judges).flatMap(([kind, judge]) =>
      this.#view.all(kind as keyof typeof judges).flatMap((object) => {
        const finding = isLive(object) ? judge(object) : 'is still terminating';
        return finding ? `I5: ${kind} ${object.metadata.name} ${finding}` : [];
      }),
    );
  }

  #endsSoon(holder: any): boolean {
    return endOf(holder) < this.#stage.clock.now() + HORIZON_MS;
  }

  #claim(claim: any): string | undefined {
    const { spec, status, metadata } = claim;
    if (!status?.resourceHandle && this.#endsSoon(spec)) return 'has not ended';
    if (!status?.resourceHandle) return this.#mayWait(claim) ? undefined : 'has no handle';
    const handle = this.#view.get('handle', status.resourceHandle.name);
    if (this.#endsSoon(status)) return 'has not ended';
    if (status.resourceHandle.detached) return handle && 'is detached, and its handle is still there';
    if (handle?.spec.resourceClaim?.name !== metadata.name) return 'has outlived its handle';
    if (annotationOf(handle, KEYS.claimUid) !== metadata.uid) return 'is not recorded on its handle';
    if (spec.lifespan?.end && endOf(spec) !== endOf(handle.spec)) return 'has not got the end that it asks for';
    if (endOf(status) !== endOf(handle.spec)) return "does not show its handle's end";

    const things = this.#thingsOf(handle);
    const wanted = spec.resources?.length ?? (spec.provider.name === 'stack' ? 2 : 1);
    if (things.length !== wanted) return `has ${things.length} entries, not ${wanted}`;
    for (const [index, thing] of things.entries()) {
      if (!thing) continue;
      const { owner = 'nobody' } = spec.provider?.parameterValues ?? spec.resources?.[index].template.spec ?? {};
      if (status.resources?.[index]?.state?.metadata.resourceVersion !== thing.metadata.resourceVersion)
        return `shows an old state of ${thing.metadata.name}`;
      if (isWaiting(handle, index)) continue;
      if (annotationOf(thing, KEYS.claimName) !== metadata.name) return `is not named on ${thing.metadata.name}`;
      if (thing.spec.owner !== owner) return `has not updated ${thing.metadata.name}`;
    }
    const isReady = things.every((thing) => thing?.status?.phase === 'Ready');
    if (isReady !== (status.ready === true)) return `shows ready: ${status.ready}`;
    if ((spec.autoDelete || spec.autoDetach) && things[0]?.status?.phase === 'Done') return 'is done, and still bound';
    return undefined;
  }

  /** One that forbids creation waits while no healthy warm handle of its provider and size is there. */
  #mayWait({ spec }: any): boolean {
    const fits = ({ spec: { resourceClaim, provider }, status }: any): boolean =>
      !resourceClaim && status?.healthy !== false && provider?.name === spec.provider.name;
    return spec.disableCreation && (spec.provider.parameterValues.size !== 1 || !this.#view.all('handle').some(fits));
  }

  #thingsOf({ spec, status }: any): any[] {
    return (spec.resources ?? []).map((_: unknown, index: number) => {
      const reference = status?.resources?.[index]?.reference;
      return reference && this.#stage.server.get(reference);
    });
  }

  #handle(handle: any): string | undefined {
    const { spec, metadata } = handle;
    if (this.#endsSoon(spec)) return 'has not ended';
    if (annotationOf(handle, KEYS.brake)) return 'is held by the brake';
    const claim = this.#view.get('claim', spec.resourceClaim?.name);
    if (spec.resourceClaim && claim?.status?.resourceHandle?.name !== metadata.name)
      return claim && this.limits.mayStayUnpaired(handle) ? undefined : 'is bound, and no claim uses it';
    const things = this.#thingsOf(handle);
    const isExcused = (index: number): boolean => {
      const provider = spec.resources[index].provider.name;
      const box = things[spec.resources.findIndex((entry: any) => entry.provider.name === 'box')];
      return provider === 'seat' ? !claim : provider === 'stack' && box?.status?.phase !== 'Ready';
    };
    const missing = things.findIndex((thing, index) => !thing && !isExcused(index));
    return missing < 0 ? undefined : `lacks the object of entry ${missing}`;
  }

  #thing(thing: any): string | undefined {
    if (!thing.status?.phase) return 'is still being provisioned';
    const handle = this.#view.get('handle', annotationOf(thing, KEYS.handleName));
    return handle || this.limits.mayBeLeftOver(thing) ? undefined : 'has no handle';
  }

  #pool({ metadata, spec, status }: any): string | undefined {
    const members = this.#view.membersOf(metadata.name);
    if (members.length < spec.minAvailable && !this.#isHeldBack(metadata.name))
      return `has ${members.length} of ${spec.minAvailable} members`;
    if (status?.resourceHandleCount?.available !== members.length) return 'shows a wrong count';
    const isUnhealthy = members.some((member) => member.status?.healthy === false);
    return spec.deleteUnhealthyResourceHandles && isUnhealthy ? 'keeps an unhealthy member' : undefined;
  }

  #scaling({ spec, status }: any): string | undefined {
    const pool = spec.resourcePool.name;
    return status?.state === 'done' || !this.#view.get('pool', pool) || this.#isHeldBack(pool)
      ? undefined
      : 'is not done';
  }

  /** By `maxUnready` (PL7). */
  #isHeldBack(pool: string): boolean {
    const isReady = ({ type, status, reason }: any) =>
      type === 'Ready' && (status === 'True' || reason === 'WaitingForClaim');
    const unready = this.#view.membersOf(pool).filter(({ status }) => !status?.conditions?.some(isReady));
    return unready.length >= (this.#view.get('pool', pool).spec.maxUnready ?? Infinity);
  }
}

/** An entry whose link does not hold gets no updates (P27). */
const isWaiting = ({ status }: any, index: number): boolean =>
  status.resources[index].waitingFor === 'Linked ResourceProvider';
