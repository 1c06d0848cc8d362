import { expect, it } from 'vitest';
import { connect } from '../../../protocols/kubernetes/connect.js';
import { proxyAddress, proxyFromEnvironment } from '../../../protocols/kubernetes/proxy.js';
import { ask, listeningSecurely, proxying } from './listening.js';

it.each([
  ['api.example.com', '', true],
  ['localhost:6443', '', false],
  ['127.8.0.1', '', false],
  ['[::1]:6443', '', false],
  ['api.example.com', 'other, *', false],
  ['api.example.com', 'other, EXAMPLE.com', false],
  ['example.com', 'example.com', false],
  ['badexample.com', 'example.com', true],
  ['api.example.com', '.example.com', false],
  ['api.example.com', '*.example.com', false],
  ['example.com', '.example.com', true],
  ['example.com', 'example.com:443', false],
  ['example.com:6443', 'example.com:443', true],
  ['10.96.0.1', '.svc,10.96.0.0/12', false],
  ['10.112.0.1', '10.96.0.0/12', true],
  ['10.96.0.1:6443', '10.96.0.1:6443', false],
  ['10.96.0.1', '0.1,10.96.0.0/33,10.96.0.0/,fd00::/8,,', true],
  ['[fd00::1]', 'fd00::/8', false],
  ['[fd00::1]', 'fd00:0::1', false],
  ['[fd00::1]:6443', '[fd00::1]:6443', false],
])('%s with NO_PROXY=%j is proxied: %s', (host, NO_PROXY, isProxied) => {
  expect(proxyFromEnvironment(`https://${host}`, { HTTPS_PROXY: 'p', NO_PROXY })).toBe(isProxied ? 'p' : undefined);
});

it("reads the variable of the server's scheme, in upper case first", () => {
  const env = { HTTPS_PROXY: 'upper', https_proxy: 'lower', HTTP_PROXY: '', http_proxy: 'plain', no_proxy: 'b' };
  const proxies = ['https://a', 'http://a', 'https://b'].map((server) => proxyFromEnvironment(server, env));
  expect(proxies).toEqual(['upper', 'plain', undefined]);
  expect(proxyFromEnvironment('https://a', { HTTP_PROXY: 'plain' })).toBeUndefined();
});

it('takes a proxy without a scheme for HTTP, and socks5h for socks5', () => {
  expect(['p:3128', 'socks5h://p'].map(proxyAddress)).toEqual(['http://p:3128', 'socks5://p']);
});

it("sends requests through the environment's proxy, with its password", async () => {
  const [target, proxy] = [await listeningSecurely(), await proxying()];
  const host = `cluster.invalid:${new URL(target.url).port}`;
  const env = { HTTPS_PROXY: proxy.url.replace('//', '//ada:p%40ss@') };
  const { transport } = await connect({ server: `https://${host}`, token: 't', insecureSkipTlsVerify: true, env });
  expect((await ask(transport)).body).toBe('Bearer t');
  expect(proxy.tunnels).toMatchObject([{ url: host, headers: { 'proxy-authorization': `Basic ${btoa('ada:p@ss')}` } }]);
  expect(proxy.tunnels[0]!.headers.authorization).toBeUndefined();
});
