import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Offer, Overview } from '../../wire.js';
import { useQuery, useRights } from '../hooks.js';
import { Badge, Empty, Paged, Screen } from '../parts/layout.js';
import { useOverview } from '../store.js';

const SEARCH_FROM = 7;

export function Catalogue(): ReactNode {
  const { catalogue, session } = useOverview();
  const rights = useRights(session.namespace);
  const [search, setSearch] = useQuery('search');
  const all = typeof catalogue === 'string' ? [] : catalogue;
  const entries = all.filter(({ name, title, description = '' }) =>
    `${name} ${title} ${description}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const searchBox = (all.length >= SEARCH_FROM || search) && (
    <input
      type="search"
      aria-label="Search"
      placeholder="Search"
      value={search}
      onChange={({ target }) => setSearch(target.value)}
    />
  );
  return (
    <Screen
      title="Catalogue"
      lead="A warm environment is yours at once. Any other is built for you."
      actions={searchBox}
    >
      {all.length === 0 && <NoCatalogue catalogue={catalogue} />}
      {all.length > 0 && entries.length === 0 && <Empty title="Nothing matches">Try another word.</Empty>}
      <Paged items={entries} size={48}>
        {(page) => (
          <div className="tiles">
            {page.map((entry) => (
              <article className="card tile" key={entry.name} aria-label={entry.title}>
                <h2>
                  <Link href={`/catalogue/${entry.name}`}>{entry.title}</Link>
                </h2>
                <Supply offer={entry} />
                <p className="description">{entry.description}</p>
                <footer>
                  <span className="muted">{entry.lifespan.default && `Lasts ${entry.lifespan.default}`}</span>
                  {rights?.book && (
                    <Link className="button" href={`/catalogue/${entry.name}?book=set`}>
                      Book a set
                    </Link>
                  )}
                  {rights?.claim && (
                    <Link className="button primary" href={`/catalogue/${entry.name}`}>
                      Claim
                    </Link>
                  )}
                </footer>
              </article>
            ))}
          </div>
        )}
      </Paged>
    </Screen>
  );
}

export function Supply({ offer: { availability } }: { offer: Offer }): ReactNode {
  const { warm, building, waiting, paused, needsApproval, restricted } = availability;
  return (
    <div className="badges">
      <Badge state={warm > 0 ? 'ready' : 'ignored'}>{warm > 0 ? `${warm} warm` : 'None warm'}</Badge>
      {building > 0 && <Badge state="provisioning">{building} warming up</Badge>}
      {waiting > 0 && <Badge state="waiting">{waiting} in the queue</Badge>}
      {paused && <Badge state="waiting">Paused</Badge>}
      {needsApproval && <Badge state="waiting">Needs approval</Badge>}
      {restricted && <Badge state="ignored">Limits apply</Badge>}
    </div>
  );
}

function NoCatalogue({ catalogue }: Pick<Overview, 'catalogue'>): ReactNode {
  if (catalogue === 'Forbidden')
    return (
      <Empty title="You may not read the catalogue">
        Ask an administrator to add your group to the chart’s <code>rbac.catalogueReaders</code>, then start the console
        again.
      </Empty>
    );
  if (catalogue === 'NotInstalled')
    return (
      <Empty title="This cluster has no catalogue">
        An administrator has to apply poolkeeper’s current CRDs. Then start the console again.
      </Empty>
    );
  return (
    <Empty title="Nothing is on offer yet">
      An administrator lists a provider here by giving it <code>{'spec.catalogue: {title, description}'}</code>.
    </Empty>
  );
}
