// The chart's NATS servers as real processes. Only addresses and the data folder differ from a pod's.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, findProgram, freePorts, howToGet, Processes } from '../control-plane/index.js';
import type { Rendered } from './helm.js';

export async function startBundledNats(chart: Rendered) {
  const program = await findProgram('nats-server');
  if (!program) throw new Error(howToGet('nats-server'));
  const { metadata, spec } = chart.get('StatefulSet');
  const [container] = spec.template.spec.containers;
  const free = await freePorts(spec.replicas * container.ports.length);
  const pods = Array.from({ length: spec.replicas }, (_, ordinal) => ({
    name: `${metadata.name}-${ordinal}`,
    addresses: new Map<string, string>(
      container.ports.flatMap(({ name, containerPort }: any) => {
        const address = `127.0.0.1:${free.pop()}`;
        return [name, `:${containerPort}`].map((key) => [key, address]);
      }),
    ),
  }));
  const resolve = (host: string, port: string) =>
    pods.find(({ name }) => host === `${name}.${spec.serviceName}.${metadata.namespace}.svc`)!.addresses.get(port);

  const processes = new Processes();
  for (const { name, addresses } of pods) {
    const file = join(processes.folder, `${name}.conf`);
    const config = chart
      .get('ConfigMap', metadata.name)
      .data['nats.conf'].replace(/(?<="):\d+/g, (port: string) => addresses.get(port))
      .replace('"/data"', JSON.stringify(join(processes.folder, name)));
    writeFileSync(file, config);
    const env = Object.entries(chart.env('StatefulSet', name)).map(
      ([key, value]) => `${key}=${value.replace(/@([^:]+)(:\d+)/, (_, host, port) => `@${resolve(host, port)}`)}`,
    );
    processes.start(name, '/usr/bin/env', [...env, program, '--config', file]);
  }

  /** What each server answers to its readiness probe. */
  const probe = () =>
    Promise.all(
      pods.map(async ({ name, addresses }): Promise<any> => {
        const { port, path } = container.readinessProbe.httpGet;
        const response = await fetch(`http://${addresses.get(port)}${path}`).catch(() => undefined);
        if (!response?.ok) throw new Error(`${name} is not ready: ${processes.lastWords(name)}`);
        return response.json();
      }),
    );
  await eventually(probe).catch(async (error) => {
    await processes.close();
    throw error;
  });
  return { servers: pods.map(({ addresses }) => addresses.get('client')!), probe, stop: () => processes.close() };
}
