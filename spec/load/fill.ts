// Filling an empty pool, against the benchmark making the same writes itself: for each member it creates the handle and
// its Machine, and writes the handle's status. In both, the stand marks each Machine as running.
import { MACHINE } from '../../bootstrap/load/sample.js';
import type { Handle, State } from '../../protocols/api/resources.js';
import { referenceTo } from '../../protocols/kubernetes/object.js';
import { forReplicaCounts, inParallel, note, round, secondsBetween, type Settings } from './rig/figures.js';

import { Stand } from './rig/stand.js';

const WIDTH = 32;
const WARM_UP = 64;

export function run(settings: Settings) {
  const size = settings.size ?? (settings.quick ? 60 : 1000);
  return forReplicaCounts(settings, (replicas) =>
    Stand.use({ replicas }, async (stand) => {
      await stand.replicas.start();
      await stand.fill(WARM_UP);
      await stand.quiet(1000);

      note(`adding ${size} members on ${replicas}`);
      const [cost, cpuBefore, startedAt] = [stand.meter(), await stand.replicas.cpuSeconds(), performance.now()];
      await stand.fill(WARM_UP + size);
      const fillSeconds = secondsBetween(startedAt);
      const perMember = cost(size);
      const cpuMsPerMember = round((1000 * ((await stand.replicas.cpuSeconds()) - cpuBefore)) / size);
      await stand.replicas.stop('SIGTERM');

      note('making the same writes bare');
      const bareSeconds = await fillBare(stand, size);
      return {
        members: size,
        fillToBare: round(fillSeconds / bareSeconds),
        fillSeconds,
        bareSeconds,
        cpuMsPerMember,
        perMember,
      };
    }),
  );
}

/** The bodies are those of a real member. The replicas have stopped, so that their watches do not slow it. */
async function fillBare(stand: Stand, size: number): Promise<number> {
  const { api, names } = stand;
  const [handle] = stand.handles.objects.values();
  const [machine] = stand.machines.objects.values();
  const like = ({ metadata: { namespace, labels, annotations, finalizers } }: Handle | State, name: string) => ({
    name,
    namespace,
    labels,
    annotations,
    finalizers,
  });
  const resourcePool = names.reference('pool', 'bare');
  const startedAt = performance.now();
  await inParallel(size, WIDTH, async (index) => {
    const name = `guid-bare-${index}`;
    const spec = { ...handle!.spec, resourcePool };
    const made = await api.create<Handle>({ ...names.kinds.handle, metadata: like(handle!, name), spec });
    await api.create<State>({ ...MACHINE, metadata: like(machine!, name), spec: machine!.spec });
    await api.patch(referenceTo(made), { status: handle!.status } as object, { subresource: 'status' });
  });
  await stand.until('every Machine to run', () => {
    const machines = [...stand.machines.objects.values()];
    return machines.length === WARM_UP + 2 * size && machines.every(({ status }) => status);
  });
  return secondsBetween(startedAt);
}
