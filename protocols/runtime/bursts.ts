// Tells when a limiter has so much urgent work that little else runs, and which flows are then held back.
// Without the second, a flow that never lets up would have ever more of its work started, and none of it finished.

/** A flow whose ordinary work has waited this long is behind. */
export const BEHIND_AFTER_MS = 60_000;

export interface BurstListener {
  changed(isOn: boolean): void;
  /** That flow's urgent work is held to a trickle from now on, until the flow has caught up. */
  heldBack(flow: string): void;
}

/** A flow's waiting work of normal priority, in queues that each have the oldest first. */
type Backlog = ReadonlyMap<string, ReadonlySet<{ readonly queuedAt: number }>>;

export class Bursts {
  isOn = false;
  readonly #heldBack = new WeakSet<Backlog>();

  constructor(private readonly listener: BurstListener) {}

  /** A burst ends well below the amount at which it begins, so that the news does not flap. */
  note(urgent: number, beginsAt: number): void {
    const isOn = urgent >= (this.isOn ? beginsAt / 4 : beginsAt);
    if (isOn !== this.isOn) this.listener.changed((this.isOn = isOn));
  }

  /** Only a burst starts this, since a replica that takes on many objects is behind in every flow. */
  holdsBack(flow: string, backlog: Backlog | undefined, now: number): boolean {
    if (!backlog || !(this.isOn || this.#heldBack.has(backlog))) return false;
    const isBehind = [...backlog.values()].some(([oldest]) => now - oldest!.queuedAt > BEHIND_AFTER_MS);
    if (!isBehind) this.#heldBack.delete(backlog);
    else if (!this.#heldBack.has(backlog)) {
      this.#heldBack.add(backlog);
      this.listener.heldBack(flow);
    }
    return isBehind;
  }
}
