import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, it, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { admit } from '../../../bootstrap/manifests/admit.js';
import { kindRecogniser } from '../../../bootstrap/manifests/kinds.js';
import { parseManifests } from '../../../bootstrap/manifests/parse.js';
import { MAX_FILE_BYTES, readManifests } from '../../../bootstrap/manifests/read.js';

const objects = ['a', 'b'].map((name) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { text: 'é }"\n二\n' },
}));
const yaml = objects.map((object) => stringify(object)).join('---\n');
const list = { apiVersion: 'v1', kind: 'List', items: objects };
const HEAD = 'apiVersion: v1\nkind: Thing\n';

describe('parseManifests', () => {
  it.each<[string, any]>([
    ['several documents', yaml],
    ['empty documents and comments', `# note\n---\n---\n${yaml}...\n---\n# end\n`],
    ['CRLF', yaml.replaceAll('\n', '\r\n')],
    ['CR', yaml.replaceAll('\n', '\r')],
    ['byte-order marks', `\ufeff${yaml.replace('---\n', '---\n\ufeff')}`],
    ['UTF-16LE', Buffer.from(`\ufeff${yaml}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\ufeff${yaml}`, 'utf16le').swap16()],
    ['a List', stringify(list)],
    ['a list in another letter case', stringify({ ...list, kind: 'LIST' })],
    ['a List in a List', stringify({ ...list, items: [list, { ...list, items: null }] })],
    [
      'a typed list',
      JSON.stringify({
        apiVersion: 'v1',
        kind: 'ConfigMapList',
        items: objects.map(({ apiVersion, kind, ...rest }) => rest),
      }),
    ],
    ['JSON indented with tabs', JSON.stringify(list, null, '\t')],
    ['a JSON array', JSON.stringify(objects)],
    ['JSON values in a row', objects.map((object) => JSON.stringify(object, null, 2)).join('\n')],
  ])('reads %s', (_, content) => {
    const { manifests, problems } = parseManifests('f', content);
    expect(problems).toEqual([]);
    expect(manifests.map(({ object }) => object)).toEqual(objects);
  });

  it('reads scalars, anchors and merges as kubectl does', () => {
    const text = `${HEAD}a: [yes, Off, 'no', 0644, 1_000, 12:30, 2031-04-09, e3]\nb: &b {c: 1}\nd: {<<: *b, e: 2}\n`;
    expect(parseManifests('f', text).manifests[0].object).toMatchObject({
      a: [true, false, 'no', 420, 1000, '12:30', '2031-04-09', 'e3'],
      d: { c: 1, e: 2 },
    });
  });

  it('knows the line of every field', () => {
    const text = `${HEAD}---\nkind: List\nitems:\n- apiVersion: v1\n  kind: Thing\n  a/b:\n  - x\n  - text: |\n      one\n      two\n`;
    const { lineOf } = parseManifests('f', text).manifests[1];
    expect(['', '/kind', '/a~1b', '/a~1b/1/text', '/a~1b/0/absent'].map((pointer) => lineOf(pointer))).toEqual([
      6, 7, 8, 10, 9,
    ]);
    expect(lineOf('/a~1b/1/text', 2)).toBe(12);
    const stream = parseManifests('f', objects.map((object) => JSON.stringify(object, null, 2)).join('\n'));
    expect(stream.manifests[1].lineOf('/kind')).toBe(13);
  });

  const bomb = Array.from({ length: 9 }, (_, i) => `k${i + 1}: &k${i + 1} [${Array(9).fill(`*k${i}`)}]`).join('\n');

  it.each<[any, number, string]>([
    [`${HEAD}a:\n\tb: 1\n`, 4, 'Tabs'],
    [`${HEAD}a: 1\na: 2\n`, 4, 'unique, and "a" is repeated'],
    [`${HEAD}a: {1: x, "1": y}\n`, 3, '"1" is repeated'],
    [HEAD + HEAD, 3, '"apiVersion" is repeated; is a --- missing'],
    [`${HEAD}--\n${HEAD}`, 3, 'exactly ---'],
    [`${HEAD}a: {~: 1}\n`, 3, 'a key must be plain text'],
    [`${HEAD}a: &a {b: 1}\nc: {*a : 1}\n`, 4, 'a key must be plain text'],
    [`${HEAD}a: !!int many\n`, 3, '"many" is not a !!int'],
    [`${HEAD}a: !!binary not base64\n`, 3, 'must be base64'],
    [`${HEAD}a: -.inf\n`, 3, 'no such number'],
    [`{{- if .Values.enabled }}\n${HEAD}{{- end }}\n`, 1, 'Helm template'],
    [`${HEAD}a: {{ .Release.Name }}\n`, 3, 'Helm template'],
    [`${HEAD}a:\n  {{- include "labels" . | nindent 2 }}\n`, 4, 'Helm template'],
    [`${HEAD}a: {{- vars.Values }}\n`, 3, 'must be in quotes'],
    [`${HEAD}a: "{{ .Values.a }}"\nb:\n\tc: 1\n`, 5, 'Tabs'],
    [`${HEAD}a: {{ guid }}\n`, 3, 'must be in quotes'],
    [`${HEAD}a: {{ guid }}-vm\n`, 3, 'must be in quotes'],
    [`${HEAD}a:\u00a01\nb: 2\n`, 3, 'no-break space'],
    [`${HEAD}a: .inf\n`, 3, 'no such number'],
    [`${HEAD}a: *nowhere\n`, 1, 'nowhere'],
    [`${HEAD}a: &a [*a]\n`, 1, 'nested'],
    [`${HEAD}k0: &k0 x\n${bomb}\n`, 1, 'alias'],
    [`\`\`\`yaml\n${HEAD}\`\`\`\n`, 1, 'code fence'],
    [Buffer.from(`${HEAD}a: é\n`, 'latin1'), 3, 'not valid UTF-8'],
    [Buffer.from(HEAD, 'utf16le'), 1, 'UTF-16'],
    ['just some words\n', 1, 'expected a Kubernetes object'],
    ['kind: Thing\n', 1, 'apiVersion is missing'],
    ['apiVersion: v1\nkind: Thing.\n', 2, 'kind "Thing." is not valid'],
  ])('names the line and the cause, case %#', (content, line, cause) => {
    expect(parseManifests('f', content)).toEqual({
      manifests: [],
      problems: [{ file: 'f', line, message: expect.stringContaining(cause) }],
    });
  });

  it('refuses nesting that would overflow the stack', () => {
    const { manifests, problems } = parseManifests('f', `${HEAD}a: ${'['.repeat(20_000)}${']'.repeat(20_000)}`);
    expect([manifests.length, problems.length]).toEqual([0, 1]);
  });

  it('suggests a separator only for a key that is repeated at the top', () => {
    expect(parseManifests('f', `${HEAD}a: {kind: 1, kind: 2}\n`).problems[0].message).not.toContain('---');
  });

  it('still returns the documents round a broken one', () => {
    const { manifests, problems } = parseManifests('f', `${HEAD}---\na: 1\na: 2\n---\n${HEAD}`);
    expect([manifests.length, problems.map(({ line }) => line)]).toEqual([2, [5]]);
  });
});

