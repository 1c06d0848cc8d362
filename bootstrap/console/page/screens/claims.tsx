import { useMemo, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { ClaimRow, State } from '../../wire.js';
import { useQuery } from '../hooks.js';
import { Age, Badge, Empty, Paged, Screen, TimeLeft } from '../parts/layout.js';
import { useKnown, useOverview } from '../store.js';
import { causeOf, pathOf, STATES } from '../words.js';
import { Sets } from './sets.js';

const FILTERS: readonly State[] = ['ready', 'provisioning', 'waiting', 'failing'];

export function Claims(): ReactNode {
  const claims = useKnown('claims');
  const { session, sets } = useOverview();
  const [search, setSearch] = useQuery('search');
  const [state, setState] = useQuery('state');
  const [set] = useQuery('set');
  const words = search.trim().toLowerCase();
  const found = useMemo(() => {
    const textOf = (row: ClaimRow): string =>
      `${row.namespace}/${row.name} ${row.provider ?? ''} ${row.claimant ?? ''}`;
    return claims.filter(
      (row) => (!set || `${row.namespace}/${row.set}` === set) && textOf(row).toLowerCase().includes(words),
    );
  }, [claims, set, words]);
  const inState = (wanted: string): ClaimRow[] => found.filter((row) => !wanted || row.state === wanted);
  const shown = inState(state);
  const shownSets = sets.filter(({ namespace, name }) =>
    set ? `${namespace}/${name}` === set : `${namespace}/${name}`.includes(words),
  );

  if (claims.length + sets.length === 0)
    return (
      <Screen title="Claims">
        <Empty title={`There are no claims${session.isWholeCluster ? '' : ` in ${session.namespace}`}`}>
          <Link href="/catalogue">Choose an environment from the catalogue</Link>
        </Empty>
      </Screen>
    );
  return (
    <Screen title={set ? `Set ${set.split('/').at(-1)}` : 'Claims'} back={set ? ['/claims', 'All claims'] : undefined}>
      <Sets sets={shownSets} />
      <div className="toolbar">
        <div className="segments" role="group" aria-label="State">
          {['' as const, ...FILTERS].map((one) => (
            <button key={one} aria-pressed={state === one} onClick={() => setState(one)}>
              {one ? STATES[one] : 'All'} <span className="muted">{inState(one).length.toLocaleString()}</span>
            </button>
          ))}
        </div>
        <input
          type="search"
          aria-label="Search"
          placeholder="Name, provider or claimant"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
      </div>
      {shown.length === 0 ? (
        <Empty title="No claim matches">
          <Link href="/claims">Show all claims</Link>
        </Empty>
      ) : (
        <Paged items={shown} size={50}>
          {(page) => <Table rows={page} hasNamespaces={session.isWholeCluster} />}
        </Paged>
      )}
    </Screen>
  );
}

function Table({ rows, hasNamespaces }: { rows: ClaimRow[]; hasNamespaces: boolean }): ReactNode {
  return (
    <table className="card claims" aria-label="Claims">
      <thead>
        <tr>
          <th>Name</th>
          <th>Provider</th>
          <th>State</th>
          <th>Time left</th>
          <th>Claimed</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.uid}>
            <td>
              <Link href={pathOf(row)}>{row.name}</Link>
              <small>{[hasNamespaces && row.namespace, row.claimant].filter(Boolean).join(' · ')}</small>
            </td>
            <td data-label="Provider">{row.provider}</td>
            <td className="wide">
              <Badge state={row.state} />
              <small>{causeOf(row)?.cause}</small>
            </td>
            <td data-label="Time left">{row.endsAt ? <TimeLeft until={row.endsAt} /> : '–'}</td>
            <td data-label="Claimed" className="muted">
              <Age since={row.createdAt} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
