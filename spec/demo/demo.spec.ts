import { describe, expect, it } from 'vitest';
import { command as status } from '../../bootstrap/commands/status.js';
import { runCommand } from '../bootstrap/commands/run-command.js';
import { eventually } from '../support/control-plane/eventually.js';
import { FAILOVER, runDemo, STORY } from './run-demo.js';

describe('the demo, where no servers can be had', () => {
  it(
    'says so, runs on the in-memory API, stays up with --keep, and cleans up on Ctrl-C',
    { timeout: 150_000 },
    async () => {
      const demo = runDemo(['--keep'], { POOLKEEPER_NO_INSTALL: '1', POOLKEEPER_CACHE: '/nonexistent' });
      await eventually(() => demo.output.includes('status --watch') || demo.child.exitCode !== null, {
        timeoutMs: 120_000,
      });
      expect(demo.output).toMatch(/was not found: .* The demo runs on the in-memory API instead/);
      expect(demo.output).toMatch(STORY);

      const kubeconfig = /KUBECONFIG=(\S+)/.exec(demo.output)![1]!;
      expect((await runCommand(status, '--kubeconfig', kubeconfig)).stdout).toMatch(/ previews +█+ +3\/3/);
      const [, origin, token] = /(http:\S+)\/#token=([\w-]+)/.exec(demo.output)!;
      const update = await fetch(`${origin}/api/update`, { headers: { Authorization: `Bearer ${token}` } });
      expect((await update.json()).overview.catalogue).toContainEqual(expect.objectContaining({ name: 'preview' }));
      demo.child.kill('SIGINT');
      await demo.endsCleanly();
    },
  );

  it('kills one of three replicas on the in-memory bus, and claims still bind', { timeout: 150_000 }, async () => {
    const demo = runDemo(['--in-memory', '--replicas', '3'], {});
    await demo.endsCleanly();
    expect(demo.output).toMatch(FAILOVER);
  });
});
