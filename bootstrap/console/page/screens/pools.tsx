import type { ReactNode } from 'react';
import type { PoolRow, Sample, State, Stock } from '../../wire.js';
import { perform } from '../api.js';
import { useAnswer, useQuery } from '../hooks.js';
import { Ask } from '../parts/dialog.js';
import { Age, Badge, Card, Empty, Field, Paged, Screen } from '../parts/layout.js';
import { Plot, type Line } from '../parts/plot.js';
import { useKnown, useOverview } from '../store.js';
import { count, percent } from '../words.js';

const LEVEL: Line[] = [
  { label: 'Warm', colour: '#2f9e62', valueOf: ({ ready }) => ready },
  { label: 'Building', colour: '#3b8ee8', valueOf: ({ building }) => building },
  { label: 'Wanted', colour: '#7d8896', isDashed: true, valueOf: ({ wanted }) => wanted },
];
const QUEUE: Line[] = [{ label: 'Claims waiting', colour: '#d98a1a', valueOf: ({ waiting }) => waiting }];
const HITS: Line[] = [
  { label: 'Served warm, last 15 min', colour: '#1499ae', valueOf: ({ hitRate }) => hitRate && hitRate * 100 },
];

const LOOKS: Record<PoolRow['state'], [State, string]> = {
  filled: ['ready', 'Full'],
  filling: ['provisioning', 'Filling'],
  failing: ['failing', 'In trouble'],
  ignored: ['ignored', 'Ignored'],
  deleting: ['deleting', 'Deleting'],
};
const MOST_LISTED = 10;

