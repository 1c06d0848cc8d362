import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { addQuotaPools } from '../../actors/quota/index.js';
import { PrometheusMetrics } from '../../bootstrap/prometheus.js';
import { MemoryNetwork } from '../../protocols/testing/memory-network.js';
import { QUOTA_CRDS } from '../support/quota/objects.js';
import { MINUTE, World } from '../support/world.js';
import { released } from './released.js';
import ts from 'typescript';

const ROOT = join(import.meta.dirname, '../..');
const { exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

it.each(['kernel', 'templates', 'testing'])('poolkeeper/%s exports the released values and types', async (name) => {
  const file = join(ROOT, exports[`./${name}`].replace(/^\.\/dist\/(.*)\.js$/, '$1.ts'));
  const values = Object.keys(await import(file)).sort();
  // Types leave nothing behind at run time, so the compiler is asked.
  const program = ts.createProgram([file], {
    noLib: true,
    types: [],
    moduleResolution: ts.ModuleResolutionKind.Classic,
  });
  const checker = program.getTypeChecker();
  const all = checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!)
    .map(({ name }) => name);
  const expected = released(`exports-${name}`);
  expect(values).toEqual(expect.arrayContaining(expected.values));
  expect(all).toEqual(expect.arrayContaining(expected.types));
});

it('declares the released metrics, each with its type and labels', async () => {
  const types = ['counter', 'gauge', 'histogram'] as const;
  const spies = types.map((type) => [type, vi.spyOn(PrometheusMetrics.prototype, type)] as const);
  onTestFinished(() => void vi.restoreAllMocks());
  const world = new World();
  world.network = new MemoryNetwork(world);
  for (const crd of QUOTA_CRDS) world.server.create(crd);
  await world.start(({ kernel }) => addQuotaPools(kernel));
  await world.advance(MINUTE);

  const declared = spies.flatMap(([type, spy]) =>
    spy.mock.calls.flatMap(([{ name, labels }]) => [
      `${type} ${name}`,
      ...labels.map((label) => `${type} ${name}{${label}}`),
    ]),
  );
  expect(declared).toEqual(expect.arrayContaining(released('metrics')));
});
