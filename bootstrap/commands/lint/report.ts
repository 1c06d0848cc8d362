import type { Finding } from '../../../actors/rules/lint/index.js';
import { segmentsOf } from '../../../protocols/json/pointer.js';
import { count } from '../../../protocols/runtime/text.js';
import { printable, type Paint } from '../output.js';

/** A finding with its place. One from a cluster has no file, and one about a file's syntax has no object. */
export interface Located extends Pick<Finding, 'severity' | 'reason' | 'message'> {
  file?: string;
  line?: number;
  kind?: string;
  namespace?: string;
  name?: string;
  /** JSON Pointer. */
  field?: string;
}

export interface Report {
  /** How many objects of our kinds were checked. */
  checked: number;
  /** How many were of other kinds. */
  skipped: number;
  errors: number;
  warnings: number;
  findings: Located[];
}

export function reportOf(findings: Located[], checked: number, skipped: number): Report {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return { checked, skipped, errors, warnings: findings.length - errors, findings };
}

/** One line, in the form that editors and CI systems link to. */
export function formatFinding(finding: Located, paint: Paint): string {
  const { file, line, severity, kind, namespace, name, field, message } = finding;
  const place = file && `${file}:${line}`;
  const object = kind && `${kind} ${!file && namespace ? `${namespace}/` : ''}${name ?? ''}`.trim();
  const what = [object, field && dotted(field), message].filter(Boolean).join(': ');
  return `${place ? `${printable(place)}: ` : ''}${paint(severity === 'error' ? 'red' : 'yellow', severity)}: ${printable(what)}`;
}

export function format(report: Report, paint: Paint): string {
  const lines = report.findings.map((finding) => formatFinding(finding, paint));
  const skipped = report.skipped > 0 ? `, skipped ${report.skipped} of other kinds` : '';
  const verdict = `${count(report.errors, 'error')}, ${count(report.warnings, 'warning')}`;
  return [...lines, `Checked ${count(report.checked, 'object')}${skipped}: ${verdict}.\n`].join('\n');
}

/** `/spec/parameters/0/name` as people write it: `spec.parameters[0].name`. */
function dotted(pointer: string): string {
  const step = (key: string) =>
    /^\d+$/.test(key) ? `[${key}]` : /^[\w$-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return (segmentsOf(pointer) ?? []).map(step).join('').replace(/^\./, '');
}
