// The pieces that every screen is made of.
import { useEffect, useId, useRef, type ComponentProps, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Refusal, State } from '../../wire.js';
import { useQuery } from '../hooks.js';
import { useKnown } from '../store.js';
import { dateOf, inLocalTime, span, STATES } from '../words.js';

const SOON_MS = 15 * 60_000;

interface ScreenProps {
  title: string;
  back?: [href: string, label: string];
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** The focus moves to its heading, as it would to the top of a new page. */
export function Screen({ title, back, lead, actions, children }: ScreenProps): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <>
      <title>{`${title} · poolkeeper`}</title>
      {back && (
        <Link className="back" href={back[0]}>
          ← {back[1]}
        </Link>
      )}
      <div className="heading">
        <div>
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {lead && <p className="lead">{lead}</p>}
        </div>
        <div className="actions">{actions}</div>
      </div>
      {children}
    </>
  );
}

export function Card({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {action}
      </header>
      {children}
    </section>
  );
}

export function Empty({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="card empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function Badge({ state, children }: { state: State; children?: ReactNode }): ReactNode {
  return <span className={`badge ${state}`}>{children ?? STATES[state]}</span>;
}

export function Facts({ facts }: { facts: readonly (readonly [string, ReactNode])[] }): ReactNode {
  const shown = facts.filter(([, value]) => value !== undefined && value !== false);
  return (
    <dl className="facts">
      {shown.map(([name, value], index) => (
        <div key={`${index} ${name}`}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function TimeLeft({ until }: { until: number }): ReactNode {
  const left = until - useKnown('now');
  return (
    <time className={left < SOON_MS ? 'soon' : undefined} title={dateOf(until)}>
      {span(left)}
    </time>
  );
}

export function Age({ since }: { since: number }): ReactNode {
  const age = useKnown('now') - since;
  return <time title={dateOf(since)}>{age < 60_000 ? 'just now' : `${span(age - (age % 60_000))} ago`}</time>;
}

export function Field({
  label,
  hint,
  ...input
}: { label: string; hint?: string } & ComponentProps<'input'>): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input id={id} aria-describedby={`${id}-hint`} autoComplete="off" spellCheck={false} {...input} />
      <p id={`${id}-hint`} className="hint">
        {hint}
      </p>
    </div>
  );
}

export function Fault({ refusal }: { refusal?: Refusal }): ReactNode {
  return (
    refusal && (
      <p className="callout failing" role="alert">
        {inLocalTime(refusal.message)}
      </p>
    )
  );
}

/** Draws one page of a list, so that its length costs nothing. */
export function Paged<T>(props: { items: readonly T[]; size: number; children(items: T[]): ReactNode }): ReactNode {
  const { items, size, children } = props;
  const [asked, setPage] = useQuery('page');
  const last = Math.max(1, Math.ceil(items.length / size));
  const page = Math.min(last, Math.max(1, Math.floor(Number(asked)) || 1));
  const [from, to] = [(page - 1) * size, Math.min(items.length, page * size)];
  const button = (target: number, label: string): ReactNode => (
    <button
      aria-disabled={target < 1 || target > last}
      onClick={() => setPage(String(Math.min(last, Math.max(1, target))))}
    >
      {label}
    </button>
  );
  return (
    <>
      {children(items.slice(from, to))}
      {last > 1 && (
        <nav className="pages" aria-label="Pages">
          <span>{`${(from + 1).toLocaleString()}–${to.toLocaleString()} of ${items.length.toLocaleString()}`}</span>
          {button(page - 1, 'Previous')}
          {button(page + 1, 'Next')}
        </nav>
      )}
    </>
  );
}
