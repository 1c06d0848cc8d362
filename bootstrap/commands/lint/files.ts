import { error, warning, type Finding } from '../../../actors/rules/lint/finding.js';
import { linterOf, type Subject } from '../../../actors/rules/lint/index.js';
import { checkBlankAccess } from '../../../actors/rules/lint/openings.js';
import { valueAt } from '../../../protocols/json/pointer.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { admit } from '../../manifests/admit.js';
import { kindRecogniser } from '../../manifests/kinds.js';
import type { Manifest, ReadResult } from '../../manifests/manifest.js';
import { reportOf, withSilenced, type LintOptions, type Located, type Report } from './report.js';

export function lintFiles({ manifests, problems }: ReadResult, options: LintOptions & { domain: string }): Report {
  const findings: Located[] = problems.map((problem) => ({ severity: 'error', reason: 'Unreadable', ...problem }));
  const recognise = kindRecogniser(
    manifests.map(({ object }) => object),
    options.domain,
  );
  const subjects = new Map<Manifest, Subject>();
  const firstSeen = new Map<string, Manifest>();
  let skipped = 0;

  for (const manifest of manifests) {
    const kind = recognise(manifest.object);
    if (!kind) skipped++;
    else if ('misspeltFor' in kind) {
      findings.push(locate(manifest, error('UnknownKind', '/kind', `no such kind; did you mean ${kind.misspeltFor}?`)));
    } else {
      const { object, findings: refusals } = admit(manifest.object);
      findings.push(...refusals.map((finding) => locate(manifest, finding)));
      if (!object) continue;
      findings.push(...checkBlankAccess(manifest.object).map((finding) => locate(manifest, finding)));
      const stored = object as unknown as KubernetesObject;
      subjects.set(manifest, { kind: kind.name, object: stored });

      const key = `${kind.name}/${stored.metadata.namespace ?? ''}/${stored.metadata.name}`;
      const first = stored.metadata.name ? firstSeen.get(key) : undefined;
      if (!first) firstSeen.set(key, manifest);
      else
        findings.push(
          locate(manifest, warning('Duplicate', '/metadata/name', `is also at ${first.file}:${first.lineOf('')}`)),
        );
    }
  }

  const lint = linterOf([...subjects.values()], { ...options, isPartial: true });
  for (const [manifest, subject] of subjects)
    findings.push(...lint(subject).map((finding) => locate(manifest, finding)));

  findings.sort((a, b) => (a.file === b.file ? a.line! - b.line! : a.file! < b.file! ? -1 : 1));
  return reportOf(findings, manifests.length - skipped, skipped, options.ignore);
}

export function locate({ object, file, lineOf }: Manifest, { lineInText, ...finding }: Finding): Located {
  const text = (pointer: string) => {
    const value = valueAt(object, pointer);
    return typeof value === 'string' ? value : undefined;
  };
  const name = text('/metadata/name') ?? text('/metadata/generateName');
  return {
    file,
    line: lineOf(finding.field, lineInText),
    kind: object.kind,
    namespace: text('/metadata/namespace'),
    name,
    ...withSilenced(object, finding),
  };
}
