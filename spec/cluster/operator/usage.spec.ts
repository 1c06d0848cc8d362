import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { describeCluster, eventually } from '../../support/control-plane/describe.js';
import { Site } from '../../support/site.js';
import { thingProvider } from '../../support/world.js';

describeCluster('usage records', (cluster) => {
  it('reach a receiver that was down, although the operator was killed meanwhile (U4, U5)', async () => {
    const accepted: any[] = [];
    let status = 503;
    const receiver = createServer(async (request, response) => {
      const event = JSON.parse(await text(request));
      if (status === 204) accepted.push({ ...request.headers, event });
      response.writeHead(status).end();
    }).listen(0, '127.0.0.1');
    await once(receiver, 'listening');
    const site = await Site.create(cluster);
    onTestFinished(() => site.stop().then(() => void receiver.close()));
    const env = {
      EVENTS_URL: `http://127.0.0.1:${(receiver.address() as any).port}/key-in-path`,
      EVENTS_TOKEN: 't0ken',
    };
    const override = { ...site.thing, metadata: { name: 'thing-{{ guid }}', namespace: site.team } };
    await site.create('provider', 'thing', thingProvider({ override, costPerHour: 0.25 }));

    const first = await site.run(env);
    const claim = await site.create('claim', 'a', { provider: { name: 'thing' } });
    await site.until(claim, ({ status }) => status?.costPerHour === 0.25);
    await site.delete(claim);
    await site.untilGone(claim);
    await eventually(() => first.output.includes('answered with status 503'));
    await first.stop('SIGKILL');
    expect(first.output).not.toMatch(/key-in-path|t0ken/);

    status = 204;
    await site.run(env);
    const stored = { apiVersion: 'v1', kind: 'ConfigMap', namespace: site.names.namespace };
    await eventually(async () => !(await cluster.api.get({ ...stored, name: `usage-${claim.metadata.uid}` })));
    expect(accepted).toMatchObject([
      {
        'content-type': 'application/cloudevents+json',
        authorization: 'Bearer t0ken',
        event: { id: `${claim.metadata.uid}.ended`, data: { reason: 'Released', source: 'cold', costPerHour: 0.25 } },
      },
    ]);
  });
});
