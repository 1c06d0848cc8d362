// From `client.claim` to outputs in hand, against a warm pool and as a tenant.
import { connect, type Client } from '../../bootstrap/client/index.js';
import { SAMPLE_PROVIDER } from '../../bootstrap/load/sample.js';
import { readManifests } from '../support/control-plane/index.js';
import { TEAMS } from './rig/claims.js';
import { median, note, round, spread, type Settings } from './rig/figures.js';
import { Stand } from './rig/stand.js';

const PAUSE_MS = 150;
const TENANT = 'tenant';
const OUTPUTS = { address: '{{ resources[0].state.status.address }}' };

export function run(settings: Settings) {
  const size = settings.size ?? (settings.quick ? 5 : 30);
  return Stand.use({ replicas: settings.replicas ?? 1 }, async (stand) => {
    const plane = stand.backend.plane!;
    await plane.grant(TENANT, readManifests('deploy/examples/tenant/role.yaml')[0]!.rules as never);
    const open = () => connect({ kubeconfig: plane.kubeconfigFor(TENANT), namespace: TEAMS[0] });
    const offer = (spec: object) =>
      stand.api.patch(stand.names.reference('provider', SAMPLE_PROVIDER), { spec } as never);
    await stand.replicas.start();
    await using client = await open();

    note(`${size} claims with plain outputs, with a secret one too, and each by a new client`);
    await offer({ outputs: OUTPUTS });
    await measure(stand, size, () => claimWith(client, 'address'));
    const plain = await measure(stand, size, () => claimWith(client, 'address'));
    await offer({ secretOutputs: { password: 'secret-{{ guid }}' } });
    const secret = await measure(stand, size, () => claimWith(client, 'password'));
    const newClient = await measure(stand, size, async () => {
      await using fresh = await open();
      return await claimWith(fresh, 'password');
    });
    return { plain, secret, newClient };
  });
}

async function claimWith(client: Client, output: string) {
  const startedAt = performance.now();
  const { outputs, claim } = await client.claim(SAMPLE_PROVIDER, { lease: '1h' });
  const ms = performance.now() - startedAt;
  if (!outputs[output]) throw new Error(`The claim came without the output ${output}`);
  if (!claim.status?.resourcePool) throw new Error('A claim was not served warm');
  return { ms, name: claim.metadata.name };
}

/** The floor is sampled before each claim, so that both meet the same machine. A first round warms the code up. */
async function measure(stand: Stand, size: number, claim: () => ReturnType<typeof claimWith>) {
  await stand.fill(3);
  const [floors, waits]: [number[], number[]] = [[], []];
  for (const handle of await stand.floor.prepare(size)) {
    await stand.quiet(PAUSE_MS);
    floors.push(await stand.floor.bind([handle]));
    await stand.quiet(PAUSE_MS);
    const { ms, name } = await claim();
    waits.push(ms);
    await stand.api.delete(stand.names.reference('claim', name, TEAMS[0]));
    await stand.quiet(PAUSE_MS);
    await stand.fill();
  }
  return { outputsToFloor: round(median(waits) / median(floors)), outputsMs: spread(waits), floorMs: spread(floors) };
}
