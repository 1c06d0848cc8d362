// CPU for each request through poolkeeper's client, and through the generated one of @kubernetes/client-node.
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { startControlPlane } from '../support/control-plane/index.js';
import { inParallel, median, round, type Settings } from './rig/figures.js';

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
    const [ours, theirs]: [number[], number[]] = [[], []];
    for (let turn = 0; turn < ROUNDS; turn++) {
      ours.push(await cpuMs(() => plane.api.get({ ...kind, ...metadata })));
      theirs.push(await cpuMs(() => generated.readNamespacedConfigMap(metadata)));
    }
    return {
      generatedToOurs: round(median(theirs) / median(ours), 1),
      cpuMsPerRequest: { ours: round(median(ours)), generated: round(median(theirs)) },
    };
  } finally {
    await plane.stop();
  }
}
