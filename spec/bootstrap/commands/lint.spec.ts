import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { runLint } from './run-lint.js';

const TAKEOVER = fileURLToPath(new URL('../../cluster/operator/takeover/cluster.json', import.meta.url));

const FAULTY = `apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: db}
spec:
  parameters: [{name: storage_gi}]
  template:
    definition:
      spec:
        size: "{{ storage_gb }} {{ zone }}"
  requireParameters: true
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourcePool
metadata: {name: db}
spec:
  minAvailible: 2
  provider: {name: db}
  vars: {zone: a}
`;

const folder = mkdtempSync(join(tmpdir(), 'lint-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(content: string): string {
  const file = join(folder, 'db.yaml');
  writeFileSync(file, content);
  return file;
}
const object = (kind, spec, name = 'x') =>
  JSON.stringify({ apiVersion: 'poolboy.dev.local/v1', kind, metadata: { name }, spec });

describe('poolkeeper lint', () => {
  it('gives file, line and field for each finding, as the manual shows, and exits 1', async () => {
    const { code, output } = await runLint(saved(FAULTY));
    const manual = readFileSync(new URL('../../../docs/lint.md', import.meta.url), 'utf8');
    expect(manual).toContain(`\`\`\`\n${output.replaceAll(`${folder}/`, '')}\`\`\``);
    expect(code).toBe(1);
  });

  it('finds the same however the file was saved', async () => {
    const findingsIn = async (content) =>
      JSON.parse((await runLint(saved(content), '-o', 'json')).output).findings.map(({ line, ...rest }) => rest);
    const expected = await findingsIn(FAULTY);
    expect(expected).toMatchObject([
      {
        severity: 'error',
        reason: 'UnknownVariable',
        kind: 'ResourceProvider',
        name: 'db',
        field: '/spec/template/definition/spec/size',
      },
      { severity: 'error', reason: 'UnknownField', kind: 'ResourcePool', name: 'db', field: '/spec/minAvailible' },
      { severity: 'error', reason: 'NeverBuilds', kind: 'ResourcePool', name: 'db', field: '/spec/provider' },
    ]);
    const items = parseAllDocuments(FAULTY).map((document) => document.toJS());
    expect(await findingsIn(`\ufeff${FAULTY.replaceAll('\n', '\r\n')}`)).toEqual(expected);
    expect(await findingsIn(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, null, 4))).toEqual(expected);
  });

  it('passes a warning unless it is strict, and takes eta from its flags', async () => {
    const file = saved(object('ResourceProvider', { template: { style: 'eta' }, requireParameters: true }));
    const codes: number[] = [];
    for (const flags of [[], ['--strict'], ['--strict', '--eta'], ['--no-eta']])
      codes.push((await runLint(file, ...flags)).code);
    expect(codes).toEqual([0, 1, 0, 1]);
  });

  it('reports unreadable documents, misspelt kinds, wrong types and duplicates together', async () => {
    const scaling = object('ResourcePoolScaling', { count: 1, resourcePool: { name: 'p' } });
    const documents = [
      'a: 1\na: 2',
      object('ResourcePoll', {}),
      object('ResourceProvider', { parameters: 'size' }),
      scaling,
      scaling,
    ];
    const { findings } = JSON.parse((await runLint(saved(documents.join('\n---\n')), '-o', 'json')).output);
    expect(findings.map(({ line, reason }) => `${line} ${reason}`)).toEqual([
      '2 Unreadable',
      '4 UnknownKind',
      '6 InvalidField',
      '10 Duplicate',
    ]);
  });

  it('prints a tenant’s text as text', async () => {
    const { output } = await runLint(saved(object('ResourceClaim', { provider: { name: 'a\n\u001b[2J' } })));
    expect(output).toContain('ResourceProvider a\\n\\u001b[2J is not in these files');
  });

  it('refuses to pass nothing for clean', async () => {
    await expect(runLint(saved('# empty\n'))).rejects.toThrow('there are no objects in');
    await expect(runLint()).rejects.toThrow('give files to check');
    await expect(runLint('a.yaml', '--cluster')).rejects.toThrow('not both');
  });

  it('finds nothing in the example of the providers page', async () => {
    const page = readFileSync(new URL('../../../docs/providers.md', import.meta.url), 'utf8');
    expect((await runLint(saved(/```yaml\n([^]*?)```/.exec(page)![1]))).output).toBe(
      'Checked 1 object: 0 errors, 0 warnings.\n',
    );
  });

  it('finds no error in a cluster that Poolboy left but the parameter that Poolboy refused', async () => {
    const { checked, findings } = JSON.parse((await runLint(TAKEOVER, '-o', 'json')).output);
    expect(checked).toBe(58);
    expect(findings.filter(({ severity }) => severity === 'error')).toMatchObject([
      { reason: 'UnknownParameter', field: '/spec/provider/parameterValues/colour' },
    ]);
  });
});
