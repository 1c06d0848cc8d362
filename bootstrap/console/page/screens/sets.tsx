// The sets, above the claims that are their seats.
import { useState, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import type { SetRow } from '../../wire.js';
import { perform } from '../api.js';
import { useRights } from '../hooks.js';
import { Ask } from '../parts/dialog.js';
import { Extend } from '../parts/extend.js';
import { Badge } from '../parts/layout.js';
import { useKnown } from '../store.js';
import { count, dateOf, inLocalTime } from '../words.js';

const SHOWN_AT_FIRST = 3;

export function Sets({ sets }: { sets: readonly SetRow[] }): ReactNode {
  const [most, setMost] = useState(SHOWN_AT_FIRST);
  return (
    <>
      {sets.slice(0, most).map((set) => (
        <OneSet key={set.uid} set={set} />
      ))}
      {sets.length > most && (
        <button className="more" onClick={() => setMost(most + 20)}>
          Show more of {count(sets.length, 'set')}
        </button>
      )}
    </>
  );
}

function OneSet({ set }: { set: SetRow }): ReactNode {
  const { namespace, name, uid, state, startsAt } = set;
  const rights = useRights(namespace);
  const [, navigate] = useLocation();
  const seat = useKnown('claims').find((row) => row.set === name && row.namespace === namespace && row.endsAt);
  const endsAt = set.endsAt ?? seat?.endsAt;
  const facts = [set.provider, startsAt && `from ${dateOf(startsAt)}`, endsAt && `until ${dateOf(endsAt)}`];
  async function release(): Promise<string> {
    await perform('releaseSet', { namespace, name, uid });
    navigate('/claims');
    return `Released the set ${name}.`;
  }
  return (
    <section className="card set" aria-label={`Set ${name}`}>
      <div>
        <h2>
          <Link href={`/claims?set=${namespace}/${name}`}>{name}</Link>{' '}
          <Badge state={state}>
            {state === 'deleting' ? undefined : `${set.ready} of ${count(set.count, 'seat')} ready`}
          </Badge>
        </h2>
        <small>{facts.filter(Boolean).join(' · ')}</small>
        {state !== 'ready' && <small>{inLocalTime(set.message)}</small>}
      </div>
      {state !== 'deleting' && (
        <div className="actions">
          {rights?.editSet && endsAt && <Extend action="extendSet" of={set} endsAt={endsAt} />}
          {rights?.releaseSet && (
            <Ask label="Release" title={`Release the set ${name}?`} confirm="Release" tone="danger" act={release}>
              <p>This deletes its {count(set.count, 'environment')} and all that is in them. It cannot be undone.</p>
            </Ask>
          )}
        </div>
      )}
    </section>
  );
}
