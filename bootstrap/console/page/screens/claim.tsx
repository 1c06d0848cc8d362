// One claim: how it stands, what it gives, and what can be done with it.
import { useState, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { equal, own, type JsonObject } from '../../../../protocols/json/value.js';
import type { ClaimDetail, ClaimRow, Identity } from '../../wire.js';
import { perform } from '../api.js';
import { useAnswer, useAttempt, useRights } from '../hooks.js';
import { Ask, DialogButton, Submit } from '../parts/dialog.js';
import { Extend } from '../parts/extend.js';
import { Badge, Card, Empty, Facts, Screen, TimeLeft } from '../parts/layout.js';
import { notify } from '../parts/notices.js';
import { ParameterForm } from '../parts/parameter-form.js';
import { Secret, Value } from '../parts/value.js';
import { useKnown } from '../store.js';
import { causeOf, dateOf, inLocalTime, textOf } from '../words.js';

const BACK: [string, string] = ['/claims', 'Claims'];

export function ClaimPage({ namespace, name }: { namespace: string; name: string }): ReactNode {
  const row = useKnown('claims').find((one) => one.name === name && one.namespace === namespace);
  // A namesake starts afresh, so no open dialog or revealed secret passes on to it.
  if (row) return <Claim key={row.uid} row={row} />;
  return (
    <Screen title={name} back={BACK}>
      <Empty title={`There is no such claim in ${namespace}`}>
        It may have ended or been released. <Link href="/catalogue">Claim another from the catalogue</Link>
      </Empty>
    </Screen>
  );
}

function Claim({ row }: { row: ClaimRow }): ReactNode {
  const { namespace, name, uid, state, endsAt, set } = row;
  const identity = { namespace, name, uid };
  const detail = useAnswer<ClaimDetail>(`claims/${uid}`, row.version);
  const rights = useRights(namespace);
  const [, navigate] = useLocation();
  const why = causeOf(row);
  // A seat follows its set, which would undo any edit.
  const mayEdit = rights?.edit && !set && !['deleting', 'detached', 'ignored'].includes(state);
  const limits = [
    detail?.maximum && `It can last ${detail.maximum} in all.`,
    detail?.relativeMaximum && `Its end can be at most ${detail.relativeMaximum} from now.`,
  ];
  async function release(): Promise<string> {
    await perform('release', identity);
    navigate('/claims');
    return `Released ${name}.`;
  }
  const actions = (
    <>
      {mayEdit && endsAt && <Extend action="extend" of={row} endsAt={endsAt} limits={limits.join(' ')} />}
      {rights?.release && state !== 'deleting' && (
        <Ask label="Release" title={`Release ${name}?`} confirm="Release" tone="danger" act={release}>
          <p>This deletes the environment and all that is in it. It cannot be undone.</p>
          {set && <p>Until the set {set} starts, it replaces a seat that is released. After that it does not.</p>}
        </Ask>
      )}
    </>
  );
  return (
    <Screen title={name} back={BACK} lead={<Badge state={state} />} actions={actions}>
      <div aria-live="polite">
        {why && (
          <div className={`callout ${state}`}>
            <strong>{why.cause}</strong>
            <p className="message">{inLocalTime(row.message)}</p>
            <p>{why.next}</p>
          </div>
        )}
      </div>
      {detail && (
        <div className="columns">
          <div>
            <Outputs claim={identity} detail={detail} isReady={state === 'ready'} />
            <Parameters claim={identity} detail={detail} mayEdit={Boolean(mayEdit)} />
          </div>
          <div>
            <Card title="About">
              <Facts
                facts={[
                  ['Time left', endsAt && <TimeLeft until={endsAt} />],
                  ['Ends', endsAt ? dateOf(endsAt) : detail.isBound && state !== 'detached' && 'When it is released'],
                  ['Provider', row.provider],
                  ['Namespace', namespace],
                  ['Set', set && <Link href={`/claims?set=${namespace}/${encodeURIComponent(set)}`}>{set}</Link>],
                  ['Claimed', dateOf(row.createdAt)],
                  ['By', row.claimant],
                  ['From the pool', detail.pool],
                  ['Cost an hour', detail.costPerHour],
                ]}
              />
            </Card>
            {detail.parts.length > 0 && (
              <Card title="Parts">
                <ul className="parts">
                  {detail.parts.map((part, index) => (
                    <li key={index}>
                      <span>{part.name}</span> <Badge state={part.state} />
                    </li>
                  ))}
                </ul>
              </Card>
            )}
          </div>
        </div>
      )}
    </Screen>
  );
}

interface Part {
  claim: Identity;
  detail: ClaimDetail;
}

function Outputs({ claim, detail, isReady }: Part & { isReady: boolean }): ReactNode {
  const reader = (name: string) => async (): Promise<string> => {
    const value = own(await perform('reveal', claim), name);
    if (value === undefined) throw new Error('The Secret that holds it is missing. Try again in a moment.');
    return value;
  };
  const facts = [
    ...Object.entries(detail.outputs).map(([name, text]) => [name, <Value name={name} text={text} />] as const),
    ...detail.secretOutputs.map(
      (name) => [name, <Secret name={name} read={detail.mayReveal ? reader(name) : undefined} />] as const,
    ),
  ];
  // A provider without outputs hands out its logins in the summary, under any name.
  const summary = detail.summary.map(
    ([name, text]) => [name, <Secret name={name} read={() => Promise.resolve(text)} />] as const,
  );
  const none = isReady ? 'This environment has no outputs.' : 'They appear here once the environment is ready.';
  return (
    <Card title="Outputs">
      {facts.length + summary.length > 0 ? (
        <Facts facts={facts.length > 0 ? facts : summary} />
      ) : (
        <p className="muted">{none}</p>
      )}
    </Card>
  );
}

function Parameters({ claim, detail, mayEdit }: Part & { mayEdit: boolean }): ReactNode {
  const facts = Object.entries(detail.values).map(([name, value]) => {
    const isSecret = detail.secretValues.includes(name);
    const title = detail.parameters.find((parameter) => parameter.name === name)?.schema?.title;
    return [
      textOf(title ?? name),
      isSecret ? <Secret key={textOf(value)} name={name} read={() => Promise.resolve(textOf(value))} /> : textOf(value),
    ] as const;
  });
  const change = mayEdit && detail.parameters.some(({ allowUpdate }) => allowUpdate) && (
    <DialogButton label="Change" title={`Change ${claim.name}`}>
      {(close) => <Change claim={claim} detail={detail} close={close} />}
    </DialogButton>
  );
  return (
    (facts.length > 0 || change) && (
      <Card title="Parameters" action={change}>
        <Facts facts={facts} />
      </Card>
    )
  );
}

/** Only what the user has changed is sent, so that someone else's change meanwhile stays. */
function Change({ claim, close, ...props }: Part & { close(): void }): ReactNode {
  const [{ parameters, values }] = useState(props.detail);
  const attempt = useAttempt();
  const open = parameters.filter(({ allowUpdate }) => allowUpdate);
  async function submit(typed: JsonObject): Promise<void> {
    const changes = open.flatMap(({ name }) => {
      const before = own(values, name) ?? null;
      const after = own(typed, name) ?? (typeof before === 'string' ? '' : null);
      return equal(before, after) ? [] : [[name, after] as const];
    });
    if (changes.length > 0) await perform('update', { ...claim, parameters: Object.fromEntries(changes) });
    notify(changes.length > 0 ? `Changed ${changes.map(([name]) => name).join(', ')}.` : 'Nothing was changed.');
    close();
  }
  return (
    <ParameterForm parameters={open} values={values} attempt={attempt} onSubmit={submit}>
      <Submit attempt={attempt} label="Save" cancel={close} />
    </ParameterForm>
  );
}
