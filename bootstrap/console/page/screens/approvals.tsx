import { useMemo, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { ClaimRow, Decision } from '../../wire.js';
import { perform } from '../api.js';
import { useAttempt, useRights } from '../hooks.js';
import { Ask } from '../parts/dialog.js';
import { Age, Empty, Facts, Fault, Field, Paged, Screen } from '../parts/layout.js';
import { notify } from '../parts/notices.js';
import { Secret } from '../parts/value.js';
import { useKnown } from '../store.js';
import { count, pathOf } from '../words.js';

/** Oldest first. The seats of a set that ask for the same are one request. */
function requestsAmong(claims: readonly ClaimRow[]): [key: string, claims: ClaimRow[]][] {
  const requests = new Map<string, ClaimRow[]>();
  for (const row of claims.toReversed()) {
    if (!row.request) continue;
    const key = JSON.stringify([row.namespace, row.set ?? row.uid, row.provider, row.claimant, row.request.facts]);
    if (!requests.has(key)) requests.set(key, []);
    requests.get(key)!.push(row);
  }
  return [...requests];
}

export function Approvals(): ReactNode {
  const claims = useKnown('claims');
  const requests = useMemo(() => requestsAmong(claims), [claims]);
  return (
    <Screen
      title="Approvals"
      lead="An approval covers the provider and parameters that you see. A change to them asks again."
    >
      {requests.length === 0 && (
        <Empty title="Nothing is waiting for approval">
          Claims appear here when their provider has <code>approval.required</code>.
        </Empty>
      )}
      <Paged items={requests} size={20}>
        {(page) => page.map(([key, rows]) => <Request key={key} rows={rows} />)}
      </Paged>
    </Screen>
  );
}

function Request({ rows }: { rows: ClaimRow[] }): ReactNode {
  const first = rows[0]!;
  const rights = useRights(first.namespace);
  const attempt = useAttempt();
  const title = rows.length > 1 ? `${count(rows.length, 'seat')} of ${first.set}` : first.name;
  const { facts, secrets } = first.request!;
  const shown = facts.map(([name, text]) => {
    const value = secrets.includes(name) ? <Secret name={name} read={() => Promise.resolve(text)} /> : text;
    return [name, value] as const;
  });
  async function decide(state: Decision['state'], message?: string): Promise<string> {
    const claims = rows.map(({ namespace, name, uid, request }) => ({
      namespace,
      name,
      uid,
      generation: request!.generation,
    }));
    await perform('decide', { claims, state, message });
    return `${state === 'approved' ? 'Approved' : 'Rejected'} ${title}.`;
  }
  return (
    <article className="card request" aria-label={title}>
      <header>
        <div>
          <h2>
            <Link href={rows.length > 1 ? `/claims?set=${first.namespace}/${first.set}` : pathOf(first)}>{title}</Link>
          </h2>
          <small>
            {first.provider} in {first.namespace}, asked for {first.claimant && `by ${first.claimant} `}
            <Age since={first.createdAt} />
          </small>
        </div>
        {rights?.approve && (
          <div className="actions">
            <Ask
              label="Reject"
              title={`Reject ${title}?`}
              confirm="Reject"
              tone="danger"
              act={({ why }) => decide('rejected', why)}
            >
              <Field label="Reason" name="why" maxLength={1000} hint="The claimant sees this." />
            </Ask>
            <button
              className="primary"
              aria-busy={attempt.isBusy}
              // The second click of a double click would land on the next request, which moves up.
              onClick={({ detail }) => detail < 2 && attempt.run(() => decide('approved').then(notify))}
            >
              Approve
            </button>
          </div>
        )}
      </header>
      <Facts facts={shown} />
      <Fault refusal={attempt.refusal} />
    </article>
  );
}
