import { expect, it } from 'vitest';
import { FAILOVER, runDemo, STORY } from '../../demo/run-demo.js';
import { describeCluster, locateProgram } from '../../support/control-plane/describe.js';

// It starts servers of its own. The shared ones only show that they can be had.
describeCluster('the demo', () => {
  it('runs three replicas on real servers, kills one, and cleans up', { timeout: 240_000 }, async () => {
    const demo = runDemo(['--replicas', '3'], process.env);
    await demo.endsCleanly();
    expect(demo.output).toContain('etcd and kube-apiserver are up');
    expect(demo.output).toMatch(STORY);
    expect(demo.output).toMatch(FAILOVER);
    if (locateProgram('nats-server'))
      expect(demo.output).toMatch(/poolkeeper status[^]*replica-3 .* active[^]*Claims in/);
  });
});
