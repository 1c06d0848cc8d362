// takeover/cluster.json is a cluster as Poolboy v1.17.3 left it, from model-written inputs.
import { execFile } from 'node:child_process';
import { delimiter, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { DEFAULT_DOMAIN, Names } from '../../../protocols/api/names.js';
import {
  describeCluster,
  eventually,
  findProgram,
  startControlPlane,
  until,
} from '../../support/control-plane/describe.js';
import { sharedFile } from '../../support/shared.js';
import { crdsFor, OperatorProcess } from '../../support/site.js';

const POOLBOY_CRDS = sharedFile('compat/poolboy-crds.json', "the takeover on Poolboy's own CRDs");
const RESTORE = fileURLToPath(new URL('takeover/restore.mjs', import.meta.url));
const names = new Names('poolboy');

// The fixture has fixed, cluster-wide names, so it gets a control plane of its own.
describeCluster(`taking over from Poolboy, on ${POOLBOY_CRDS ? 'its' : 'our'} CRDs (O24)`, () => {
  let plane: Awaited<ReturnType<typeof startControlPlane>>;
  let operator: OperatorProcess;
  let restore: (...args: string[]) => Promise<{ stdout: string }>;
  const claim = (namespace: string, name: string): Promise<any> =>
    plane.api.get(names.reference('claim', name, namespace));

  beforeAll(async () => {
    plane = await startControlPlane();
    const PATH = [dirname((await findProgram('kubectl'))!), process.env.PATH].join(delimiter);
    const env = { PATH, KUBECONFIG: plane.kubeconfig, KUBECACHEDIR: plane.address.folder };
    restore = (...args) => promisify(execFile)(process.execPath, [RESTORE, ...args], { env });
    await plane.apply(crdsFor(DEFAULT_DOMAIN, POOLBOY_CRDS));
    await restore();
    await plane.grant('operator');
    const intervals = { MANAGE_CLAIMS_INTERVAL: '1', MANAGE_HANDLES_INTERVAL: '1', MANAGE_POOLS_INTERVAL: '1' };
    operator = await new OperatorProcess({
      KUBECONFIG: plane.kubeconfigFor('operator'),
      OPERATOR_NAMESPACE: 'poolboy',
      ...intervals,
    }).ready();
  });

  afterAll(async () => {
    await operator?.stop('SIGKILL');
    await plane?.stop();
  });

  it('settles, with nothing created, deleted or rebound, and then makes no requests', async () => {
    await until(async () => (await claim('user-4', 'app-running')).status.ready);
    // Quiet for three whole intervals.
    let [count, since] = [-1, 0];
    await eventually(() => {
      const now = plane.requestsOf('operator').length;
      if (now !== count) [count, since] = [now, Date.now()];
      return Date.now() - since > 3000;
    });
    expect((await restore('--check')).stdout).toMatch(/^intact: checked 15 claims, 17 handles, 25 managed/);
    const changes = plane
      .requestsOf('operator')
      .filter(({ verb, resource }) => ['create', 'delete'].includes(verb) && resource !== 'events');
    expect(changes).toEqual([]);
    expect(operator.output).not.toContain('"level":"error"');
  });

  it('says why each claim that Poolboy left unbound still is', async () => {
    const reasonOf = async (namespace: string, name: string) =>
      (await claim(namespace, name)).status.conditions[0].reason;
    expect(await reasonOf('user-2', 'db-invalid')).toBe('InvalidParameters');
    expect(await reasonOf('user-3', 'db-future')).toBe('NotStarted');
    expect(await reasonOf('user-3', 'large-pending')).toBe('ApprovalPending');
    expect(await reasonOf('user-2', 'seat-waiting')).toBe('WaitingForHandle');
  });

  it('binds a new claim to a handle that Poolboy warmed', async () => {
    const warm = (await plane.api.list(names.kinds.handle)).map(({ metadata }) => metadata.name);
    await plane.api.create<any>({
      ...names.kinds.claim,
      metadata: { name: 'new', namespace: 'user-3' },
      spec: { provider: { name: 'sandbox' } },
    });
    await until(async () => (await claim('user-3', 'new')).status?.ready);
    const { status } = await claim('user-3', 'new');
    expect(warm).toContain(status.resourceHandle.name);
    expect(status.resources[2].state.subjects[0].name).toBe('user-3');
  });
});
