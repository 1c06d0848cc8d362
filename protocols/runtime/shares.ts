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

type Party = readonly [name: string, multiple: number];

/** Worked out once for each piece of work, since a queue asks about it whenever a slot comes free. */
export interface Parties {
  readonly inFlow: readonly Party[];
  readonly acrossFlows: readonly Party[];
  /** The same for work that differs only in its flow. */
  readonly likeness: string;
}

export const NO_PARTIES: Parties = { inFlow: [], acrossFlows: [], likeness: '' };

export function partiesOf({ flow, group = '', uses = [] }: Belonging): Parties {
  if (!flow) return NO_PARTIES;
  const acrossFlows = [...new Set(uses)].map((used): Party => [`used ${used}`, USED]);
  if (group) acrossFlows.push([`group ${group}`, GROUP_OR_FLOW]);
  const inFlow: Party[] = [
    [`both ${flow} ${group}`, GROUP_IN_FLOW],
    [`flow ${flow}`, GROUP_OR_FLOW],
  ];
  return { inFlow, acrossFlows, likeness: `${group}\n${uses.join('\n')}` };
}

export class Shares {
  readonly #held = new Map<string, number>();

  /** @param slots 1 when the work starts, and -1 when it ends */
  count({ inFlow, acrossFlows }: Parties, slots: 1 | -1): void {
    for (const [party] of inFlow.concat(acrossFlows)) {
      const held = (this.#held.get(party) ?? 0) + slots;
      if (held > 0) this.#held.set(party, held);
      else this.#held.delete(party);
    }
  }

  allows(parties: Parties, free: number): boolean {
    return this.allowsInSomeFlow(parties, free) && this.#haveRoom(parties.inFlow, free);
  }

  /** False if no work with that `likeness` may start, whatever its flow. */
  allowsInSomeFlow({ acrossFlows }: Parties, free: number): boolean {
    return this.#haveRoom(acrossFlows, free);
  }

  #haveRoom(parties: readonly Party[], free: number): boolean {
    return parties.every((party) => (this.#held.get(party[0]) ?? 0) < party[1] * free);
  }
}
