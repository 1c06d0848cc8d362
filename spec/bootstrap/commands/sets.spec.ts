import { expect, it } from 'vitest';
import { linterOf } from '../../../actors/rules/lint/index.js';
import { explainSet, setText } from '../../../bootstrap/commands/explain/claim-set.js';
import { screenOf } from '../../../bootstrap/commands/layout.js';
import { readHoldings } from '../../../bootstrap/commands/status/holdings.js';
import { overviewOf } from '../../../bootstrap/commands/status/overview.js';
import { unknownReplicas } from '../../../bootstrap/commands/status/replicas.js';
import { statusText } from '../../../bootstrap/commands/status/text.js';
import { Hall, IN_POOL, TEMPLATE } from '../../actors/set/hall.js';
import { HOUR } from '../../support/world.js';

it('shows sets in status and explain, and finds their mistakes in lint', async () => {
  const hall = await Hall.open({ maxLeadTime: '10m' }, { maxTotal: 4 });
  await hall.create('claim', 'class-2', TEMPLATE.spec);
  await hall.book('class', { count: 3 });
  await hall.book('huge', { count: 5, template: IN_POOL, allOrNothing: true, start: hall.in(HOUR), leadTime: '1h' });
  await hall.book('typo', {
    count: 1,
    template: { spec: { provider: { name: 'thing', parameterValues: { sise: 1 } } } },
  });
  const reader = {
    api: hall.replica.api,
    names: hall.settings.names,
    namespace: 'team',
    isOperatorNamespaceGiven: true,
  };
  const [screen, now] = [screenOf({}), hall.clock.now()];
  const settled = async (promise) => (await Promise.all([promise, hall.clock.settle()]))[0];

  const overview = overviewOf(await settled(readHoldings(reader, undefined)), unknownReplicas('Not asked'), now);
  expect(overview.ok).toBe(false);
  expect(statusText(screen, overview, now).join('\n')).toMatch(
    /team\/huge +0\/5 +2031\S+ +NeverFits +5 seats can never/,
  );

  const text = setText(screen, await settled(explainSet(reader, 'team', 'class', now))).join('\n');
  expect(text).toContain('ResourceClaimSet team/class is failing: NameTaken');
  expect(text).toMatch(/class-2 +NameTaken[^]*class-0 and 1 other +Provisioning/);

  await hall.patch(
    hall.list('claimSet').find(({ metadata }) => metadata.name === 'class'),
    { metadata: { labels: { [reader.names.keys.ignore]: 'true' } } },
  );
  expect((await settled(explainSet(reader, 'team', 'class', now))).message).toMatch(
    /^It has the label \S+ignore, so the operator leaves it alone. Its last state was: 0 of 3 seats/,
  );

  const subjects = (['provider', 'pool', 'claimSet'] as const).flatMap((kind) =>
    hall.list(kind).map((object) => ({ kind, object })),
  );
  const findings = subjects.filter(({ kind }) => kind === 'claimSet').flatMap(linterOf(subjects, {}));
  expect(findings.map(({ reason, field }) => `${reason} ${field}`)).toEqual([
    'NeverFits /spec/count',
    'LeadTimeLimited /spec/leadTime',
    'UnknownParameter /spec/template/spec/provider/parameterValues/sise',
  ]);
});
