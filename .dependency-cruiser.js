// The import order of docs/architecture.md, which `npm run lint` checks. Imports of types count.
const SHARED = 'rules|replica|framework|kernel|sharding';
const ACTOR = `^actors/(?!(?:${SHARED})/)([^/]+)/`;

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
/** Under actors/, a folder may import itself and those named. */
const only = (folder, ...others) =>
  forbid(
    `${folder}-imports`,
    { path: `^actors/${folder}/` },
    { path: '^actors/', pathNot: `^actors/(${[folder, ...others].join('|')})/` },
  );

export default {
  forbidden: [
    forbid('no-circle-of-files', {}, { circular: true }),
    { ...forbid('no-circle-of-folders', {}, { circular: true }), scope: 'folder' },
    forbid('source-imports-no-spec', {}, { path: '^spec/' }),
    forbid('protocols-import-only-protocols', { path: '^protocols/' }, { path: '^(actors|bootstrap)/' }),
    forbid('actors-import-no-bootstrap', { path: '^actors/' }, { path: '^bootstrap/' }),
    forbid('client-loads-no-operator', { path: '^bootstrap/client/' }, { pathNot: '^(bootstrap/client|protocols)/' }),
    forbid('no-actor-imports-another', { path: ACTOR }, { path: ACTOR, pathNot: '^actors/$1/' }),
    only('replica', 'rules', 'kernel', 'sharding'),
    only('framework', 'kernel', 'sharding'),
    only('kernel', 'sharding'),
    only('sharding'),
    only('rules'),
    forbid('kernel-knows-no-claims', { path: '^actors/(kernel|sharding)/' }, { path: '^protocols/(api|templates)/' }),
    forbid(
      'operator-uses-no-fakes',
      { pathNot: '^(bootstrap/(library|load|commands)|protocols/testing)/' },
      { path: '^protocols/testing/' },
    ),
  ],
  options: { tsPreCompilationDeps: true, includeOnly: '^(actors|bootstrap|protocols|spec)/' },
};
