// The tutorial's commands, taken from the page, and then the corners of `claim`, as the tenant that the page sets up.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { DEFAULT_DOMAIN, Names } from '../../../protocols/api/names.js';
import {
  describeCluster,
  eventually,
  findProgram,
  howToGet,
  uniqueName,
} from '../../support/control-plane/describe.js';
import { MAIN } from '../../support/site.js';

const blocksOf = (page: string, language: string): string[] =>
  [...readFileSync(page, 'utf8').matchAll(/^```(\w+)\n([^]*?)^```$/gm)].flatMap(([, each, text]) =>
    each === language ? text! : [],
  );

describeCluster('the tutorial', (cluster) => {
  // The control plane is shared, so the page's API group and namespaces get names of their own.
  const [domain, home, team] = [`${uniqueName('tutorial')}.example.com`, uniqueName('system'), uniqueName('team')];
  const ours = (text: string) =>
    text
      .replaceAll(DEFAULT_DOMAIN, domain)
      .replaceAll('poolkeeper-system', home)
      .replaceAll('team-a', team)
      .replaceAll('pkpool/', `resourcepools.${domain}/`)
      .replaceAll(/get pkclaim\b/g, `get resourceclaims.${domain}`);
  const [setUp, ...steps] = blocksOf('docs/tutorial.md', 'sh').map(ours);
  const folder = join(cluster.address.folder, uniqueName('tutorial'));
  const env = {
    PATH: '',
    HOME: folder,
    TMPDIR: folder,
    OPERATOR_DOMAIN: domain,
    METRICS_PORT: '0',
    KUBECONFIG: cluster.kubeconfig,
  };
  const claims = () => cluster.api.list<any>(new Names(home, domain).kinds.claim, { namespace: team });
  let operator: ReturnType<typeof start>;
  let page: Awaited<ReturnType<typeof sh>>;

  /** In a process group of its own, so that `kill` reaches all that it has started. */
  function start(script: string) {
    const child = spawn('sh', ['-ec', script], { cwd: folder, env, detached: true });
    const printed = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) child[name].on('data', (chunk) => (printed[name] += chunk));
    const ended = once(child, 'close').then(([code]) => ({ code, ...printed }));
    const kill = () => void (child.exitCode ?? child.signalCode ?? process.kill(-child.pid!, 'SIGKILL'));
    return { child, printed, ended, kill };
  }
  const sh = (script: string) => start(script).ended;

  beforeAll(async () => {
    const kubectl = await findProgram('kubectl');
    if (!kubectl) throw new Error(howToGet('kubectl'));
    const files = readdirSync('deploy/crds').map((name) => `deploy/crds/${name}`);
    for (const file of [...files, 'deploy/examples/tenant/role.yaml']) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), ours(readFileSync(file, 'utf8')));
    }
    // As `npm link` does.
    mkdirSync(join(folder, 'bin'));
    chmodSync(MAIN, 0o755);
    for (const name of Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).bin))
      symlinkSync(MAIN, join(folder, 'bin', name));
    env.PATH = [join(folder, 'bin'), dirname(kubectl), dirname(process.execPath), '/usr/bin', '/bin'].join(':');

    operator = start(setUp!);
    await eventually(() => {
      expect(operator.printed.stdout + operator.printed.stderr).toContain('"msg":"Ready"');
    });
    page = await sh(`${steps.join('\n')}\necho "$KUBECONFIG"`);
    if (page.code !== 0) throw new Error(page.stdout + page.stderr);
    env.KUBECONFIG = page.stdout.trim().split('\n').at(-1)!;
  });
  afterAll(() => operator?.kill());

  it('does what the page says, for a tenant who cannot read the provider', async () => {
    expect(page.stdout).toMatch(/^Testing fix-1 in preview-\w+$/m);
    expect(page.stdout).toMatch(/^The password for preview-\w+ is [a-z0-9]{24}$/m);
    expect(page.stdout).toMatch(/^pr-7 ends at \S+, in 2h30m\npr-7 released$/m);
    expect(page.stderr).not.toMatch(/warning/i);
    await eventually(async () => (await claims()).length === 0);
    expect((await sh(`kubectl get -n ${home} resourceproviders.${domain}`)).stderr).toContain('Forbidden');
  });

  it('shows the provider and the pool of the README', () => {
    expect(steps[0]).toContain(ours(blocksOf('README.md', 'yaml')[0]!));
  });

  it('forwards a signal, passes on the exit code and releases, also as a plugin of kubectl', async () => {
    const script = `trap "exit 7" TERM; echo "$CLAIM_BRANCH"; while :; do sleep 0.05; done`;
    const job = start(`exec kubectl poolkeeper claim preview --name job -p "branch=it's \\$HOME" -- sh -c '${script}'`);
    onTestFinished(job.kill);
    await eventually(() => job.printed.stdout !== '');
    job.child.kill('SIGTERM');
    expect(await job.ended).toMatchObject({
      code: 7,
      stdout: "it's $HOME\n",
      stderr: expect.stringContaining('job released'),
    });
    await eventually(async () => (await claims()).length === 0);
  });

  it('frees the environment after kill -9, and meanwhile serves a set, an attachment and a failure', async () => {
    const job = start(`exec poolkeeper claim preview --name killed --lease 5s -- sh -c 'echo up; exec sleep 60'`);
    onTestFinished(job.kill);
    await eventually(() => job.printed.stdout !== '');
    job.kill();

    const seats = await sh(`poolkeeper claim preview --name april --count 2 -p branch==1+1 -o csv`);
    expect(seats.stdout.split('\r\n').slice(0, 3)).toEqual([
      '"claim-name","claim-state","claim-end","branch","namespace","password"',
      expect.stringMatching(/^"april-0","ready","\S+Z","'=1\+1","preview-\w+","\w{24}"$/),
      expect.stringMatching(/^"april-1","ready"/),
    ]);
    const attached = await sh('poolkeeper claim preview --name april-0 -- no-such-program');
    expect(attached).toMatchObject({
      code: 127,
      stderr: expect.stringContaining('april-0 was there before, and stays'),
    });
    const failed = await sh('eval "$(poolkeeper claim preview -p brnach=x -o env)"; echo went on');
    expect(failed).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('No such parameter brnach') });
    expect((await sh('poolkeeper release april')).stdout).toBe('april released\n');
    await eventually(async () => (await claims()).length === 0);
  });
});
