import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { rootCertificates } from 'node:tls';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Credentials } from '../../../protocols/kubernetes/credentials.js';
import { HttpTransport } from '../../../protocols/kubernetes/http-transport.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { proxying, socksProxying } from '../../protocols/kubernetes/listening.js';
import { describeCluster } from '../../support/control-plane/describe.js';

describeCluster("the API server's certificate", (cluster) => {
  /** Each request has a connection of its own, so all but the first may resume a TLS session. */
  async function outcomes(trust: object) {
    const { url: server, adminToken: token } = cluster.address;
    const target = { cluster: { server, ...trust }, user: { token }, inCluster: false };
    const transport = new HttpTransport(server, new Credentials(target, systemClock));
    const results: any[] = [];
    while (results.length < 3) {
      const request = { method: 'GET', path: '/api' } as const;
      results.push(await new Promise((done) => transport.request(request, { answered: done, failed: done })));
      transport.closeIdle();
    }
    return results.map(({ code, fate, message }) => code ?? `${fate}: ${message}`);
  }
  const trusted = () => ({ 'certificate-authority': cluster.address.certificateAuthority });

  it('is accepted from its authority, under a name that it has, or if nothing is verified', async () => {
    for (const trust of [
      trusted(),
      { ...trusted(), 'tls-server-name': 'kubernetes' },
      { 'insecure-skip-tls-verify': true },
    ])
      expect(await outcomes(trust)).toEqual([200, 200, 200]);
  });

  it("is accepted at the second address of a host's name, when nothing listens at the first", async () => {
    // Taking the first address for a moment shows that it is nobody else's.
    const holder = createServer().listen(Number(new URL(cluster.address.url).port), '127.0.0.2');
    await once(holder, 'listening');
    await once(holder.close(), 'close');
    const addresses = ['127.0.0.2', '127.0.0.1'].map((address) => ({ address, family: 4 }));
    const lookup = vi
      .spyOn(dns, 'lookup')
      .mockImplementation(((_, __, done) => setImmediate(done, null, addresses)) as any);
    onTestFinished(() => lookup.mockRestore());
    const server = cluster.address.url.replace('127.0.0.1', 'kubernetes');
    expect(await outcomes({ ...trusted(), server })).toEqual([200, 200, 200]);
  });

  it.each(['HTTP', 'SOCKS5'])('is checked in the same way through a proxy that speaks %s', async (kind) => {
    const proxied = { 'proxy-url': kind === 'HTTP' ? (await proxying()).url : await socksProxying() };
    expect(await outcomes({ ...proxied, ...trusted() })).toEqual([200, 200, 200]);
    expect(await outcomes(proxied)).toEqual(Array(3).fill(expect.stringMatching(/^unsent: .*certificate/)));
    const misnamed = { ...proxied, ...trusted(), 'tls-server-name': 'other.invalid' };
    expect(await outcomes(misnamed)).toEqual(Array(3).fill(expect.stringMatching(/^unsent: .*altnames/)));
  });

  it('is refused every time, with nothing sent, from another authority or for another name', async () => {
    const stranger = { 'certificate-authority-data': Buffer.from(rootCertificates[0]!).toString('base64') };
    expect(await outcomes(stranger)).toEqual(Array(3).fill(expect.stringMatching(/^unsent: .*certificate/)));
    const misnamed = { ...trusted(), 'tls-server-name': 'other.invalid' };
    expect(await outcomes(misnamed)).toEqual(Array(3).fill(expect.stringMatching(/^unsent: .*altnames/)));
  });
});
