// How many watches a replica keeps open when every handle has a namespace of its own.
import { inParallel, note, times, type Settings } from './rig/figures.js';
import { Stand } from './rig/stand.js';

export function run({ quick, size = quick ? 200 : 1000 }: Settings) {
  return Stand.use(
    { replicas: 1, inMemory: true, machineNamespace: '{{ resource_claim.spec.provider.parameterValues.user }}' },
    async (stand) => {
      const spaces = times(size, (index) => `space-${index}`);
      const watches = stand.backend.watches!;
      const claimIn = async (some: string[]) => {
        await inParallel(some.length, 50, async (index) => {
          await stand.reach('readyAt', [await stand.claims.create({ user: some[index] })]);
        });
        await stand.quiet(1000);
        return watches().open;
      };

      await stand.addNamespaces(spaces);
      const cost = stand.meter();
      await stand.replicas.start();
      const openWithNone = watches().open;
      note(`binding ${size} claims`);
      const tenth = Math.ceil(size / 10);
      const [openWithTenth, openWithAll] = [await claimIn(spaces.slice(0, tenth)), await claimIn(spaces.slice(tenth))];
      const namespaces = new Set([...stand.machines.objects.values()].map(({ metadata }) => metadata.namespace)).size;
      const [mostOpen, everOpened] = [watches().most, cost().watchesOpened];
      return { namespaces, openWithNone, openWithTenth, openWithAll, mostOpen, everOpened };
    },
  );
}
