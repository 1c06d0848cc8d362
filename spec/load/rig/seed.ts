// Fills an in-memory API with bound claims, as copies of one that the operator has bound. Binding 100,000 would take an hour.
import { randomUUID } from 'node:crypto';
import { labelFor } from '../../../actors/kernel/shard-label.js';
import { guidOf, type Names } from '../../../protocols/api/names.js';
import { keyOf, type ObjectReference } from '../../../protocols/kubernetes/object.js';
import { claimShardKey } from '../../../protocols/messages/shard-keys.js';
import type { MemoryApiServer } from '../../../protocols/testing/api/server.js';
import { TEAMS } from './claims.js';

/** Gives the key of each claim and the reference of its object. The original's name and namespace must occur nowhere else. */
export function seed(server: MemoryApiServer, names: Names, original: ObjectReference, count: number) {
  const claim = server.get<any>(original);
  const handle = server.get<any>(names.reference('handle', claim.status.resourceHandle.name));
  const object = server.get<any>(claim.status.resources[0].reference);
  const text = JSON.stringify([object, handle, claim]);
  const uids = [object, handle, claim].map(({ metadata }) => metadata.uid);
  const olds = [original.name, original.namespace!, guidOf(handle.metadata), ...uids];
  const pattern = new RegExp(olds.join('|'), 'g');

  return Array.from({ length: count }, (_, index) => {
    const [name, namespace] = [`held-${index}`, TEAMS[index % TEAMS.length]!];
    const news = [name, namespace, `a${index.toString(36).padStart(4, '0')}`, ...uids.map(() => randomUUID())];
    const copies = JSON.parse(text.replace(pattern, (old) => news[olds.indexOf(old)]!));
    const key = keyOf({ name, namespace });
    for (const { metadata } of copies)
      if (metadata.labels?.[names.keys.shard]) metadata.labels[names.keys.shard] = labelFor(claimShardKey(key));
    copies[2].status.resources[0].state.metadata.resourceVersion = server.load(copies[0]);
    server.load(copies[1]);
    server.load(copies[2]);
    return { key, object: copies[2].status.resources[0].reference as ObjectReference };
  });
}