export function Pools(): ReactNode {
  const { stock, session } = useOverview();
  const [asked, select] = useQuery('pool');
  if (!stock)
    return (
      <Screen title="Pools">
        <Empty title="You may not read the pools">The catalogue shows how many environments are warm.</Empty>
      </Screen>
    );
  const selected = stock.pools.find(({ name }) => name === asked)?.name ?? '';
  const picker = stock.pools.length > 0 && (
    <select aria-label="Pool to plot" value={selected} onChange={({ target }) => select(target.value)}>
      <option value="">All pools</option>
      {stock.pools.map(({ name }) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
  return (
    <Screen title="Pools" lead={`In ${stock.namespace}. The plots begin when the console starts.`} actions={picker}>
      <Alarms stock={stock} />
      {stock.pools.length === 0 ? (
        <Empty title={`There are no pools in ${stock.namespace}`}>
          Apply a ResourcePool to keep environments warm. If the operator runs elsewhere, start the console with{' '}
          <code>--operator-namespace</code>.
        </Empty>
      ) : (
        <>
          <Plots pool={selected} />
          <Paged items={stock.pools} size={25}>
            {(page) => <Table pools={page} mayEdit={session.mayEditPools} />}
          </Paged>
        </>
      )}
    </Screen>
  );
}

function Plots({ pool }: { pool: string }): ReactNode {
  const samples = useAnswer<Sample[]>(`history?pool=${pool}`, Math.floor(useKnown('now') / 2000)) ?? [];
  const of = pool || 'all pools';
  return (
    <div className="tiles plots">
      <Card title="Level">
        <Plot label={`The level of ${of} over time`} lines={LEVEL} samples={samples} />
      </Card>
      <Card title="Queue">
        <Plot label={`The queue of ${of} over time`} lines={QUEUE} samples={samples} />
      </Card>
      <Card title="Hit rate">
        <Plot label={`The hit rate of ${of} over time`} lines={HITS} samples={samples} isPercent />
      </Card>
    </div>
  );
}

function Alarms({ stock: { held, stuck } }: { stock: Stock }): ReactNode {
  const rest = ({ length }: readonly unknown[]): ReactNode =>
    length > MOST_LISTED && <li>and {length - MOST_LISTED} more</li>;
  return (
    <>
      {held.length > 0 && (
        <section className="callout failing" aria-label="Brake">
          <strong>The brake has tripped, and holds {count(held.length, 'environment')}</strong>
          <ul>
            {held.slice(0, MOST_LISTED).map(({ claim, missing, onRelease }, index) => (
              <li key={index}>
                {claim}: {missing} is missing. Releasing it {onRelease}.
              </li>
            ))}
            {rest(held)}
          </ul>
          <p>
            Nothing is deleted, in case a restore is under way. If none is, run <code>poolkeeper brake release</code>.
          </p>
        </section>
      )}
      {stuck.length > 0 && (
        <section className="callout waiting" aria-label="Stuck deletions">
          <strong>{count(stuck.length, 'stuck deletion')}</strong>
          <ul>
            {stuck.slice(0, MOST_LISTED).map(({ handle, since, message }) => (
              <li key={handle}>
                {handle}, deleted <Age since={Date.parse(since)} />: {message}
              </li>
            ))}
            {rest(stuck)}
          </ul>
          <p>Each goes on by itself once whatever holds its object lets go.</p>
        </section>
      )}
    </>
  );
}

function Table({ pools, mayEdit }: { pools: PoolRow[]; mayEdit: boolean }): ReactNode {
  return (
    <table className="card pools" aria-label="Pools">
      <thead>
        <tr>
          <th>Name</th>
          <th>State</th>
          <th>Warm</th>
          <th>In use</th>
          <th>Queue</th>
          <th>Hit rate</th>
          {mayEdit && <th aria-label="Actions" />}
        </tr>
      </thead>
      <tbody>
        {pools.map((pool) => {
          const [look, label] = pool.isPaused ? (['waiting', 'Paused'] as const) : LOOKS[pool.state];
          const others = [
            pool.building > 0 && `${pool.building} building`,
            pool.unhealthy > 0 && `${pool.unhealthy} unhealthy`,
          ];
          return (
            <tr key={pool.name}>
              <td>
                <strong>{pool.name}</strong>
                <small>{pool.provider}</small>
              </td>
              <td className="wide">
                <Badge state={look}>{label}</Badge>
                {[pool.message, ...pool.notes].map((note, index) => (
                  <small key={index}>{note}</small>
                ))}
              </td>
              <td data-label="Warm">
                {pool.ready} of {pool.wanted}
                <progress aria-hidden value={pool.ready} max={Math.max(1, pool.wanted)} />
                <small>{others.filter(Boolean).join(', ')}</small>
              </td>
              <td data-label="In use">{pool.bound ?? '–'}</td>
              <td data-label="Queue">{pool.waiting}</td>
              <td data-label="Hit rate">{percent(pool.hitRate)}</td>
              {mayEdit && (
                <td className="wide">
                  <Controls pool={pool} />
                </td>
              )}
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function Controls({ pool: { name, minAvailable, wanted, isPaused } }: { pool: PoolRow }): ReactNode {
  async function resize({ size }: Record<string, string>): Promise<string> {
    await perform('resize', { name, minAvailable: Number(size) });
    return `${name} now keeps at least ${Number(size)} warm.`;
  }
  async function toggle(): Promise<string> {
    await perform('pause', { name, isPaused: !isPaused });
    return `${isPaused ? 'Resumed' : 'Paused'} ${name}.`;
  }
  const verb = isPaused ? 'Resume' : 'Pause';
  const hint = wanted > minAvailable ? `A schedule or autoscaling has raised it to ${wanted} for now.` : undefined;
  return (
    <div className="actions">
      <Ask label="Resize" title={`Resize ${name}`} confirm="Resize" act={resize}>
        <Field label="Keep warm" name="size" type="number" min={0} required defaultValue={minAvailable} hint={hint} />
        <p className="muted">
          This sets <code>minAvailable</code>. A smaller pool keeps what it has built, unless it has{' '}
          <code>deleteSurplus</code>.
        </p>
      </Ask>
      <Ask label={verb} title={`${verb} ${name}?`} confirm={verb} act={toggle}>
        <p>
          {isPaused
            ? 'It builds and deletes environments again.'
            : 'It builds and deletes nothing. What is warm can still be claimed.'}
        </p>
      </Ask>
    </div>
  );
}
