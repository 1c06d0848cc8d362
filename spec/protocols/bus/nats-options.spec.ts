import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { natsOptionsFrom } from '../../../protocols/bus/nats-options.js';

const file = fileURLToPath(import.meta.url);
const NATS_URL = 'nats://one';

it('gives nothing without NATS_URL', () => {
  expect([{}, { NATS_URL: ' ' }, { NATS_TOKEN: 't' }].map(natsOptionsFrom)).toEqual([undefined, undefined, undefined]);
});

it('reads several servers', () => {
  expect(natsOptionsFrom({ NATS_URL: 'nats://one:4223, two,nats://[::1]:80/,' })).toEqual({
    servers: ['one:4223', 'two:4222', '[::1]:80'],
  });
});

it.each([
  [
    { NATS_URL, NATS_USER: 'u', NATS_PASSWORD: 'p', NATS_TOKEN: '' },
    { user: 'u', password: 'p' },
  ],
  [{ NATS_URL, NATS_TOKEN: 't' }, { token: 't' }],
  [{ NATS_URL, NATS_CREDS: file }, { file }],
  [{ NATS_URL: 'nats://u:p%40ss@one' }, { user: 'u', password: 'p@ss' }],
  [{ NATS_URL: 'nats://t@one' }, { token: 't' }],
])('reads credentials, case %#', (env, credentials) => {
  expect(natsOptionsFrom(env)).toEqual({ servers: ['one:4222'], credentials });
});

it('requires TLS for a tls:// URL or a TLS file', () => {
  expect(natsOptionsFrom({ NATS_URL: 'tls://one' })?.tls).toEqual({});
  expect(natsOptionsFrom({ NATS_URL, NATS_CA: file })?.tls).toEqual({ caFile: file });
  expect(natsOptionsFrom({ NATS_URL, NATS_CERT: file, NATS_KEY: file })?.tls).toEqual({
    certFile: file,
    keyFile: file,
  });
});

it.each([
  [{ NATS_URL: 'one,http://u:hunter2@two' }, 'NATS_URL: server 2 is not of the form'],
  [{ NATS_URL: 'nats://u:hunter2@one:99999' }, 'NATS_URL: server 1 is not of the form'],
  [{ NATS_URL: 'nats://u:12/hunter2@one' }, 'NATS_URL: server 1 is not of the form'],
  [{ NATS_URL: ',' }, 'NATS_URL names no server'],
  [{ NATS_URL: 'nats://hunter2@one,nats://other@two' }, 'the same credentials'],
  [{ NATS_URL, NATS_PASSWORD: 'hunter2' }, 'NATS_USER and NATS_PASSWORD must be set together'],
  [{ NATS_URL, NATS_TOKEN: 'hunter2', NATS_CREDS: file }, 'NATS_CREDS and NATS_TOKEN each give credentials'],
  [{ NATS_URL, NATS_CREDS: 'hunter2' }, 'NATS_CREDS must be the path of a readable file'],
  [{ NATS_URL, NATS_KEY: 'hunter2' }, 'NATS_CERT and NATS_KEY must be set together'],
])('refuses bad settings in one line without the secret, case %#', (env, message) => {
  expect(() => natsOptionsFrom(env)).toThrow(message);
  expect(() => natsOptionsFrom(env)).not.toThrow(/hunter2|\n/);
});
