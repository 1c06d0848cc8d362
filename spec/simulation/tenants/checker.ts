// I9, judged from the stored objects alone: no claim gets past `maxClaims`, and none waits while there is room.
import type { Change } from '../../../protocols/testing/api/server.js';
import { annotationOf, FIRST_UID, isLive, KINDS, View } from '../claims/catalogue.js';
import type { Stage } from '../scenario.js';

type Subject = `${'provider' | 'pool'} ${string}`;

const subjectsOf = (handle: any): Subject[] => [
  ...(handle?.spec.resources ?? []).map((entry: any): Subject => `provider ${entry.provider.name}`),
  ...(handle?.spec.resourcePool ? [`pool ${handle.spec.resourcePool.name}` as const] : []),
];

export class LimitChecker {
  readonly #view: View;

  constructor(stage: Stage) {
    this.#view = new View(stage.server);
  }

  /** A claim comes to count at its commit, or when its handle gains an entry. */
  check({ client, object, previous }: Change): string[] {
    if (!client) return [];
    const [was, is]: any[] = [previous, object];
    if (is.kind === KINDS.claim.kind && is.status?.resourceHandle && !was?.status?.resourceHandle)
      return this.#breaches(subjectsOf(this.#handleOf(is)));
    if (is.kind !== KINDS.handle.kind || !was?.spec.resourceClaim) return [];
    return this.#breaches(subjectsOf(is).filter((subject) => !subjectsOf(was).includes(subject)));
  }

  /** Whether a limit that is really reached explains why that claim, or the handle that waits with it, stands still. */
  excuses(finding: string): boolean {
    const [, kind, name] = /^I5: (claim|handle) (\S+) /.exec(finding) ?? [];
    const waiting = kind === 'handle' ? this.#view.get('handle', name).spec.resourceClaim?.name : name;
    const claim = this.#view.get('claim', waiting);
    if (!claim) return false;
    const refusal = claim.status?.conditions?.find(({ reason }: any) => reason === 'LimitReached');
    const [, type, limited] = /^Resource(\w+) (\S+) /.exec(refusal?.message ?? '') ?? [];
    // One that may not be built for waits for a warm handle, and is kept from those of a pool that is at its limit.
    const subject = refusal ? (`${type!.toLowerCase()} ${limited}` as Subject) : 'pool scarce';
    if (!refusal && (claim.status?.resourceHandle || !claim.spec.disableCreation)) return false;
    const others = this.#view
      .all('handle')
      .filter((handle) => isLive(handle) && subjectsOf(handle).includes(subject))
      .flatMap(({ spec }) => spec.resourceClaim?.name ?? [])
      .filter((other) => other !== waiting);
    return new Set(others).size >= this.#limitOf(subject);
  }

  #breaches(subjects: Subject[]): string[] {
    return subjects.flatMap((subject) => {
      // A restored claim gets its environment back even if its room was given away while it was absent.
      const holders = this.#view
        .all('claim')
        .filter((claim) => !annotationOf(claim, FIRST_UID) && subjectsOf(this.#handleOf(claim)).includes(subject));
      const names = holders.map(({ metadata }) => metadata.name).join(', ');
      const limit = this.#limitOf(subject);
      return holders.length > limit ? `I9: claims ${names} are bound to ${subject}, which allows ${limit}` : [];
    });
  }

  #handleOf({ status }: any): any {
    return status?.resourceHandle?.detached ? undefined : this.#view.get('handle', status?.resourceHandle?.name);
  }

  #limitOf(subject: Subject): number {
    const [kind, name] = subject.split(' ') as ['provider' | 'pool', string];
    return this.#view.get(kind, name)?.spec.access?.[0].maxClaims ?? Infinity;
  }
}
