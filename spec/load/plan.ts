// How long `poolkeeper plan` takes when every provider of a large catalogue is edited, and when one is.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { MACHINE_NAMESPACE, SAMPLE_PROVIDER, sampleProvider } from '../../bootstrap/load/sample.js';
import { Names } from '../../protocols/api/names.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { referenceTo } from '../../protocols/kubernetes/object.js';
import { MAIN } from '../support/site.js';
import { memoryBackend } from './rig/backend.js';
import { TEAMS } from './rig/claims.js';
import { mebibytes, note, round, secondsBetween, type Figures, type Settings } from './rig/figures.js';
import { Stand } from './rig/stand.js';

const CLAIMS_PER_PROVIDER = 5;
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error("\\n"+JSON.stringify(process.resourceUsage())))';
const names = new Names('poolboy');

export async function run(settings: Settings): Promise<Figures> {
  const claims = settings.size ?? (settings.quick ? 50 : 5000);
  const providers = Array.from({ length: Math.ceil(claims / CLAIMS_PER_PROVIDER) }, (_, index): any => ({
    ...sampleProvider(names),
    metadata: { name: `provider-${index}`, namespace: names.namespace },
  }));
  const model = await boundEnvironment();
  const backend = await memoryBackend();
  try {
    note(`storing ${providers.length} providers and ${claims} bound claims`);
    const api = await backend.client();
    for (const name of [names.namespace, MACHINE_NAMESPACE, ...TEAMS])
      await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    for (const provider of providers) await api.create(provider);
    for (let index = 0; index < claims; index++)
      await storeCopy(api, model, index, providers[index % providers.length].metadata.name);

    for (const { spec } of providers) {
      spec.override.spec.tier = 'gold';
      spec.updateFilters.push({ pathMatch: '/spec/tier' });
    }
    note('planning');
    return {
      providers: providers.length,
      claims,
      allEdited: await plan(backend.kubeconfig, providers, claims),
      oneEdited: await plan(backend.kubeconfig, providers.slice(0, 1), Math.ceil(claims / providers.length)),
    };
  } finally {
    await backend.close();
  }
}

/** A claim, its handle and its Machine as the operator leaves them. Copying them is much quicker than binding more. */
function boundEnvironment(): Promise<any[]> {
  return Stand.use({ replicas: 1, inMemory: true }, async (stand) => {
    await stand.replicas.start();
    const ticket = await stand.claims.create();
    await stand.reach('readyAt', [ticket]);
    await stand.quiet(1000);
    const claim = await stand.api.get(ticket.reference);
    return [claim, ...stand.handles.objects.values(), ...stand.machines.objects.values()];
  });
}

async function storeCopy(api: KubernetesApi, model: any[], index: number, provider: string): Promise<void> {
  const [claim, handle] = model;
  const changes: [string, string][] = [
    [`"${SAMPLE_PROVIDER}"`, `"${provider}"`],
    [`"${claim.metadata.name}"`, `"copy-${index}"`],
    [handle.metadata.name.replace(/^guid-/, ''), `copy${index}`],
  ];
  const copyOf = (value: object) =>
    JSON.parse(changes.reduce((json, [from, to]) => json.replaceAll(from, to), JSON.stringify(value)));
  const statuses = [];
  for (const { status, metadata, ...rest } of model) {
    const draft = copyOf({ ...rest, metadata: { ...metadata, uid: undefined, resourceVersion: undefined } });
    const stored = await api.create(draft);
    changes.push([metadata.uid, stored.metadata.uid]);
    statuses.push({ reference: referenceTo(stored), status });
  }
  for (const { reference, status } of statuses)
    await api.patch(reference, { status: copyOf(status) }, { subresource: 'status' });
}

async function plan(kubeconfig: string, files: object[], expected: number): Promise<Figures> {
  const [startedAt, serverBefore] = [performance.now(), process.cpuUsage()];
  const flags = ['-f', '-', '-o', 'json', '--kubeconfig', kubeconfig];
  const child = spawn(process.execPath, ['--import', REPORT_USAGE, MAIN, 'plan', ...flags]);
  child.stdin.end(files.map((file) => JSON.stringify(file)).join('\n---\n'));
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const [seconds, server] = [secondsBetween(startedAt), process.cpuUsage(serverBefore)];
  if (code !== 1) throw new Error(`plan exited with ${code}:\n${stderr}`);
  const patched = JSON.parse(stdout).patched.flatMap(({ objects }: any) => objects).length;
  if (patched !== expected) throw new Error(`plan found ${patched} patches, not ${expected}: ${stdout.slice(-2000)}`);
  const usage = JSON.parse(stderr.trim().split('\n').at(-1)!);
  return {
    patched,
    seconds,
    cpuSeconds: round((usage.userCPUTime + usage.systemCPUTime) / 1e6),
    serverCpuSeconds: round((server.user + server.system) / 1e6),
    rssMiB: mebibytes(1024 * usage.maxRSS),
  };
}
