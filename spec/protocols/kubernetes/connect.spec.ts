import { once } from 'node:events';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { connect, ConnectError } from '../../../protocols/kubernetes/connect.js';
import { findTarget, kubeconfigText } from '../../../protocols/kubernetes/kubeconfig.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { selfSigned } from '../../support/certificates.js';
import { ask, listening, listeningSecurely, proxying } from './listening.js';

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'connect-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const write = (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  return { folder, write };
}

describe('finding the cluster', () => {
  it('fails with one line when there is no configuration, and never falls back to localhost', async () => {
    const error = await connect({ env: { HOME: scratch().folder } }).catch((error) => error);
    expect(error).toBeInstanceOf(ConnectError);
    expect(error.message).toMatch(/^No Kubernetes configuration found[^\n]*$/);
  });

  it.each([
    ['users: [{token: secret\n  ]: x', /cannot be read/],
    ['just text', /not a YAML map/],
    ['', /no current-context/],
    ['current-context: x', /no context named "x"/],
    [kubeconfigText({ server: 'cluster.invalid' }, {}), /not an http or https URL/],
    [kubeconfigText({ server: 'https://cluster.invalid', 'proxy-url': 'ftp://a:secret@b' }, {}), /proxy-url.*socks5/],
    [
      kubeconfigText({ server: 'https://cluster.invalid' }, { tokenFile: 'absent' }),
      /Cannot load the credentials.*absent/,
    ],
    [
      kubeconfigText({ server: 'https://cluster.invalid' }, { exec: { command: './absent' } }),
      /credential plugin.*absent/,
    ],
  ])('names the fault of bad kubeconfig %#, and quotes no secret', async (text, message) => {
    const error = await connect({ kubeconfig: scratch().write('config', text) }).catch((error) => error);
    expect(error.message).toMatch(message);
    expect(error.message).not.toMatch(/secret|\n/);
  });

  it('merges the files in KUBECONFIG, the first winning, with paths relative to each', async () => {
    const [one, two] = [scratch(), scratch()];
    const first = one.write(
      'a',
      'current-context: c\ncontexts: [{name: c, context: {cluster: local, user: local, namespace: n}}]',
    );
    const second = two.write('b', kubeconfigText({ server: 'https://cluster.invalid' }, { tokenFile: 'token' }));
    const env = { KUBECONFIG: [first, join(one.folder, 'absent'), second].join(delimiter) };
    expect(await findTarget({ env })).toMatchObject({
      context: 'c',
      namespace: 'n',
      user: { tokenFile: join(two.folder, 'token') },
    });
    expect(await findTarget({ env, context: 'local', token: 't' })).toMatchObject({
      namespace: undefined,
      user: { token: 't' },
    });
    expect((await findTarget({ env, server: 'https://other.invalid' })).user).toEqual({});
  });

  it("prefers proxy-url to the environment's proxy, and holds NO_PROXY only against the latter", async () => {
    const config = kubeconfigText({ server: 'https://cluster.invalid', 'proxy-url': 'http://own' }, {});
    const kubeconfig = scratch().write('config', config);
    for (const env of [{ HTTPS_PROXY: 'http://other' }, { NO_PROXY: '*' }])
      expect((await findTarget({ kubeconfig, env })).cluster['proxy-url']).toBe('http://own');
  });

  it("uses the Pod's service account, but not in place of a kubeconfig that was named", async () => {
    const { folder, write } = scratch();
    const tokenFile = write('token', 't');
    write('namespace', 'home\n');
    const env = { HOME: folder, KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '6443' };
    expect(await findTarget({ env, serviceAccountFolder: folder })).toEqual({
      cluster: { server: 'https://[::1]:6443', 'certificate-authority': join(folder, 'ca.crt') },
      user: { tokenFile },
      namespace: 'home',
      inCluster: true,
    });
    await expect(findTarget({ env: { ...env, KUBECONFIG: join(folder, 'absent') } })).rejects.toThrow(/does not exist/);
  });
});

