// An in-memory API with poolkeeper's CRDs and the sample's kind, served on loopback for replicas to run against.
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { serve, type ServedApi } from '../../protocols/kubernetes/memory/serve.js';
import { MemoryApiServer, type Manifest } from '../../protocols/kubernetes/memory/server.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { MACHINE } from './sample.js';

export async function serveMemoryApi({ clock, random }: Runtime): Promise<ServedApi & { server: MemoryApiServer }> {
  const server = new MemoryApiServer({ clock, random, recordRequests: false });
  const folder = join(dirname(createRequire(import.meta.url).resolve('poolkeeper/package.json')), 'deploy', 'crds');
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.yaml')))
    server.create(parse(readFileSync(join(folder, file), 'utf8')) as Manifest);
  server.define(MACHINE);
  return { ...(await serve(server, { name: 'operator' })), server };
}
