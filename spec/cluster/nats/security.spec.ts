import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { connect as connectTls, createServer as createTlsServer } from 'node:tls';
import { nkeys } from 'nats';
import { afterAll, describe, expect, it, type TestContext } from 'vitest';
import { connectToServer } from '../../../protocols/bus/nats-transport.js';
import { issuedByIntermediate, selfSigned } from '../../support/certificates.js';
import { eventually } from '../../support/control-plane/eventually.js';
import { startNats, type NatsSettings } from '../../support/nats.js';
import { NatsFleet } from '../../support/sharding/nats-fleet.js';

const folder = mkdtempSync(join(tmpdir(), 'poolkeeper-nats-secrets-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

function jwt(issuer: any, subject: any, nats: object): string {
  const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const claims = { iat: 1, iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...nats, version: 2 } };
  const signed = `${encode({ typ: 'JWT', alg: 'ed25519-nkey' })}.${encode(claims)}`;
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString('base64url')}`;
}

async function setUp({ onTestFinished }: TestContext, settings: NatsSettings) {
  const nats = await startNats(settings);
  const fleets: NatsFleet[] = [];
  onTestFinished(() => Promise.all(fleets.map((fleet) => fleet.stop())).then(nats.stop));
  async function start(env: Record<string, string>, ...identities: string[]) {
    const fleet = new NatsFleet({ NATS_URL: nats.url, ...env }, `spec-${fleets.length}`);
    fleets.push(fleet);
    for (const identity of identities) await fleet.start(identity);
    return fleet;
  }
  return {
    port: nats.servers[0]!.port,
    log: () => fleets.map(({ log }) => log).join('\n'),
    async admits(env: Record<string, string>) {
      const fleet = await start(env, 'a', 'b');
      await eventually(() => fleet.check());
      return fleet;
    },
    async refuses(env: Record<string, string>, why: string | RegExp) {
      const fleet = await start(env, 'a');
      await eventually(() => expect(fleet.log).toMatch(why));
      expect([fleet.live[0]!.group.describe().bus, fleet.live[0]!.owned]).toEqual(['disconnected', []]);
      return fleet;
    },
  };
}

describe.concurrent('logging in to NATS', () => {
  it('takes a user and password, also in the URL, and logs neither', async (context) => {
    const server = await setUp(context, { config: 'authorization { user: keeper, password: "hunter2@" }' });
    await server.admits({ NATS_USER: 'keeper', NATS_PASSWORD: 'hunter2@' });
    await server.admits({ NATS_URL: `nats://keeper:hunter2%40@127.0.0.1:${server.port}` });
    await server.refuses({ NATS_USER: 'keeper', NATS_PASSWORD: 'hunter3' }, 'Authorization Violation');
    expect(server.log()).not.toContain('hunter');
  });

  it('takes a token', async (context) => {
    const server = await setUp(context, { config: 'authorization { token: hunter2 }' });
    await server.admits({ NATS_TOKEN: 'hunter2' });
    await server.refuses({}, 'Authorization Violation');
    expect(server.log()).not.toContain('hunter');
  });

  it('takes a credentials file, and reads it again after it is mended', async (context) => {
    const [operator, account, user] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createUser()];
    const unlimited = { subs: -1, data: -1, payload: -1 };
    const accountJwt = jwt(operator, account, { type: 'account', limits: { ...unlimited, conn: -1 } });
    const config = [
      `operator: "${jwt(operator, operator, { type: 'operator' })}"`,
      'resolver: MEMORY',
      `resolver_preload: { ${account.getPublicKey()}: "${accountJwt}" }`,
    ].join('\n');
    const server = await setUp(context, { config, jetstream: false });

    const NATS_CREDS = join(folder, 'user.creds');
    const seed = Buffer.from(user.getSeed()).toString();
    writeFileSync(NATS_CREDS, seed);
    const fleet = await server.refuses({ NATS_CREDS }, 'does not hold a user JWT and a seed');
    const block = (name: string, text: string) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n\n`;
    const userJwt = jwt(account, user, { type: 'user', ...unlimited });
    writeFileSync(NATS_CREDS, block('NATS USER JWT', userJwt) + block('USER NKEY SEED', seed));
    await eventually(() => fleet.check());
    expect(server.log()).not.toContain(seed);
  });

  it('needs only the documented permissions, and names one that is missing', async (context) => {
    const publish = ['poolkeeper.spec-0.>', '$KV.poolkeeper-spec-0.>', '$JS.API.INFO'].concat(
      ['CREATE', 'INFO', 'MSG.GET'].map((verb) => `$JS.API.STREAM.${verb}.KV_poolkeeper-spec-0`),
    );
    const permissions = JSON.stringify({ publish, subscribe: ['poolkeeper.spec-0.>', '_INBOX.>'] });
    const config = `authorization { users: [{ user: u, password: p, permissions: ${permissions} }] }`;
    const server = await setUp(context, { config });
    const env = { NATS_USER: 'u', NATS_PASSWORD: 'p' };
    const fleet = await server.admits(env);
    await eventually(async () => expect((await fleet.live[0]!.bus.roster()).entries).toHaveLength(2));
    expect(fleet.log).not.toContain('no permission');
    await server.refuses(env, 'no permission for publish on poolkeeper.spec-1.member');
  });

  it("checks the server's certificate and name, and shows its own", async (context) => {
    const [own, client] = [selfSigned(folder, 'server', 'IP:127.0.0.1'), selfSigned(folder, 'client', 'DNS:client')];
    const config = `tls { cert_file: "${own.cert}", key_file: "${own.key}", ca_file: "${client.cert}", verify: true, timeout: 30 }`;
    const server = await setUp(context, { config });
    const env = { NATS_CA: own.cert, NATS_CERT: client.cert, NATS_KEY: client.key };
    await server.admits(env);
    await server.refuses({ ...env, NATS_CA: client.cert }, /self.signed certificate/);
    await server.refuses({ ...env, NATS_URL: `tls://localhost:${server.port}` }, /does not match/);
    await server.refuses({ NATS_CA: own.cert }, 'Cannot connect to NATS');
  });

  it('trusts an intermediate authority, by address, and a server that wants the handshake first', async (context) => {
    const { cert, key, ca } = issuedByIntermediate(folder);
    const server = await setUp(context, { config: `tls { cert_file: "${cert}", key_file: "${key}", timeout: 30 }` });
    await server.admits({ NATS_CA: ca });
    // Without TLS of its own asked for, the client follows the server, and checks the address that it dialled.
    await server.refuses({}, /unable to get local issuer/);

    // nats-server has `handshake_first` only from 2.10 on, so this puts the greeting after the handshake for it.
    const front = createTlsServer({ cert: readFileSync(cert), key: readFileSync(key) }, async (client) => {
      const socket = connect(server.port, '127.0.0.1');
      client.write((await once(socket, 'data'))[0]);
      pipeline(client, connectTls({ socket, rejectUnauthorized: false }), client, () => undefined);
    });
    await once(front.listen(0, '127.0.0.1'), 'listening');
    context.onTestFinished(() => void front.close());
    await server.admits({ NATS_URL: `tls://127.0.0.1:${(front.address() as AddressInfo).port}`, NATS_CA: ca });
  });

  it('closes the socket of each attempt that times out', async (context) => {
    const sockets: Socket[] = [];
    const silent = createServer((socket) => sockets.push(socket.resume().on('error', () => undefined)));
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    context.onTestFinished(() => void silent.close());
    const server = await setUp(context, { jetstream: false });
    await server.refuses({ NATS_URL: `nats://127.0.0.1:${(silent.address() as AddressInfo).port}` }, 'TIMEOUT');
    await eventually(() => sockets.length >= 3);
    await eventually(() => expect(sockets.slice(0, 2).map(({ closed }) => closed)).toEqual([true, true]));
  });

  it('outlives an attempt that times out while its certificates are being read', async (context) => {
    const { cert } = selfSigned(folder, 'slow', 'IP:127.0.0.1');
    // Reading a named pipe takes until somebody writes to it.
    const NATS_CA = join(folder, 'slow.pipe');
    execFileSync('mkfifo', [NATS_CA]);
    const greeter = createServer((socket) => {
      socket.resume().write('INFO {"tls_required":true}\r\n');
      socket.on('error', () => undefined).on('close', () => void writeFile(NATS_CA, readFileSync(cert)));
    });
    await once(greeter.listen(0, '127.0.0.1'), 'listening');
    context.onTestFinished(() => void greeter.close());
    const options = { port: (greeter.address() as AddressInfo).port, timeout: 500, tls: { caFile: NATS_CA } };
    await expect(connectToServer({ ...options, reconnect: false })).rejects.toThrow('TIMEOUT');
  });

  it('does not fall back from TLS to plain text', async (context) => {
    const server = await setUp(context, {});
    await server.refuses({ NATS_URL: `tls://127.0.0.1:${server.port}` }, 'TLS is required');
  });
});
