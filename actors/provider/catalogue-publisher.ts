// Keeps a CatalogueEntry for each provider that opts in (P72). It is an extra: without the CRD or the grant it warns,
// and all else goes on.
import { catalogueKind, type CatalogueEntry, type Offer } from '../../protocols/api/catalogue.js';
import { canonical, type JsonObject } from '../../protocols/json/value.js';
import { referenceTo } from '../../protocols/kubernetes/object.js';
import type { Timer } from '../../protocols/runtime/clock.js';
import { messageOf } from '../../protocols/runtime/log.js';
import type { Replica } from '../replica/replica.js';
import { isPublished, offerOf } from '../rules/catalogue/offer.js';

/** The least pause between two rounds, and so the least time between two writes of an entry. */
const INTERVAL_MS = 2000;
/** How long an entry stays as someone else left it, and how long a failed round is not repeated. */
const REPAIR_MS = 60_000;
const SHARD_KEY = 'catalogue';
const CALL = { priority: 'background' } as const;
const NOTHING = canonical([]);

export function addCataloguePublisher(replica: Replica): void {
  const { kernel, names, providers, pools } = replica;
  const { api, runtime } = kernel;
  const { clock, log } = runtime;
  const kind = catalogueKind(names);
  let timer: Timer | undefined;
  let isInUse = false;
  /** Something that a round reads has changed since the last look began. */
  let hasNews = false;
  let pauseEndsAt = 0;
  /** What the last round set out to publish, and when one is due even if that is still wanted. */
  let last: { offers: string; repeatAt: number; fault?: string } | undefined;

  function lookIn(ms: number): void {
    timer?.cancel();
    if (!kernel.isStopping) timer = clock.after(ms, () => void look());
  }
  /** There is no timer before the start, nor during a look, which takes up the news when it ends. */
  function wake(): void {
    if (timer && !hasNews) lookIn(Math.max(0, pauseEndsAt - clock.monotonic()));
    hasNews = true;
  }
  providers.subscribe(({ after }) => {
    isInUse ||= after?.object.spec.catalogue !== undefined;
    if (isInUse) wake();
  });
  pools.subscribe(() => isInUse && wake());
  kernel.ownership.subscribe(wake);
  // Even if no provider opts in, the last one that did may have gone while no operator ran.
  kernel.add({ load: () => Promise.resolve(lookIn(0)), stop: () => timer?.cancel() });

  async function look(): Promise<void> {
    [timer, hasNews] = [undefined, false];
    // No event says that the kernel has become ready.
    const awaitsKernel = isInUse && !kernel.isReady;
    if (kernel.isReady && kernel.group.owns(SHARD_KEY)) {
      await round();
      pauseEndsAt = clock.monotonic() + INTERVAL_MS;
    } else last = undefined;
    const untilRepair = Math.min(REPAIR_MS, (last?.repeatAt ?? Infinity) - clock.monotonic());
    lookIn(hasNews || awaitsKernel ? INTERVAL_MS : Math.max(INTERVAL_MS, untilRepair));
  }

  async function round(): Promise<void> {
    const wanted = wantedOffers();
    const offers = canonical([...wanted]);
    const isWaiting = last && clock.monotonic() < last.repeatAt;
    if (isWaiting && (last!.fault || last!.offers === offers)) return;
    const fault = await publish(wanted).then(() => undefined, messageOf);
    if (fault && fault !== last?.fault && offers !== NOTHING)
      log.warn({ error: fault }, 'Could not publish the catalogue, which needs the CatalogueEntry CRD and a grant');
    last = { offers, fault, repeatAt: isInUse ? clock.monotonic() + REPAIR_MS : Infinity };
    if (!isInUse) last.fault = undefined;
  }

  function wantedOffers(): Map<string, Offer> {
    const context = replica.context();
    const allPools = [...pools.entries()].map(({ object }) => object);
    const published = [...providers.entries()].map(({ object }) => object).filter(isPublished);
    return new Map(published.map((provider) => [provider.metadata.name, offerOf(context, provider, allPools)]));
  }

  /** One entry that is refused keeps no other from being written. */
  async function publish(wanted: Map<string, Offer>): Promise<void> {
    const stored = new Map((await api.list<CatalogueEntry>(kind, {}, CALL)).map((one) => [one.metadata.name, one]));
    const failures: unknown[] = [];
    for (const name of new Set([...stored.keys(), ...wanted.keys()]))
      await write(name, stored.get(name), wanted.get(name)).catch((error: unknown) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  }

  async function write(name: string, entry: CatalogueEntry | undefined, offer: Offer | undefined): Promise<void> {
    const spec = offer && (JSON.parse(JSON.stringify(offer)) as Offer & JsonObject);
    if (!spec) await api.delete(referenceTo(entry!), { ...CALL, uid: entry!.metadata.uid });
    else if (!entry) await api.create<CatalogueEntry>({ ...kind, metadata: { name }, spec }, CALL);
    else if (canonical(entry.spec) !== canonical(spec)) await api.replace({ ...entry, spec }, CALL);
  }
}
