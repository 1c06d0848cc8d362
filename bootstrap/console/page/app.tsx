import { useEffect, useState, type ReactNode } from 'react';
import { Link, Redirect, Route, Switch, useLocation } from 'wouter';
import { Boundary } from './parts/boundary.js';
import { Empty, Screen } from './parts/layout.js';
import { Notices } from './parts/notices.js';
import { Approvals } from './screens/approvals.js';
import { Catalogue } from './screens/catalogue.js';
import { ClaimPage } from './screens/claim.js';
import { Claims } from './screens/claims.js';
import { OrderPage } from './screens/order.js';
import { Pools } from './screens/pools.js';
import { useKnown } from './store.js';

export function App(): ReactNode {
  const [link, overview] = [useKnown('link'), useKnown('overview')];
  const [path] = useLocation();
  const isOpen = overview && link !== 'locked';
  return (
    <>
      <button className="skip" onClick={() => document.querySelector('h1')?.focus()}>
        Skip to the content
      </button>
      <header className="top">
        <Link href="/" className="brand">
          <img src="/icon.svg" alt="" width="26" height="26" /> poolkeeper
        </Link>
        {isOpen && <Navigation />}
        {isOpen && (
          <span className="who">
            <strong>{overview.session.user}</strong>
            {overview.session.isWholeCluster ? 'all namespaces' : overview.session.namespace}
          </span>
        )}
        <ThemeSwitch />
      </header>
      <Connection />
      <main>
        {link === 'locked' && (
          <Screen title="Open the printed address">
            <Empty title="This page needs the console's token">
              Open the address that <code>poolkeeper console</code> printed in your terminal. It is new each time the
              console starts. This tab then goes on from where it is.
            </Empty>
          </Screen>
        )}
        {/* It stays mounted while it is locked, so that a form keeps what was typed. */}
        {overview && (
          <div hidden={!isOpen}>
            <Boundary key={path}>{SCREENS}</Boundary>
          </div>
        )}
      </main>
      <Notices />
    </>
  );
}

const SCREENS = (
  <Switch>
    <Route path="/">
      <Redirect to="/catalogue" replace />
    </Route>
    <Route path="/catalogue" component={Catalogue} />
    <Route path="/catalogue/:name">{({ name }) => <OrderPage key={name} name={name} />}</Route>
    <Route path="/claims" component={Claims} />
    <Route path="/claims/:namespace/:name">{(at) => <ClaimPage key={`${at.namespace}/${at.name}`} {...at} />}</Route>
    <Route path="/pools" component={Pools} />
    <Route path="/approvals" component={Approvals} />
    <Route>
      <Screen title="Not found">
        <Empty title="There is nothing at this address">
          <Link href="/catalogue">Go to the catalogue</Link>
        </Empty>
      </Screen>
    </Route>
  </Switch>
);

function Navigation(): ReactNode {
  const [location] = useLocation();
  const { session, stock } = useKnown('overview')!;
  const pending = useKnown('claims').filter(({ request }) => request).length;
  const tab = (href: string, label: string, badge = 0): ReactNode => (
    <Link href={href} aria-current={location.startsWith(href) ? 'page' : undefined}>
      {label}
      {badge > 0 && <span className="count">{badge.toLocaleString()}</span>}
    </Link>
  );
  return (
    <nav aria-label="Screens">
      {tab('/catalogue', 'Catalogue')}
      {tab('/claims', 'Claims')}
      {stock && tab('/pools', 'Pools', stock.held.length + stock.stuck.length)}
      {session.mayApprove && tab('/approvals', 'Approvals', pending)}
    </nav>
  );
}

function Connection(): ReactNode {
  const [link, trouble] = [useKnown('link'), useKnown('overview')?.trouble];
  if (link === 'locked' || (link === 'live' && !trouble)) return null;
  return (
    <div className="connection" role="alert">
      <strong>Connection lost.</strong> What you see may be out of date. Trying again…{' '}
      <span>{link === 'lost' ? 'Is “poolkeeper console” still running?' : trouble}</span>
    </div>
  );
}

function ThemeSwitch(): ReactNode {
  const [theme, setTheme] = useState(localStorage.getItem('theme') ?? 'auto');
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  return (
    <select className="theme" aria-label="Theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      <option value="auto">Auto</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
