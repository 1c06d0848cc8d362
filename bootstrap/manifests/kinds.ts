import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { closest } from '../../actors/rules/spelling.js';
import { Names, type KindName } from '../../protocols/api/names.js';
import type { Kind } from '../../protocols/kubernetes/object.js';

const KIND_NAMES = new Map(Object.entries(new Names('').kinds).map(([name, { kind }]) => [kind, name as KindName]));

export function groupOf({ apiVersion }: Kind): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/**
 * Tells our kinds from their namesakes in Kubernetes and Capsule. Files do not say which domain they are for, so
 * besides `domain` a group counts as ours if Poolboy is in its name or one of the objects is a provider in it.
 */
export function kindRecogniser(
  objects: readonly Kind[],
  domain: string,
): (object: Kind) => { name: KindName } | { misspeltFor: string } | undefined {
  const groups = new Set([domain, ...objects.filter(({ kind }) => kind === 'ResourceProvider').map(groupOf)]);
  return (object) => {
    const group = groupOf(object);
    if (!groups.has(group) && !group.includes('poolboy')) return undefined;
    const name = KIND_NAMES.get(object.kind);
    if (name) return { name };
    // Catalogues have kinds of their own, such as ResourceClaimTest, that are only a few letters from a set's.
    const candidates = [...KIND_NAMES.keys()].filter((kind) => !kind.endsWith('Set') || /sets?$/i.test(object.kind));
    const misspeltFor = closest(object.kind, candidates);
    return misspeltFor ? { misspeltFor } : undefined;
  };
}

/** The CRDs that ship with the package. */
export function shippedCrds<T>(): T[] {
  const folder = join(dirname(createRequire(import.meta.url).resolve('poolkeeper/package.json')), 'deploy', 'crds');
  return readdirSync(folder)
    .filter((file) => /^resource\w+\.yaml$/.test(file))
    .map((file) => parse(readFileSync(join(folder, file), 'utf8')) as T);
}
