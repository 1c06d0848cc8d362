// Everything that goes wrong. Most faults last a while and end by themselves; `heal` ends the rest.
import { route } from '../../protocols/testing/api/router.js';
import type { Fault, RequestInfo } from '../../protocols/testing/api/server.js';
import type { HttpRequest } from '../../protocols/kubernetes/transport.js';
import type { Steering } from './plan.js';
import type { Process } from './process.js';
import type { Play } from './scenario.js';
import type { Site } from './site.js';

interface Mishap {
  readonly weight: number;
  readonly isEssential?: boolean;
  readonly needsBus?: boolean;
  strike(victim: Process): void;
}

/** Longer than a request's timeout, so that a request can arrive after its sender has given up. */
const LONGEST_MS = 40_000;

const isWrite = ({ verb }: RequestInfo): boolean => verb !== 'get' && verb !== 'list' && verb !== 'watch';

export class Faults {
  readonly mishaps: Readonly<Record<string, Mishap>>;
  readonly #site: Site;
  readonly #targets: NonNullable<Play['delicate']>;
  readonly #steering: Steering | undefined;
  readonly #endings = new Set<() => void>();
  /** Targets at which an ambush waits. */
  #ambushes: string[] = [];

  constructor(site: Site, targets: Play['delicate'] = {}, steering?: Steering) {
    this.#site = site;
    this.#targets = { write: isWrite, ...targets };
    this.#steering = steering;
    site.preparations.push((process) => (process.sending = (request) => this.#sending(process, request)));
    const all = Object.entries({ ...this.#ofProcesses(), ...this.#ofTheBus(), ...this.#ofTheApi() });
    this.mishaps = Object.fromEntries(all.filter(([, { needsBus }]) => site.plan.hasBus || !needsBus));
  }

  strike(name: string): void {
    const victim = this.#site.dice.pick(this.#site.running);
    if (!victim) return;
    this.#site.record.note(`fault ${name} at ${victim.name}`);
    this.mishaps[name]!.strike(victim);
  }

  heal(): void {
    this.#ambushes = [];
    for (const end of [...this.#endings]) end();
    this.#site.network.heal();
    this.#site.calmBus();
  }

  #ofProcesses(): Record<string, Mishap> {
    const site = this.#site;
    const { dice, plan } = site;
    return {
      crash: { weight: 2, strike: (victim) => site.crash(victim) },
      freeze: { weight: 3, strike: (victim) => this.#freeze(victim) },
      // Waits for the next delicate request of one sort, whoever sends it.
      ambush: {
        weight: 8,
        isEssential: true,
        strike: () => void this.#ambushes.push(dice.pick(this.#steering?.targets ?? Object.keys(this.#targets))!),
      },
      clockJump: {
        weight: 1,
        strike: (victim) => void (victim.skewMs = dice.int(-plan.clockErrorMs, plan.clockErrorMs)),
      },
    };
  }

  #ofTheBus(): Record<string, Mishap> {
    const { dice, network } = this.#site;
    // The network mends as a whole, so one ending cuts the others short.
    const lasting = (weight: number, begin: (address: string) => void): Mishap => ({
      weight,
      needsBus: true,
      strike: ({ bus }) => {
        begin(bus!.address);
        this.#until(() => (network.heal(), this.#site.calmBus()), 2000);
      },
    });
    return {
      partition: lasting(3, (address) => network.partition([address, dice.pick(this.#site.processes)!.bus!.address])),
      busCut: lasting(1, (address) => network.disconnect(address)),
      busMute: lasting(2, (address) => network.mute(address)),
      busOutage: lasting(1, () => (network.down(), dice.chance(0.5) && network.wipe())),
      rosterOutage: lasting(1, () => (network.rosterAvailable = false)),
      lossyBus: lasting(3, () => {
        const [drop, double] = [dice.pick([0, 0.1, 0.4]), dice.pick([0, 0.1, 0.4])];
        network.faults = { drop, double, delayMs: [1, dice.span(10, 8000)] };
      }),
    };
  }

  #ofTheApi(): Record<string, Mishap> {
    const site = this.#site;
    const { dice, server } = site;
    /** Now and then all watches, else those of about a third of the kinds. */
    const someWatches = (): ((watch: RequestInfo) => boolean) => {
      if (this.#steering?.watched) return ({ resource }) => resource === this.#steering!.watched;
      const [isAll, chosen] = [dice.chance(0.3), new Map<string, boolean>()];
      return ({ resource }) =>
        isAll || (chosen.get(resource) ?? chosen.set(resource, dice.chance(0.35)).get(resource)!);
    };
    const failing = (weight: number, faultOf: (request: RequestInfo) => Fault | undefined): Mishap => ({
      weight,
      strike: ({ transport }) => {
        const rate = dice.pick([0.1, 0.3, 0.8]);
        transport.intercept = (request) => (dice.chance(rate) ? faultOf(request) : undefined);
        this.#until(() => (transport.intercept = undefined));
      },
    });
    // Only the API server is lost: the bus goes on, so the victims stay members.
    const cutOff = (victims: Process[], leastMs?: number): void => {
      const how = dice.pick(['disconnect', 'dropSilently'] as const)!;
      for (const { transport } of victims) transport[how]();
      this.#until(() => victims.forEach(({ transport, state }) => state === 'ended' || transport.reconnect()), leastMs);
    };
    return {
      laggingWatch: {
        weight: 5,
        strike: ({ transport }) => {
          const [isLagging, lagMs] = [someWatches(), dice.span(100, 20_000)];
          transport.watchLagMs = (watch) => (isLagging(watch) ? lagMs : 0);
          this.#until(() => (transport.watchLagMs = 0), 2000);
        },
      },
      expiredWatch: { weight: 2, strike: ({ transport }) => transport.expireWatches(someWatches()) },
      silentWatch: {
        weight: 1,
        strike: ({ transport }) => {
          transport.silenceWatches(someWatches());
          if (dice.chance(0.8)) this.#until(() => transport.closeWatches(), 2000);
        },
      },
      compaction: { weight: 1, strike: ({ transport }) => (server.compact(), transport.closeWatches(someWatches())) },
      apiCut: { weight: 1, strike: (victim) => cutOff([victim]) },
      // Long enough for its shards to move, and to come back.
      longApiCut: { weight: 2, strike: (victim) => cutOff([victim], 10_000) },
      apiOutage: { weight: 0.5, strike: () => cutOff(site.processes) },
      refusals: failing(3, (request) => {
        const refuse = dice.pick(isWrite(request) && request.verb !== 'create' ? [409, 429, 500] : [429, 500]);
        return { refuse, retryAfterSeconds: refuse === 429 ? 1 : undefined };
      }),
      lostReplies: failing(3, (request) => (isWrite(request) ? this.#lostReply() : undefined)),
      slowApi: failing(2, () => ({ [dice.pick(['delayMs', 'replyDelayMs'])]: dice.span(20, 8000) })),
    };
  }

  #lostReply(): Fault {
    return { loseReply: this.#site.dice.pick<Fault['loseReply']>([true, true, 500, 504, 'hang']) };
  }

  #freeze(victim: Process): void {
    const { record } = this.#site;
    record.note(`${victim.name} freezes`);
    victim.freeze();
    this.#until(() => (record.note(`${victim.name} thaws`), victim.thaw()), 2000);
  }

  #until(end: () => void, leastMs = 200): void {
    const ending = (): void => void (this.#endings.delete(ending) && end());
    this.#endings.add(ending);
    this.#site.clock.after(this.#site.dice.span(leastMs, LONGEST_MS), ending);
  }

  #sending(process: Process, request: HttpRequest): (() => void) | undefined {
    if (this.#ambushes.length === 0 || process.isFrozen) return undefined;
    const site = this.#site;
    const { info } = route(request, process.name);
    const index = this.#ambushes.findIndex((target) => this.#targets[target]!(info, request.body ?? ''));
    if (index < 0) return undefined;
    const [target] = this.#ambushes.splice(index, 1);
    const befall = (fault: Fault): void => void process.transport.fail(() => true, fault);
    const late = (): void => befall({ delayMs: site.dice.span(500, LONGEST_MS) });
    const ways: Record<string, () => (() => void) | void> = {
      freezeBefore: () => this.#freeze(process),
      freezeAfter: () => () => this.#freeze(process),
      crashBefore: () => site.crash(process),
      crashAfter: () => () => site.crash(process),
      late,
      lateAndCrash: () => (late(), () => site.crash(process)),
      lostReply: () => befall(this.#lostReply()),
    };
    const way = site.dice.chance(0.3) ? 'freezeBefore' : site.dice.pick(Object.keys(ways))!;
    site.record.note(`ambush ${way} at ${target} of ${info.name} by ${process.name}`);
    return ways[way]!() ?? undefined;
  }
}
