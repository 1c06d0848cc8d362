// An in-memory API with poolkeeper's CRDs and the sample's kind, served on loopback for replicas to run against.
import { serve, type ServedApi } from '../../protocols/testing/api/serve.js';
import { MemoryApiServer, type Manifest } from '../../protocols/testing/api/server.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import { shippedCrds } from '../manifests/crds.js';
import { MACHINE } from './sample.js';

export async function serveMemoryApi({ clock, random }: Runtime): Promise<ServedApi & { server: MemoryApiServer }> {
  const server = new MemoryApiServer({ clock, random, recordRequests: false });
  for (const crd of shippedCrds<Manifest>()) server.create(crd);
  server.define(MACHINE);
  return { ...(await serve(server, { name: 'operator' })), server };
}
