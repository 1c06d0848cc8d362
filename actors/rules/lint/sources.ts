// Checks on one template string that need nothing but its text.
import { escapeSegment } from '../../../protocols/json/pointer.js';
import type { Json, JsonObject } from '../../../protocols/json/value.js';
import { shorten } from '../../../protocols/runtime/text.js';
import { checkEtaSyntax } from '../../../protocols/templates/eta.js';
import { inspect, TemplateError, type VariableUse } from '../../../protocols/templates/index.js';
import { lifespanMs } from '../provider/lifespan.js';
import { hasEtaTags } from '../provider/scope.js';
import { error, warning, type Environment, type Finding } from './finding.js';

export interface Source {
  readonly field: string;
  readonly text: string;
  readonly isCondition?: boolean;
}

/** Every string in a value. */
export function sourcesIn(value: Json | undefined, field: string): Source[] {
  if (typeof value === 'string') return [{ field, text: value }];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => sourcesIn(item, `${field}/${escapeSegment(key)}`));
}

export function conditionAt(text: string | undefined, field: string): Source[] {
  return text ? [{ field, text, isCondition: true }] : [];
}

export function hasTags(text: string, eta: boolean): boolean {
  return eta ? hasEtaTags(text) : /\{[{%]/.test(text);
}

/** The vars that are templates, by name (T3). */
export function lazyVars(vars: JsonObject | undefined, eta: boolean): Map<string, Source> {
  return new Map(
    Object.entries(vars ?? {}).flatMap(([name, text]) =>
      typeof text === 'string' && hasTags(text, eta)
        ? [[name, { field: `/spec/vars/${escapeSegment(name)}`, text }]]
        : [],
    ),
  );
}

/** Faults in the text, and the variables that it needs. Those of an eta template cannot be known. */
export function examine(source: Source, eta: boolean): { findings: Finding[]; variables: VariableUse[] } {
  const { field, text, isCondition: condition = false } = source;
  const at = (line: number, reason: string, message: string) => ({
    ...error(reason, field, message),
    lineInText: line,
  });
  try {
    if (eta) {
      checkEtaSyntax(text, { condition });
      return { findings: [], variables: [] };
    }
    const { variables, unknownFilters, unknownTests } = inspect(text, { condition });
    const findings = [
      ...unknownFilters.map(({ name, line }) => at(line, 'UnknownFilter', `there is no filter named ${name}`)),
      ...unknownTests.map(({ name, line }) => at(line, 'UnknownTest', `there is no test named ${name}`)),
    ];
    return { findings, variables };
  } catch (fault) {
    if (!(fault instanceof TemplateError)) throw fault;
    let advice = '';
    if (/\{\{-?\s*\.[A-Z]/.test(text))
      advice = '; this looks like a Helm template, so lint the output of `helm template`';
    else if (condition && /^\s*(\{\{|<%)/.test(text))
      advice = '; a condition is a bare expression, with no tags around it';
    return { findings: [at(fault.line, 'TemplateError', fault.message + advice)], variables: [] };
  }
}

/** D18 and D49, the two departures that a template's text gives away. */
export function* movesOf({ field, text, isCondition }: Source, { isMove }: Environment): Iterable<Finding> {
  if (!isMove) return;
  if (isCondition && text.includes('\n')) {
    yield warning(
      'ChangesOnMove',
      field,
      'Poolboy takes a condition with a line break as always true; it will now be evaluated',
    );
  }
  if (/['"]\s*\|\s*strgen/.test(text)) {
    yield warning(
      'ChangesOnMove',
      field,
      'Poolboy gives every claim the same value here; each handle will now draw its own, and an object whose updateFilters cover this field will change once',
    );
  }
}

/** Lifespan settings that are plain durations. */
export function* checkDurations(lifespan: Readonly<Record<string, string | undefined>> = {}): Iterable<Finding> {
  const lengths: Record<string, number | undefined> = {};
  for (const setting of ['default', 'maximum', 'relativeMaximum', 'unclaimed']) {
    const text = lifespan[setting];
    if (text === undefined || /\{[{%#]|<%/.test(text)) continue;
    lengths[setting] = lifespanMs(text);
    if (lengths[setting] !== undefined) continue;
    const message = `${JSON.stringify(shorten(text, 100))} is not a duration; write one such as 45m, 8h or 1d12h`;
    yield error('InvalidDuration', `/spec/lifespan/${setting}`, message);
  }
  for (const limit of ['maximum', 'relativeMaximum']) {
    if (!lengths.default || !lengths[limit] || lengths.default <= lengths[limit]) continue;
    yield warning('DefaultTooLong', '/spec/lifespan/default', `is longer than ${limit}, and will be cut back to it`);
  }
}