describe('credentials', () => {
  it('R72: a token file is read again within a minute, and at once on 401', async () => {
    const [{ write }, clock] = [scratch(), new ManualClock()];
    const refused: unknown[] = [];
    const { cluster } = await listeningSecurely(({ headers: { authorization } }, response) =>
      response.writeHead(refused.includes(authorization) ? 401 : 200).end(authorization),
    );
    const tokenFile = write('token', 'one\n');
    const { transport } = await connect({
      clock,
      kubeconfig: write('config', kubeconfigText(cluster, { tokenFile })),
    });
    write('token', 'two');
    expect((await ask(transport)).body).toBe('Bearer one');
    await clock.advance(60_000);
    expect((await ask(transport)).body).toBe('Bearer two');
    write('token', 'three');
    refused.push('Bearer two');
    expect(await ask(transport, { method: 'POST', body: '{}' })).toMatchObject({ code: 200, body: 'Bearer three' });
    refused.push('Bearer three');
    await clock.advance(1000);
    expect((await ask(transport)).code).toBe(401);
    refused.pop();
    rmSync(tokenFile);
    await clock.advance(60_000);
    expect((await ask(transport)).body).toBe('Bearer three');
    refused.push('Bearer three');
    expect((await ask(transport)).message).toMatch(/refused.*ENOENT.*token/);
  });

  it('R72: a client certificate is shown on every connection, and a rotated one takes its place', async () => {
    const [{ folder, write }, clock] = [scratch(), new ManualClock()];
    const [own, ada, grace] = ['server', 'ada', 'grace'].map((name) => selfSigned(folder, name, 'IP:127.0.0.1'));
    const [cert, key, ...ca] = [own!.cert, own!.key, ada!.cert, grace!.cert].map((path) => readFileSync(path));
    const server = createServer({ cert, key, ca, requestCert: true }, ({ socket }, response) =>
      response.setHeader('Connection', 'close').end((socket as TLSSocket).getPeerCertificate().subject.CN),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const cluster = {
      server: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      'certificate-authority': own!.cert,
    };
    const config = kubeconfigText(cluster, { 'client-certificate': ada!.cert, 'client-key': ada!.key });
    const { transport } = await connect({ clock, kubeconfig: write('config', config) });
    expect([(await ask(transport)).body, (await ask(transport)).body]).toEqual(['ada', 'ada']);
    for (const part of ['cert', 'key']) copyFileSync(grace![part], ada![part]);
    await clock.advance(60_000);
    expect((await ask(transport)).body).toBe('grace');
  });

  it('R72: an exec plugin runs once for many requests, and again on 401', async () => {
    const { write } = scratch();
    const runs = write('runs', '');
    const script = `const fs = require('fs'); fs.appendFileSync(process.env.RUNS, 'x');
      const token = JSON.parse(process.env.KUBERNETES_EXEC_INFO).kind + fs.readFileSync(process.env.RUNS);
      console.log(JSON.stringify({ status: { token, expirationTimestamp: '2999-01-01T00:00:00Z' } }))`;
    const { cluster } = await listeningSecurely(({ headers }, response) =>
      response.writeHead(headers.authorization === 'Bearer ExecCredentialxx' ? 200 : 401).end(),
    );
    const exec = { command: process.execPath, args: ['-e', script], env: [{ name: 'RUNS', value: runs }] };
    const { transport } = await connect({ kubeconfig: write('config', kubeconfigText(cluster, { exec })) });
    const answers = await Promise.all(Array.from({ length: 10 }, () => ask(transport)));
    expect([new Set(answers.map(({ code }) => code)), readFileSync(runs, 'utf8')]).toEqual([new Set([200]), 'xx']);
  });

  it('go through proxy-url, on one kept connection, with the token of an auth provider', async () => {
    const [target, proxy] = [await listeningSecurely(), await proxying()];
    const claims = Buffer.from(JSON.stringify({ exp: 32_000_000_000 })).toString('base64url');
    const user = { 'auth-provider': { name: 'oidc', config: { 'id-token': `e30.${claims}.s` } } };
    const config = kubeconfigText({ ...target.cluster, 'proxy-url': proxy.url }, user);
    const { transport } = await connect({ kubeconfig: scratch().write('config', config) });
    for (let i = 0; i < 3; i++) expect((await ask(transport)).body).toBe(`Bearer e30.${claims}.s`);
    expect(proxy.seen.connections).toBe(1);
  });

  it('are not sent over plain HTTP, though impersonation is', async () => {
    const { url } = await listening(({ headers }, response) => response.end(JSON.stringify(headers)));
    const user = {
      token: 'secret',
      username: 'ada',
      exec: { command: './absent' },
      as: 'grace',
      'as-user-extra': { 'example.com/team (old)': ['a', 'b'] },
    };
    const kubeconfig = scratch().write('config', kubeconfigText({ server: url }, user));
    for (const options of [{ kubeconfig }, { server: url, token: 'secret' }])
      expect(JSON.parse((await ask((await connect(options)).transport)).body).authorization).toBeUndefined();
    expect(JSON.parse((await ask((await connect({ kubeconfig })).transport)).body)).toMatchObject({
      'impersonate-user': 'grace',
      'impersonate-extra-example.com%2fteam%20%28old%29': 'a, b',
    });
  });

  it("show an exec plugin's standard error as it comes, and tell it of the cluster only if it asks", async () => {
    const { cluster, ca } = await listeningSecurely();
    const shown = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => shown.mockRestore());
    const script = `console.error('Visit the login page'); const token = btoa(process.env.KUBERNETES_EXEC_INFO);
      console.log(JSON.stringify({ status: { token } }))`;
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'lab' } }];
    const infoWith = async (provideClusterInfo: boolean) => {
      const exec = { command: process.execPath, args: ['-e', script], provideClusterInfo };
      const { transport } = await connect({
        kubeconfig: scratch().write('config', kubeconfigText({ ...cluster, extensions }, { exec })),
      });
      return JSON.parse(atob((await ask(transport)).body.slice('Bearer '.length))).spec.cluster;
    };
    expect(await infoWith(true)).toEqual({
      server: cluster.server,
      'certificate-authority-data': readFileSync(ca, 'base64'),
      config: { audience: 'lab' },
    });
    expect(await infoWith(false)).toBeUndefined();
    expect(shown).toHaveBeenCalledWith('Visit the login page\n');
  });

  it('refresh an OIDC token that has expired, and store the new ones for kubectl', async () => {
    const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
    const jwt = (exp: number) =>
      `${encode({ alg: 'RS256' })}.${encode({ iss: issuer.url, aud: 'kube', sub: 'ada', iat: 1, exp })}.c2ln`;
    const forms: string[] = [];
    const issuer = await listeningSecurely(async (request, response) => {
      response.setHeader('Content-Type', 'application/json');
      if (request.method === 'GET')
        return response.end(JSON.stringify({ issuer: issuer.url, token_endpoint: `${issuer.url}/token` }));
      forms.push((await request.toArray()).join(''));
      if (!forms.at(-1)!.includes('refresh_token=first'))
        return response.writeHead(400).end('{"error":"invalid_grant"}');
      response.end(
        JSON.stringify({ access_token: 'a', token_type: 'bearer', id_token: jwt(32e9), refresh_token: 'second' }),
      );
    });
    const { cluster } = await listeningSecurely();
    const configWith = (refresh: string) => {
      const config = {
        'idp-issuer-url': issuer.url,
        'idp-certificate-authority': issuer.ca,
        'client-id': 'kube',
        'client-secret': 'hush',
        'id-token': jwt(1000),
        'refresh-token': refresh,
      };
      return scratch().write(
        'config',
        `# mine\n${kubeconfigText(cluster, { 'auth-provider': { name: 'oidc', config } })}`,
      );
    };
    const kubeconfig = configWith('first');
    for (let run = 0; run < 2; run++)
      expect((await ask((await connect({ kubeconfig })).transport)).body).toBe(`Bearer ${jwt(32e9)}`);
    expect(forms).toEqual([expect.stringContaining('client_secret=hush')]);
    expect(readFileSync(kubeconfig, 'utf8')).toMatch(/^# mine\n[^]*"refresh-token": "second"/);
    await expect(connect({ kubeconfig: configWith('spent') })).rejects.toThrow(/did not refresh it: invalid_grant$/);
  });
});

describe('trust', () => {
  it("comes from the system's store when no authority is given, and from that authority alone when one is", async () => {
    const [server, other] = [await listeningSecurely(), await listeningSecurely()];
    const reach = async (options: object) => {
      const { code, message } = await ask((await connect({ server: server.url, ...options })).transport);
      return code ?? message;
    };
    expect(await reach({})).toMatch(/unable to get local issuer/);
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('SSL_CERT_FILE', server.ca);
    expect(await reach({})).toBe(200);
    expect(await reach({ certificateAuthority: other.ca })).toMatch(/unable to get local issuer/);
  });
});
