// Keeps work that hangs from taking every slot of a limiter. Whatever a piece of work belongs to may start more only
// while it holds less than a multiple of the slots that are still free, as ports share the buffer of a network switch.
// So each party that hangs leaves room for the next, and one that holds nothing can always start.

/** What a piece of work belongs to. Work without a flow belongs to nothing, and is bound only by the slots. */
export interface Belonging {
  /** A namespace or a pool. */
  readonly flow?: string;
  /** Work of any flow that tends to hang together, such as a provider's. */
  readonly group?: string;
  /** What several groups have in common, such as a kind. */
  readonly uses?: readonly string[];
}

// The narrower a party, the sooner it is stopped, which leaves room for its neighbours in the wider ones.
// Alone, they come to a half, two thirds and four fifths of the slots.
const GROUP_IN_FLOW = 1;
const GROUP_OR_FLOW = 2;
const USED = 4;

export class Shares {
  readonly #held = new Map<string, number>();

  /** @param slots 1 when the work starts, and -1 when it ends */
  count(work: Belonging, slots: 1 | -1): void {
    for (const [party] of work.flow ? [...partiesInFlow(work), ...partiesAcrossFlows(work)] : []) {
      const held = (this.#held.get(party) ?? 0) + slots;
      if (held > 0) this.#held.set(party, held);
      else this.#held.delete(party);
    }
  }

  allows(work: Belonging, free: number): boolean {
    return this.allowsInSomeFlow(work, free) && (!work.flow || this.#haveRoom(partiesInFlow(work), free));
  }

  /** False if no work with that `likeness` may start, whatever its flow. */
  allowsInSomeFlow(work: Belonging, free: number): boolean {
    return !work.flow || this.#haveRoom(partiesAcrossFlows(work), free);
  }

  #haveRoom(parties: readonly Party[], free: number): boolean {
    return parties.every(([party, multiple]) => (this.#held.get(party) ?? 0) < multiple * free);
  }
}

/** The same for work that differs only in its flow. */
export const likeness = ({ flow, group = '', uses = [] }: Belonging): string =>
  flow ? [group, ...uses].join('\n') + '\n' : '';

type Party = readonly [name: string, multiple: number];

const partiesInFlow = ({ flow, group = '' }: Belonging): Party[] => [
  [`both ${flow} ${group}`, GROUP_IN_FLOW],
  [`flow ${flow}`, GROUP_OR_FLOW],
];

function partiesAcrossFlows({ group, uses = [] }: Belonging): Party[] {
  const parties = [...new Set(uses)].map((used): Party => [`used ${used}`, USED]);
  return group ? [[`group ${group}`, GROUP_OR_FLOW], ...parties] : parties;
}
