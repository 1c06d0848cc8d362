// The form that claims one environment, or books a set of them.
import { useState, type ChangeEvent, type ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import type { JsonObject } from '../../../../protocols/json/value.js';
import type { Offer } from '../../wire.js';
import { perform } from '../api.js';
import { useAttempt, useQuery, useRights } from '../hooks.js';
import { Submit } from '../parts/dialog.js';
import { Card, Empty, Facts, Field, Screen } from '../parts/layout.js';
import { notify } from '../parts/notices.js';
import { ParameterForm } from '../parts/parameter-form.js';
import { refresh, useOverview } from '../store.js';
import { count, pathOf } from '../words.js';
import { Supply } from './catalogue.js';

const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function OrderPage({ name }: { name: string }): ReactNode {
  const { catalogue } = useOverview();
  const offer = typeof catalogue === 'string' ? undefined : catalogue.find((entry) => entry.name === name);
  return (
    <Screen title={offer?.title ?? name} back={['/catalogue', 'Catalogue']}>
      {offer ? (
        <div className="columns">
          <OrderForm provider={name} offer={offer} />
          <Card title="What you get">
            <Supply offer={offer} />
            <p className="description">{offer.description}</p>
            <Facts
              facts={[
                ['Provider', name],
                ['Lasts', offer.lifespan.default],
                ['At most', offer.lifespan.maximum],
                ['Ends within', offer.lifespan.relativeMaximum],
              ]}
            />
          </Card>
        </div>
      ) : (
        <Empty title="This is not on offer">
          <Link href="/catalogue">Choose from the catalogue</Link>
        </Empty>
      )}
    </Screen>
  );
}

function OrderForm({ provider, offer }: { provider: string; offer: Offer }): ReactNode {
  const { session } = useOverview();
  const [, navigate] = useLocation();
  const [book, setBook] = useQuery('book');
  const [typed, setTyped] = useState({ namespace: session.namespace, name: '', lifespan: '', seats: '10', start: '' });
  const [allOrNothing, setAllOrNothing] = useState(false);
  const namespace = typed.namespace.trim();
  const [atHome, there] = [useRights(session.namespace), useRights(namespace)];
  const rights = there ?? atHome;
  const attempt = useAttempt();
  const isSet = book === 'set';
  const isRefused = rights && !(isSet ? rights.book : rights.claim);
  const bind = (field: keyof typeof typed) => ({
    value: typed[field],
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => setTyped({ ...typed, [field]: target.value }),
  });

  async function submit(parameters: JsonObject): Promise<void> {
    const [name, lifespan] = [typed.name.trim() || undefined, typed.lifespan.trim() || undefined];
    const order = { provider, namespace, name, lifespan, parameters };
    const start = typed.start ? new Date(typed.start).toISOString() : undefined;
    const seats = Number(typed.seats);
    const made = await (isSet
      ? perform('book', { ...order, count: seats, start, allOrNothing })
      : perform('claim', order));
    await refresh();
    if (isSet) notify(`Booked ${count(seats, 'seat')} as ${made.name}.`);
    navigate(isSet ? `/claims?set=${made.namespace}/${made.name}` : pathOf(made));
  }

  const { default: usual, maximum } = offer.lifespan;
  const lifespanHint = `Such as 30m, 4h or 2d${isSet ? ', from the start' : ', from now'}.${maximum ? ` You get at most ${maximum}.` : ''}`;
  const modes = (rights?.book || isSet) && (
    <div className="segments" role="group" aria-label="How many">
      <button aria-pressed={!isSet} onClick={() => setBook('')}>
        One
      </button>
      <button aria-pressed={isSet} onClick={() => setBook('set')}>
        A set
      </button>
    </div>
  );
  return (
    <Card title={isSet ? 'Book a set' : 'Claim one'} action={modes}>
      <ParameterForm parameters={offer.parameters} attempt={attempt} onSubmit={submit}>
        <div className="fields">
          {isSet && <Field label="Seats" type="number" min={1} max={1000} required {...bind('seats')} />}
          {isSet && (
            <Field label="Start" type="datetime-local" hint={`In ${ZONE}. Empty means now.`} {...bind('start')} />
          )}
          <Field label="Name" hint="Empty means that one is chosen for you." maxLength={63} {...bind('name')} />
          <Field label="Keep for" placeholder={usual} hint={lifespanHint} {...bind('lifespan')} />
          {session.isWholeCluster && <Field label="Namespace" required {...bind('namespace')} />}
        </div>
        {isSet && (
          <label className="check">
            <input type="checkbox" checked={allOrNothing} onChange={({ target }) => setAllOrNothing(target.checked)} />
            Take no seat until all can be had
          </label>
        )}
        {isRefused && (
          <p className="callout waiting">
            You may not {isSet ? 'book sets' : 'make claims'} in {namespace}. Ask an administrator for a tenant’s role
            there.
          </p>
        )}
        {rights && !isRefused && <Submit attempt={attempt} label={isSet ? 'Book' : 'Claim'} />}
      </ParameterForm>
    </Card>
  );
}
