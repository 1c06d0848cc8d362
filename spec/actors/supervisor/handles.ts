import { Names } from '../../../protocols/api/names.js';

export const NAMES = new Names('poolboy');
export const NOW = Date.parse('2031-04-09T09:00:00Z');
export const stamp = (seconds: number) => new Date(NOW + seconds * 1000).toISOString().replace('.000', '');

/** Templates may differ in `owner` and `note`, and not in `size`. */
const PROVIDERS = new Map<string, any>(
  ['box', 'seat'].map((name) => [name, { metadata: { name }, spec: { matchIgnore: ['/(owner|note)'] } }]),
);
export const provider = (name: string) => PROVIDERS.get(name);

export const entry = (name = 'box', template: object = { size: 1 }): any => ({ provider: { name }, template });

export function handleOf(name: string, spec: object = {}, more: any = {}): any {
  return {
    metadata: { name, uid: name, creationTimestamp: stamp(0), ...more.metadata },
    spec: { resources: [entry()], resourcePool: { name: 'warm' }, ...spec },
    status: 'status' in more ? more.status : { resources: [{}] },
  };
}
