// CPU for each request through poolkeeper's client and the generated one of @kubernetes/client-node.
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { startControlPlane } from '../support/control-plane/index.js';
import { inParallel, mediansOf, round, type Figures, type Settings } from './rig/figures.js';

const IN_FLIGHT = 8;
const ROUNDS = 5;

export async function run({ quick, size = quick ? 20 : 300 }: Settings) {
  const plane = await startControlPlane({ controllers: false });
  try {
    const [kind, metadata] = [
      { apiVersion: 'v1', kind: 'ConfigMap' },
      { name: 'sample', namespace: await plane.namespace() },
    ];
    await plane.apply([{ ...kind, metadata, data: { text: 'x'.repeat(2000) } }]);
    const config = new KubeConfig();
    config.loadFromFile(plane.kubeconfig);
    const generated = config.makeApiClient(CoreV1Api);

    const cpuMs = async (read: () => Promise<unknown>) => {
      const before = process.cpuUsage();
      await inParallel(size, IN_FLIGHT, read);
      const { user, system } = process.cpuUsage(before);
      return (user + system) / 1000 / size;
    };
    const readers = {
      ours: () => plane.api.get({ ...kind, ...metadata }),
      generated: () => generated.readNamespacedConfigMap(metadata),
    };
    const runs: Figures[] = [];
    while (runs.length < ROUNDS) {
      const run: Figures = {};
      for (const [name, read] of Object.entries(readers)) run[name] = round(await cpuMs(read), 3);
      runs.push(run);
    }
    const ms = mediansOf(runs) as Record<keyof typeof readers, number>;
    return { generatedToOurs: round(ms.generated / ms.ours, 1), cpuMsPerRequest: ms };
  } finally {
    await plane.stop();
  }
}