describe('readManifests', () => {
  it('reads folders and standard input, and each file once', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'manifests-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    mkdirSync(join(folder, 'inner'));
    for (const file of ['b.YAML', 'inner/a.json', 'notes.txt']) writeFileSync(join(folder, file), HEAD);
    const { manifests } = await readManifests(
      [folder, join(folder, 'b.YAML'), '-'],
      Readable.from([Buffer.from(HEAD)]),
    );
    expect(manifests.map(({ file }) => file)).toEqual([
      join(folder, 'b.YAML'),
      join(folder, 'inner/a.json'),
      '<stdin>',
    ]);
  });

  it("passes over other tools' files in a folder, and says what they are if they are named", async () => {
    const folder = mkdtempSync(join(tmpdir(), 'manifests-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const files = {
      'kustomization.yaml': 'resources: [pool.yaml]',
      'Chart.yaml': 'apiVersion: v2\nname: lab',
      'values.yaml': 'spec: {size: 1}',
      'values.schema.json': '{"type": "object"}',
      'patch.yaml': '- {op: remove, path: /spec}',
      'compose.yml': 'services: {}',
      'default-values.yaml': HEAD,
      'headless.yaml': 'metadata: {name: a}',
      'torn.yaml': `${HEAD}---\ndata: {}`,
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    const { manifests, problems } = await readManifests([folder]);
    expect(manifests.map(({ file }) => basename(file))).toEqual(['default-values.yaml', 'torn.yaml']);
    expect(problems.map(({ file }) => basename(file))).toEqual(['headless.yaml', 'torn.yaml']);

    const named = ['kustomization.yaml', 'Chart.yaml', 'values.yaml', 'compose.yml'].map((name) => join(folder, name));
    expect((await readManifests(named)).problems.map(({ message }) => message)).toEqual(
      ['kubectl kustomize', 'helm template', 'helm template', 'apiVersion is missing'].map((text) =>
        expect.stringContaining(text),
      ),
    );
  });

  it('names a file that is missing or too large', async () => {
    await expect(readManifests(['absent.yaml'])).rejects.toThrow('absent.yaml: no such file or folder');
    await expect(readManifests(['-'], Readable.from([Buffer.alloc(MAX_FILE_BYTES + 1)]))).rejects.toThrow(
      'larger than 16 MiB',
    );
  });
});

describe('admit', () => {
  const pool = (spec, metadata: any = { name: 'p' }) => ({
    apiVersion: 'poolboy.dev.local/v1',
    kind: 'ResourcePool',
    metadata,
    spec,
  });

  it('drops nulls and unknown fields, and reports the latter', () => {
    expect(admit(pool({ minAvailible: 1, lifespan: null, vars: { any: null } }))).toMatchObject({
      object: pool({ vars: { any: null } }),
      findings: [{ field: '/spec/minAvailible', message: 'unknown field; did you mean minAvailable?' }],
    });
  });

  it.each([
    [pool({ minAvailable: '2' }), '/spec/minAvailable', 'must be a whole number, not "2"'],
    [pool({ minAvailable: -1 }), '/spec/minAvailable', 'must be at least 0'],
    [pool({ provider: {} }), '/spec/provider/name', 'is required'],
    [pool({ resources: [null] }), '/spec/resources/0', 'must be a map, not null'],
    [pool({ resourceLabels: { a: true } }), '/spec/resourceLabels/a', 'must be text, not true; put it in quotes'],
    [pool({ lifespan: { unclaimed: '1 day' } }), '/spec/lifespan/unclaimed', '"1 day" must match ^[0-9]+[smhd]$'],
    [pool({}, {}), '/metadata/name', 'is required'],
    [pool(null), '/spec', 'is required'],
  ])('refuses what the API server would, case %#', (object, field, message) => {
    expect(admit(object)).toEqual({ findings: [{ severity: 'error', reason: 'InvalidField', field, message }] });
  });
});

it('tells our kinds from their namesakes', () => {
  const recognise = kindRecogniser(
    [{ apiVersion: 'pools.example.com/v1', kind: 'ResourceProvider' }],
    'given.example.com',
  );
  const kindOf = (group, kind) => recognise({ apiVersion: `${group}/v1`, kind });
  expect(
    ['pools.example.com', 'given.example.com', 'poolboy.dev.local'].map((group) => kindOf(group, 'ResourcePool')),
  ).toEqual(Array(3).fill({ name: 'pool' }));
  expect(kindOf('capsule.clastix.io', 'ResourcePool')).toBeUndefined();
  expect(kindOf('resource.k8s.io', 'ResourceClaim')).toBeUndefined();
  expect(kindOf('poolboy.dev.local', 'resourcepool')).toEqual({ misspeltFor: 'ResourcePool' });
  expect(kindOf('poolboy.dev.local', 'ResourceClaimTest')).toBeUndefined();
});
