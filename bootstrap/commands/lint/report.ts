import type { Finding } from '../../../actors/rules/lint/index.js';
import { Names } from '../../../protocols/api/names.js';
import { escapeSegment, segmentsOf, valueAt } from '../../../protocols/json/pointer.js';
import type { JsonObject } from '../../../protocols/json/value.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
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
  isSilenced?: true;
}

export interface LintOptions {
  readonly etaEnabled?: boolean;
  readonly strictTenancy?: boolean;
  /** The codes of findings to pass over. */
  readonly ignore?: readonly string[];
}

export interface Report {
  /** How many objects of our kinds were checked. */
  checked: number;
  /** How many were of other kinds. */
  skipped: number;
  errors: number;
  warnings: number;
  /** How many findings were passed over, if any. */
  silenced?: number;
  findings: Located[];
}

export const codesIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

/** Marks the findings that the object's annotation `DOMAIN/lint-ignore` names, in whichever domain the object is. */
export function withSilenced<T extends Pick<Finding, 'reason'>>(object: JsonObject | KubernetesObject, finding: T): T {
  const { keys } = new Names('', String(object.apiVersion).split('/')[0]);
  const codes = valueAt(object as JsonObject, `/metadata/annotations/${escapeSegment(keys.lintIgnore)}`);
  return typeof codes === 'string' && isAmong(codesIn(codes), finding) ? { ...finding, isSilenced: true } : finding;
}

const isAmong = (codes: readonly string[], { reason }: Pick<Finding, 'reason'>): boolean =>
  codes.some((code) => code.toLowerCase() === reason.toLowerCase());

export function reportOf(all: Located[], checked: number, skipped: number, ignore: readonly string[] = []): Report {
  const findings = all.filter((finding) => !finding.isSilenced && !isAmong(ignore, finding));
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  const silenced = all.length - findings.length;
  return { checked, skipped, errors, warnings: findings.length - errors, ...(silenced > 0 && { silenced }), findings };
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
  const verdict = `${count(report.errors, 'error')}, ${count(report.warnings, 'warning')}${report.silenced ? `, ${report.silenced} silenced` : ''}`;
  return [...lines, ...tally(report), `Checked ${count(report.checked, 'object')}${skipped}: ${verdict}.\n`].join('\n');
}

/** Fewer warnings than this can be read one by one. */
const MANY_WARNINGS = 10;

function tally({ warnings, findings }: Report): string[] {
  if (warnings < MANY_WARNINGS) return [];
  const counts = new Map<string, number>();
  for (const { severity, reason } of findings)
    if (severity === 'warning') counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const codes = [...counts].sort((a, b) => b[1] - a[1]).map(([reason, times]) => `${times} ${reason}`);
  return [`Warnings by code, for --ignore: ${codes.join(', ')}.`];
}

/** `/spec/parameters/0/name` as people write it: `spec.parameters[0].name`. */
function dotted(pointer: string): string {
  const step = (key: string) =>
    /^\d+$/.test(key) ? `[${key}]` : /^[\w$-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return (segmentsOf(pointer) ?? []).map(step).join('').replace(/^\./, '');
}
