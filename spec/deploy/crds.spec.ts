import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { sharedFile } from '../support/shared.js';

const FOLDER = new URL('../../deploy/crds/', import.meta.url);
const THEIRS = sharedFile('compat/poolboy-crds.json', "the comparison with Poolboy's CRDs");
const KEEPS_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
const STRUCTURE = ['description', 'properties', 'items', 'additionalProperties', 'required', 'enum', KEEPS_UNKNOWN];

const ours = readdirSync(FOLDER)
  .map((file) => parse(readFileSync(new URL(file, FOLDER), 'utf8')))
  .filter(({ spec }) => spec.group === 'poolboy.gpte.redhat.com');
const schemaOf = (crd) => crd.spec.versions[0].schema.openAPIV3Schema;

function* fieldsOf(schema, path = '') {
  for (const [name, field] of Object.entries<any>(schema.properties ?? {})) {
    yield [`${path}.${name}`, field];
    yield* fieldsOf(field.items ?? field, `${path}.${name}`);
  }
}

/** Everything that `mine` would refuse or prune and `theirs` would not. */
function* narrowings(theirs, mine, path = '') {
  if (!mine) return yield `${path} is pruned`;
  if (theirs[KEEPS_UNKNOWN] && !mine[KEEPS_UNKNOWN]) yield `${path} prunes unknown fields`;
  for (const name of mine.required ?? []) if (!theirs.required?.includes(name)) yield `${path} requires ${name}`;
  if (mine.enum && !theirs.enum?.every((value) => mine.enum.includes(value))) yield `${path} has fewer choices`;
  for (const [keyword, value] of Object.entries(mine)) {
    // A CEL rule may only tie fields of ours together, which the pool's own specs check.
    if (STRUCTURE.includes(keyword) || (keyword === 'x-kubernetes-validations' && path === '.spec')) continue;
    if (value !== theirs[keyword]) yield `${path} has another ${keyword}`;
  }
  for (const key of ['items', 'additionalProperties']) if (theirs[key]) yield* narrowings(theirs[key], mine[key], path);
  for (const [name, field] of Object.entries(theirs.properties ?? {})) {
    yield* narrowings(field, mine.properties?.[name], `${path}.${name}`);
  }
}

describe.each(ours.map((crd) => [crd.spec.names.kind, crd]))('the CRD of %s', (kind, crd) => {
  it('describes every field', () => {
    const bare = [...fieldsOf(schemaOf(crd))].filter(
      ([path, field]) => !field.description && !path.startsWith('.metadata'),
    );
    expect(bare.map(([path]) => path)).toEqual([]);
  });

  it('has a short name and the category', () => {
    expect(crd.spec.names).toMatchObject({ shortNames: [expect.stringMatching(/^pk/)], categories: ['poolkeeper'] });
  });

  it('accepts and keeps all that Poolboy’s does', ({ skip }) => {
    skip(!THEIRS, 'Poolboy’s CRDs are not at ../shared/compat');
    skip(['ResourceClaimSet', 'CatalogueEntry'].includes(kind), 'Poolboy has no such kind');
    const theirs = JSON.parse(readFileSync(THEIRS!, 'utf8')).items.find(({ spec }) => spec.names.kind === kind);
    const { name, subresources = {}, selectableFields } = theirs.spec.versions[0];
    expect(crd).toMatchObject({
      metadata: theirs.metadata,
      spec: { names: theirs.spec.names, scope: theirs.spec.scope },
    });
    expect({ subresources: {}, ...crd.spec.versions[0] }).toMatchObject({ name, subresources });
    expect(crd.spec.versions[0].selectableFields).toEqual(selectableFields);
    expect([...narrowings(schemaOf(theirs), schemaOf(crd))]).toEqual([]);
  });
});

it('has the eight kinds, with no CEL on those that are written most', () => {
  expect(ours).toHaveLength(8);
  const busy = ours.filter(({ spec }) => ['ResourceClaim', 'ResourceHandle'].includes(spec.names.kind));
  expect(JSON.stringify(busy)).not.toContain('x-kubernetes-validations');
});
