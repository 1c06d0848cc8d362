// The requests around which the binding protocol has its races.
import type { Play } from '../scenario.js';

export const DELICATE = {
  finalizer: ({ verb, resource }, body) =>
    verb === 'patch' && resource === 'resourceclaims' && body.includes('"finalizers":["'),
  bind: ({ verb, resource }, body) =>
    verb === 'update' && resource === 'resourcehandles' && body.includes('"resourceClaim"'),
  commit: ({ subresource, resource }, body) =>
    resource === 'resourceclaims' && subresource === 'status' && body.includes('"resourceHandle":{"apiVersion"'),
  createHandle: ({ verb, resource }) => verb === 'create' && resource === 'resourcehandles',
  deleteHandle: ({ verb, resource }) => verb === 'delete' && resource === 'resourcehandles',
  moveEnd: ({ verb, resource }, body) =>
    ['patch', 'update'].includes(verb) && resource === 'resourcehandles' && body.includes('"end"'),
  createThing: ({ verb, resource }) => verb === 'create' && resource === 'things',
  delete: ({ verb }) => verb === 'delete',
  liveRead: ({ verb, name }) => verb === 'get' && name !== undefined,
} satisfies Play['delicate'];
