import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { linterOf } from '../../../actors/rules/lint/index.js';
import { command } from '../../../bootstrap/commands/lint.js';
import { runCommand } from './run-command.js';

const caseFile = (name: string): string => `spec/cluster/tenants/cases/${name}.yaml`;

async function lint(...args: string[]) {
  const { code, stdout } = await runCommand(command, ...args, '--strict', '-o', 'json');
  const { findings, silenced } = JSON.parse(stdout);
  return { code, silenced, found: findings.map(({ name, reason }) => `${name} ${reason}`) };
}

describe('lint warns of an opening', () => {
  it.each([
    ['list-claim-adds-host-access', ['c3 OpenTemplate'], []],
    ['adopts-admins-secret', ['c8 OpenAdoption'], []],
    ['part-claimed-directly', ['c4-part ClaimablePart'], ['c4-part ClaimablePart']],
    ['approval-skipped-by-listing-parts', ['c1-part OpenTemplate', 'c1-part ClaimablePart'], ['c1-part ClaimablePart']],
  ])('in %s, unless strict tenancy closes it', async (name, open, strict) => {
    expect(await lint(caseFile(name))).toMatchObject({ code: 1, found: open });
    expect((await lint(caseFile(name), '--strict-tenancy')).found).toEqual(strict);
  });

  const named = (name: string, more = {}) => ({
    requireParameters: true,
    parameters: [{ name: 'app' }],
    template: { enable: true },
    override: { apiVersion: 'v1', kind: 'Secret', metadata: { name } },
    ...more,
  });
  const validated = (spec: object) => ({
    override: { apiVersion: 'v1', kind: 'Pod' },
    validation: { openAPIV3Schema: { type: 'object', additionalProperties: false, properties: { spec } } },
  });

  it.each([
    [named('db-{{ resource_claim.name }}'), ['OpenAdoption']],
    [named('{{ full }}', { vars: { full: 'db-{{ resource_claim.name }}' } }), ['OpenAdoption']],
    [named('db-{{ resource_claim.name }}-{{ guid }}'), []],
    [named('app'), []],
    [named('db-{{ resource_claim.name }}', { adoption: 'Always' }), []],
    [validated({ type: 'object', properties: { size: {} } }), ['OpenSchema']],
    [validated({ type: 'object', properties: { size: {} }, additionalProperties: false }), []],
    [
      named('a', { access: [{ namespaceSelector: {}, maxLifespan: 'soon' }, { namespaceSelector: {} }] }),
      ['InvalidAccess', 'Unused'],
    ],
  ])('in the provider %j', (spec, reasons) => {
    const subject: any = { kind: 'provider', object: { metadata: { name: 'p' }, spec } };
    const findings = linterOf([subject], {})(subject);
    expect(findings.map(({ reason }) => reason)).toEqual(reasons);
  });
});

describe('lint gives the code, and', () => {
  async function lintProvider(fields: string) {
    const folder = mkdtempSync(join(tmpdir(), 'lint-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const file = join(folder, 'provider.yaml');
    const head = 'apiVersion: poolboy.gpte.redhat.com/v1, kind: ResourceProvider, metadata: {name: p}';
    writeFileSync(file, `{${head}, spec: {override: {apiVersion: v1, kind: ConfigMap}, ${fields}}}`);
    return runCommand(command, file);
  }

  it.each([
    ['', 'spec.access: has no value'],
    ['[{namespaceSelector: {matchLabels: }}]', 'namespaceSelector.matchLabels: has no value'],
    ['[{namespaceSelector: {matchLabels: {tier: }}}]', 'namespaceSelector: the label "tier" has no value'],
    ['[{namespaceSelector: {matchExpressions: }}]', 'namespaceSelector.matchExpressions: has no value'],
    ['[{namespaceSelector: {}, maxClaims: }]', 'maxClaims: has no value'],
  ])('an error for the half-written access: %s', async (access, message) => {
    const { code, stdout } = await lintProvider(`requireParameters: true, access: ${access}`);
    expect(code).toBe(1);
    expect(stdout).toContain(message);
    expect(stdout).toContain('[InvalidAccess]\nChecked 1 object: 1 error, 0 warnings.');
  });

  it('the whole cure for a bypass', async () => {
    const { stdout } = await lintProvider('parameters: [{name: a, validation: {openAPIV3Schema: {enum: [b]}}}]');
    expect(stdout).toContain("add spec.validation that repeats the parameters' limits [ParameterBypass]");
  });
});

describe('a finding is silenced', () => {
  const file = caseFile('approval-skipped-by-listing-parts');

  it('by its code in --ignore', async () => {
    expect(await lint(file, '--ignore', 'OpenTemplate')).toEqual({
      code: 1,
      silenced: 1,
      found: ['c1-part ClaimablePart'],
    });
    expect(await lint(file, '--ignore', 'Unused, opentemplate', '--ignore', 'ClaimablePart')).toEqual({
      code: 0,
      silenced: 2,
      found: [],
    });
  });

  it('by an annotation on its own object', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'lint-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const ignoring = (codes: string) => `$&, annotations: {poolboy.gpte.redhat.com/lint-ignore: "${codes}"}`;
    const text = readFileSync(file, 'utf8')
      .replace(/name: c1-part, namespace: poolboy/, ignoring('OpenTemplate, Unused'))
      .replace(/name: c1-env, namespace: poolboy/, ignoring('ClaimablePart'));
    writeFileSync(join(folder, 'a.yaml'), text);
    expect(await lint(folder)).toEqual({ code: 1, silenced: 1, found: ['c1-part ClaimablePart'] });
  });
});
