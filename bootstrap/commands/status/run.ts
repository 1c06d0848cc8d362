import type { Names } from '../../../protocols/api/names.js';
import type { Bus } from '../../../protocols/bus/bus.js';
import { connectNats } from '../../../protocols/bus/connect-nats.js';
import { natsOptionsFrom, type NatsOptions } from '../../../protocols/bus/nats-options.js';
import { isForbidden } from '../../../protocols/kubernetes/errors.js';
import { sleep } from '../../../protocols/runtime/clock.js';
import { installationId } from '../../config.js';
import { openApi, type ConnectionFlags, type OpenApi } from '../connection.js';
import { screenOf } from '../layout.js';
import { printJson, type OutputFlags } from '../output.js';
import { displayFor } from './display.js';
import { describeLeader } from './leader.js';
import { followHoldings, readHoldings } from './holdings.js';
import { overviewOf, type Holdings } from './overview.js';
import { followReplicas, readReplicas, unknownReplicas } from './replicas.js';
import { statusText } from './text.js';

export interface StatusFlags extends ConnectionFlags, OutputFlags {
  readonly watch?: boolean;
  readonly namespace?: string;
  readonly all?: boolean;
  readonly natsUrl?: string;
}

/** The screen is drawn from memory, so this costs no request. */
const FRAME_MS = 250;

/** Gives the exit code. */
export async function run(flags: StatusFlags): Promise<number> {
  const nats = natsOptionsFrom({ ...process.env, ...(flags.natsUrl && { NATS_URL: flags.natsUrl }) });
  const open = await openApi(flags);
  let bus: Bus | string | undefined;
  try {
    const holdings = await readHoldings(open, flags.namespace || undefined);
    const leader = nats || flags.watch ? undefined : await describeLeader(open, holdings.names);
    bus = leader ?? (await openBus(open, holdings.names, nats));
    return await (flags.watch ? watch : print)(open, holdings, bus, flags);
  } finally {
    open.api.close();
    if (typeof bus === 'object') await bus.close();
  }
}

/** The bus, or why there is none. */
async function openBus({ api, runtime }: OpenApi, names: Names, nats: NatsOptions | undefined): Promise<Bus | string> {
  if (!nats) return 'Not known without NATS: give --nats-url or NATS_URL. A single replica may run without it.';
  try {
    const installation = await installationId(api, names, process.env);
    return await connectNats({ ...nats, installation, member: 'poolkeeper-status' }, runtime);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    return `Not known: you may not read the namespace ${names.namespace}, whose uid names the installation on NATS.`;
  }
}

async function print(
  { runtime: { clock } }: OpenApi,
  holdings: Holdings,
  bus: Bus | string,
  flags: StatusFlags,
): Promise<number> {
  const replicas = typeof bus === 'string' ? unknownReplicas(bus) : await readReplicas(bus, clock);
  const overview = overviewOf(holdings, replicas, clock.now());
  if (flags.output === 'json') printJson(overview);
  else process.stdout.write(`${statusText(screenOf(), overview, clock.now(), flags.all).join('\n')}\n`);
  return overview.ok ? 0 : 1;
}

async function watch(
  { api, runtime: { clock } }: OpenApi,
  first: Holdings,
  bus: Bus | string,
  flags: StatusFlags,
): Promise<number> {
  const following = followHoldings(api, first);
  const replicas = typeof bus === 'string' ? () => unknownReplicas(bus) : followReplicas(bus, clock);
  const ending = new AbortController();
  const end = (): void => ending.abort();
  process.once('SIGINT', end).once('SIGTERM', end);
  const display = displayFor(flags);
  try {
    while (!ending.signal.aborted) {
      const [began, now] = [clock.monotonic(), clock.now()];
      display.show({ ...overviewOf(following.current(), replicas(), now), stale: following.trouble() }, now);
      // A very large installation gets fewer frames, so that drawing never takes more than a tenth of the time.
      await sleep(clock, Math.max(FRAME_MS, 9 * (clock.monotonic() - began)), ending.signal);
    }
    return 0;
  } finally {
    display.close();
    process.off('SIGINT', end).off('SIGTERM', end);
  }
}
