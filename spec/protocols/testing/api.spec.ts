// What the in-memory API has beyond the contract: faults, records and inspection.
import { describe, expect, it } from 'vitest';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { crdFor } from '../../../protocols/testing/api/kinds.js';
import { serve } from '../../../protocols/testing/api/serve.js';
import { at, failure, Mirror, setUp, WIDGET, widget } from '../kubernetes/support.js';

describe('the in-memory API', () => {
  it('records requests and changes by client, and leaves its own methods out of the count', async () => {
    const { api, server } = setUp();
    const changes: unknown[] = [];
    server.observe(({ type, client, previous }) => changes.push([type, client, previous?.metadata.name]));
    server.create(widget('a'));
    await api.patch(at('a'), { status: { a: 1 } }, { subresource: 'status' });
    await api.patch(at('a'), {});
    expect(changes).toEqual([
      ['ADDED', undefined, undefined],
      ['MODIFIED', 'client', 'a'],
    ]);
    const request = { verb: 'patch', resource: 'widgets', subresource: 'status', namespace: 'default', name: 'a' };
    expect(server.requests[1]).toMatchObject({ ...request, code: 200, client: 'client' });
    expect(server.count({ resource: 'widgets' })).toBe(2);
  });

  it('cannot be changed through what it shows or was given', () => {
    const { server } = setUp();
    const draft = { ...widget('a'), spec: { n: 1 } };
    server.create<any>(draft).spec.n = draft.spec.n = 2;
    expect(() => (server.get<any>(at('a')).spec.n = 3)).toThrow(TypeError);
    expect(server.patch(at('a'), { spec: { m: 1 } }).spec).toEqual({ n: 1, m: 1 });
  });

  it('applies a request that is on its way although its sender has gone', async () => {
    const { api, server, line, clock } = setUp();
    line.fail({ verb: 'create' }, { delayMs: 5000 });
    const creating = failure(api.create(widget('late')));
    await clock.settle();
    api.close();
    await creating;
    expect(server.list(WIDGET)).toEqual([]);
    await clock.advance(5000);
    expect(server.list(WIDGET)).toHaveLength(1);
  });

  it("delivers an event ahead of its write's reply, unless watches lag", async () => {
    const { api, line, clock } = setUp();
    const mirror = new Mirror();
    api.watch(WIDGET, {}, mirror);
    await clock.settle();
    await api.create(widget('a'));
    line.watchLagMs = 500;
    await api.create(widget('b'));
    expect(mirror.names).toEqual(['a']);
    await clock.advance(500);
    expect(mirror.names).toEqual(['a', 'b']);
  });

  it('R62: pages through one snapshot, until it is compacted', async () => {
    for (const compacts of [false, true]) {
      const { api, server, line } = setUp();
      for (let n = 1000; n < 2200; n++) server.create(widget(`w${n}`));
      line.intercept = () => {
        if (server.count({ verb: 'list' }) !== 1) return undefined;
        server.delete(at('w2199'));
        if (compacts) server.compact();
        return undefined;
      };
      expect(await api.list(WIDGET)).toHaveLength(compacts ? 1199 : 1200);
    }
  });

  it('serves every version of a CRD from one collection', async () => {
    const { api, server } = setUp();
    const crd = crdFor({ apiVersion: 'two.example.com/v1', kind: 'Widget' });
    crd.spec.versions.push({ ...crd.spec.versions[0]!, name: 'v2', storage: false });
    server.create({ ...crd });
    await api.create({ ...widget('a'), apiVersion: 'two.example.com/v2' });
    for (const apiVersion of ['two.example.com/v1', 'two.example.com/v2']) {
      expect(await api.patch({ ...at('a'), apiVersion }, {})).toMatchObject({
        apiVersion,
        metadata: { generation: 1 },
      });
    }
  });

  it('treats __proto__ as data, and refuses a body that nests without end', async () => {
    const { api, server, line } = setUp();
    server.create(widget('a'));
    const patched: any = await api.patch(at('a'), JSON.parse('{"spec":{"__proto__":{"x":1}}}'));
    expect([Object.keys(patched.spec), ({} as any).x]).toEqual([['__proto__'], undefined]);
    const request = {
      method: 'PATCH',
      path: '/apis/example.com/v1/namespaces/default/widgets/a',
      contentType: 'application/merge-patch+json',
      body: `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`,
    } as const;
    expect(await new Promise((answered, failed) => line.request(request, { answered, failed }))).toMatchObject({
      code: 400,
    });
  });

  it('behind HTTP, answers only those who have its kubeconfig', async () => {
    const served = await serve(setUp().server);
    const { server } = await connect({ kubeconfig: served.kubeconfig });
    const codes = [(await fetch(`${server}/api`)).status, (await fetch(new URL('/api', server))).status];
    await served.close();
    expect(codes).toEqual([200, 401]);
  });
});
