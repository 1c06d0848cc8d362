import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { describeCluster } from '../../support/control-plane/describe.js';
import { CHECKOUT, installPackage } from '../../support/installed.js';
import { Site } from '../../support/site.js';

const run = promisify(execFile);

describeCluster('installed outside the checkout', (cluster) => {
  async function works(project: string) {
    const root = join(project, 'node_modules/poolkeeper');
    const site = await Site.create(cluster, { crds: join(root, 'deploy/crds') });
    onTestFinished(() => site.stop());
    await site.create('provider', 'thing', {
      template: { enable: true },
      override: { ...site.thing, metadata: { name: 'x-{{ guid }}', namespace: site.team } },
    });
    await site.run({}, [join(project, 'node_modules/.bin/poolkeeper')]);
    const claim = await site.create('claim', 'a', { provider: { name: 'thing' } });
    const { status } = await site.until(claim, ({ status }) => status?.resources?.[0].state);
    expect(status.resources[0].state.metadata.name).toBe(status.resourceHandle.name.replace('guid', 'x'));

    expect(existsSync(join(root, 'dist/bootstrap/console/assets/index.html'))).toBe(true);

    const script =
      "import { render } from 'poolkeeper/templates'; console.log(render('{{ n + 1 }}', { variables: { n: 1 } }))";
    expect((await run(process.execPath, ['--input-type=module', '-e', script], { cwd: project })).stdout).toBe('2\n');
  }

  it('from npm pack, it binds a claim and renders a template', async () => works((await installPackage()).project));

  // This installs the last commit, not the working tree. npm installs every build tool for that, which takes minutes.
  it.runIf(process.env.SLOW_SPECS && existsSync(join(CHECKOUT, '.git')))(
    'from a git+file: URL, it does the same',
    { timeout: 300_000 },
    async () => {
      const project = mkdtempSync(join(tmpdir(), 'poolkeeper-git-'));
      onTestFinished(() => rmSync(project, { recursive: true, force: true }));
      writeFileSync(join(project, 'package.json'), '{"private": true}');
      await run('npm', ['install', '--prefer-offline', `git+${pathToFileURL(CHECKOUT).href.replace(/\/$/, '')}`], {
        cwd: project,
      });
      await works(project);
    },
  );
});
