// Serves the page and its API on loopback. The API acts with the user's rights, so no other page may reach it: a
// request has to name this host, come from this origin, and carry the token.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { getRequestListener } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { bearerAuth } from 'hono/bearer-auth';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { isObject, nestsDeeperThan, own } from '../../protocols/json/value.js';
import { checkName } from '../client/drafts.js';
import { ApiError, ClaimError, type Client } from '../client/index.js';
import { actionsOf, ParameterFaults } from './actions.js';
import { ALL_POOLS } from './demand.js';
import { rightsIn } from './rights.js';
import type { View } from './view.js';
import type { Refusal } from './wire.js';

const LOOPBACK = '127.0.0.1';
const ASSETS = fileURLToPath(new URL('assets', import.meta.url));
const MAX_BODY_BYTES = 256 * 1024;
const MAX_BODY_DEPTH = 100;

const [NONE, SELF] = [["'none'"], ["'self'"]];
const POLICY = {
  defaultSrc: NONE,
  scriptSrc: SELF,
  styleSrc: SELF,
  imgSrc: SELF,
  connectSrc: SELF,
  baseUri: NONE,
  formAction: NONE,
  frameAncestors: NONE,
  requireTrustedTypesFor: ["'script'"],
};

export interface Served {
  /** With the token, which is in the fragment so that no request line or referrer carries it. */
  readonly address: string;
  close(): void;
}

export async function serveConsole(client: Client, view: View, port: number): Promise<Served> {
  const server = createServer();
  await once(server.listen(port, LOOPBACK), 'listening');
  const bound = (server.address() as AddressInfo).port;
  const token = randomBytes(24).toString('base64url');
  const hosts = [LOOPBACK, 'localhost'].map((name) => new URL(`http://${name}:${bound}`).host);
  const listener = getRequestListener(appOf(client, view, hosts, token).fetch, { overrideGlobalObjects: false });
  server.on('request', (request, response) => void listener(request, response));
  return { address: `http://${hosts[0]}/#token=${token}`, close: () => server.close().closeAllConnections() };
}

function appOf(client: Client, view: View, hosts: readonly string[], token: string): Hono {
  const actions: Record<string, (request: never) => Promise<unknown>> = { ...actionsOf(client, view) };
  const app = new Hono();
  app.use(secureHeaders({ contentSecurityPolicy: POLICY, strictTransportSecurity: false, xFrameOptions: 'DENY' }));
  app.use(async (c, next) => {
    const { host = '', origin = `http://${host}` } = c.req.header();
    if (!hosts.includes(host) || origin !== `http://${host}`)
      return c.json({ message: `The console answers only its own page, at http://${hosts[0]}` }, 403);
    c.header('Cache-Control', 'no-store');
    return next();
  });

  const onError = (): never => {
    throw new RangeError(`A request has at most ${MAX_BODY_BYTES / 1024} KiB.`);
  };
  app.use('/api/*', bearerAuth({ token }), bodyLimit({ maxSize: MAX_BODY_BYTES, onError }));
  app.get('/api/update', (c) => c.json(view.since(Number(c.req.query('since') ?? 0))));
  app.get('/api/history', (c) => c.json(view.demand.history(c.req.query('pool') ?? ALL_POOLS)));
  app.get('/api/rights/:namespace', async (c) =>
    c.json(await rightsIn(client, checkName('namespace', c.req.param('namespace'), 63))),
  );
  app.get('/api/claims/:uid', async (c) => {
    const detail: object | undefined = await view.detailOf(c.req.param('uid'));
    return detail ? c.json(detail) : c.json({ message: 'The claim has ended.' }, 404);
  });
  app.post('/api/actions/:name', async (c) => {
    const action = own(actions, c.req.param('name'));
    if (!action) return c.json({ message: 'There is no such action.' }, 404);
    const request = await c.req.json<unknown>();
    if (!isObject(request) || nestsDeeperThan(request, MAX_BODY_DEPTH))
      throw new RangeError(`A request is a JSON object that nests at most ${MAX_BODY_DEPTH} levels deep.`);
    return c.json((await action(request as never)) ?? {});
  });
  app.all('/api/*', (c) => c.json({ message: 'There is no such path.' }, 404));

  // The page holds no data, so a bookmark opens without the token in it.
  app.get('*', serveStatic({ root: ASSETS }), serveStatic({ root: ASSETS, path: 'index.html' }));
  app.notFound((c) => c.text('The page has not been built: run "npm run build".', 404));
  app.onError((error, c) => {
    if (error instanceof HTTPException) return c.json({ message: 'The token is missing or wrong.' }, 401);
    const isOurs = [RangeError, SyntaxError, ClaimError].some((kind) => error instanceof kind);
    return c.json(refusalOf(error), isOurs ? 400 : error instanceof ApiError ? 502 : 500);
  });
  return app;
}

function refusalOf(error: Error): Refusal {
  if (error instanceof ParameterFaults) return { message: error.message, faults: error.faults };
  const causes = error instanceof ApiError && error.code === 422 ? (error.details.causes ?? []) : [];
  const told = causes.map(({ message = '' }) => message.replace(/^Invalid value: [^:]*: /, '')).join('; ');
  return { message: told ? `The cluster refused it: ${told}` : error.message };
}
