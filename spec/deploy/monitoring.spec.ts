import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { Relabelling } from '../../actors/labeller/relabelling.js';
import { addQuotaPools } from '../../actors/quota/index.js';
import { ShardedGroup } from '../../actors/sharding/sharded-group.js';
import { Match } from '../../protocols/messages/supervisor.js';
import { MemoryNetwork } from '../../protocols/testing/memory-network.js';
import { readManifests } from '../support/control-plane/index.js';
import { MINUTE, thingProvider, World } from '../support/world.js';

const ROOT = join(import.meta.dirname, '../..');
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
/** Prometheus adds these to every series. */
const TARGET_LABELS = ['job', 'namespace', 'instance'];
const KEYWORDS = /^(abs|absent|and|by|count|histogram_quantile|increase|max|min_over_time|or|rate|round|sum)$/;

type Scrape = Map<string, Record<string, string>[]>;

/** Has an operator do some of everything. */
async function scrapeBusyOperator(): Promise<string> {
  const world = new World();
  for (const crd of readManifests(join(ROOT, 'deploy/quota/crds'))) world.server.create(crd);
  world.server.define({ apiVersion: 'v1', kind: 'ResourceQuota' }, { namespaced: true, status: true });
  await world.start(({ kernel }) => addQuotaPools(kernel));
  const { kernel, metrics, transport } = world.replica;

  await world.create('provider', 'thing', thingProvider());
  await world.create(
    'provider',
    'broken',
    thingProvider({ template: { enable: true, definition: { spec: '{{ 1 / 0 }}' } } }),
  );
  await world.create('pool', 'things', { minAvailable: 1, provider: { name: 'thing' } });
  await world.create('claim', 'warm', { provider: { name: 'thing' } });
  await world.create('claim', 'cold', { provider: { name: 'thing', parameterValues: { size: 2 } } });
  await world.create('claim', 'broken', { provider: { name: 'broken' } });
  await world.setPhase('Ready');

  const apiVersion = 'capsule.clastix.io/v1beta2';
  const budget = { selectors: [{ matchLabels: { budget: 'yes' } }], quota: { hard: { pods: '1' } } };
  world.server.patch(
    { apiVersion: 'v1', kind: 'Namespace', name: 'team' },
    { metadata: { labels: { budget: 'yes' } } },
  );
  world.server.create({ apiVersion, kind: 'ResourcePool', metadata: { name: 'budget' }, spec: budget });
  const spec = { pool: 'budget', claim: { pods: '2' } };
  world.server.create({ apiVersion, kind: 'ResourcePoolClaim', metadata: { name: 'much', namespace: 'team' }, spec });
  transport.expireWatches();
  await world.advance(MINUTE);

  // These series exist only with a bus.
  new Relabelling(kernel.runtime);
  const bus = new MemoryNetwork(kernel.runtime).connect('other');
  const outsider = new ShardedGroup({ runtime: kernel.runtime, bus, identity: 'other' });
  await expect(outsider.ask(Match, 'nowhere', {} as any)).rejects.toThrow();
  return metrics.withProcessMetrics().scrape();
}

function parseScrape(text: string): Scrape {
  const scrape: Scrape = new Map();
  for (const [, name, labels = ''] of text.matchAll(/^(\w+)(?:\{(.*)\})? /gm)) {
    const pairs = [...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, value]) => [key, value]);
    scrape.set(name!, [...(scrape.get(name!) ?? []), Object.fromEntries(pairs)]);
  }
  return scrape;
}

/** What a query names that the scrape lacks. `shown` are the labels that its legend or annotations print. */
function unknownIn(scrape: Scrape, query: string, shown: string[] = []): string[] {
  const unknown: string[] = [];
  const groups = [...query.matchAll(/by \(([^)]*)\)/g)].map(([, labels]) => labels!.split(', '));
  for (const [, name, matchers = ''] of query
    .replace(/by \([^)]*\)|\[[^\]]*\]/g, '')
    .matchAll(/\b([a-z]\w*)(?:\{([^}]*)\})?/gi)) {
    if (KEYWORDS.test(name!)) continue;
    const samples = scrape.get(name!) ?? [];
    if (samples.length === 0) unknown.push(name!);
    const tests = [...matchers.matchAll(/(\w+)(=~|!~|!=|=)"([^"]*)"/g)];
    for (const label of [...tests.map(([, label]) => label!), ...groups.flat(), ...shown])
      if (!TARGET_LABELS.includes(label) && !samples.some((sample) => label in sample))
        unknown.push(`${name} ${label}`);
    for (const [text, label, operator, value] of tests) {
      const isNamed = operator === '=' && ![...TARGET_LABELS, 'code'].includes(label!);
      if (isNamed && !samples.some((sample) => sample[label!] === value)) unknown.push(`${name} ${text}`);
    }
  }
  return [...unknown, ...shown.filter((label) => groups.some((group) => !group.includes(label)))];
}

describe('monitoring (O29)', () => {
  let text: string;
  let scrape: Scrape;
  beforeAll(async () => void (scrape = parseScrape((text = await scrapeBusyOperator()))), 60_000);

  it('would notice a wrong name, label or value', () => {
    expect(unknownIn(scrape, 'sum(poolkeeper_pases_total)')).toEqual(['poolkeeper_pases_total']);
    expect(unknownIn(scrape, 'sum by (kind) (poolkeeper_actors)')).toEqual(['poolkeeper_actors kind']);
    expect(unknownIn(scrape, 'poolkeeper_passes_total{outcome="failed"}')).toHaveLength(1);
    expect(unknownIn(scrape, 'sum by (state) (poolkeeper_pool_handles)', ['pool'])).toEqual(['pool']);
  });

  it('alerts only on what is exported, and documents each alert', () => {
    const { rules } = parse(read('deploy/chart/monitoring/alerts.yaml')).groups[0];
    expect(rules.length).toBeGreaterThan(0);
    for (const { alert, expr, annotations } of rules) {
      const shown = annotations.description.match(/(?<=\$labels\.)\w+/g) ?? [];
      expect(unknownIn(scrape, expr, shown), alert).toEqual([]);
      expect(read('docs/monitoring.md')).toContain(`\`${alert}\``);
    }
  });

  it('draws only what is exported', () => {
    const { panels, templating } = JSON.parse(read('deploy/chart/monitoring/dashboard.json'));
    const targets = panels.flatMap(({ targets = [] }) => targets);
    expect(targets.length).toBeGreaterThan(0);
    for (const { expr, legendFormat = '' } of targets)
      expect(unknownIn(scrape, expr, legendFormat.match(/(?<=\{\{)\w+/g) ?? []), expr).toEqual([]);
    for (const { query } of templating.list.filter(({ type }: any) => type === 'query')) {
      const [, series, label] = /^label_values\((\w+), (\w+)\)$/.exec(query)!;
      expect(unknownIn(scrape, series!, [label!])).toEqual([]);
    }
  });

  it('documents every series', () => {
    const documented = ['monitoring', 'quota-pools', 'usage']
      .map((page) => read(`docs/${page}.md`))
      .join()
      .match(/(?<=`)(poolkeeper|poolboy|capsule)_\w+/g);
    expect(new Set(documented)).toEqual(new Set(text.match(/(?<=^# TYPE )(poolkeeper|poolboy|capsule)_\w+/gm)));
  });
});
