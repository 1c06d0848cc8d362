// Label and field selectors, in the text form that a query carries.
import { valueAt } from '../../json/pointer.js';
import { own } from '../../json/value.js';
import type { Scope } from '../../kubernetes/api.js';
import type { KubernetesObject } from '../../kubernetes/object.js';
import { LABEL_VALUE, QUALIFIED_NAME } from './metadata.js';
import { refusal } from './refusals.js';

export type Filter = (object: KubernetesObject) => boolean;

const LABEL_TERM = /^(!?)\s*([^\s!=<>(),]+)\s*(?:(==?|!=|<|>)\s*(\S*)|\s(in|notin)\s*\(([^()]*)\))?$/;
const FIELD_TERM = /^([\w.]+)(==?|!=)(.*)$/;

/** @param fields what the kind can be selected by, beside name and namespace */
export function filterOf({ labelSelector, fieldSelector }: Scope, fields: readonly string[] = []): Filter {
  const filters = [
    ...(labelSelector?.trim() ? labelSelector.split(/,(?![^()]*\))/).map(labelFilter) : []),
    ...(fieldSelector ? fieldSelector.split(',').map((term) => fieldFilter(term, fields)) : []),
  ];
  return (object) => filters.every((filter) => filter(object));
}

function labelFilter(term: string): Filter {
  const [, not, key = '', sign, single = '', word, list] = LABEL_TERM.exec(term.trim()) ?? [];
  const values = list?.split(',').map((value) => value.trim()) ?? [single];
  const operator = sign ?? word;
  if (!QUALIFIED_NAME.test(key) || (not && operator) || !values.every((value) => LABEL_VALUE.test(value))) {
    throw refusal(400, `unable to parse requirement: ${JSON.stringify(term)}`);
  }
  return ({ metadata }) => {
    const value = own(metadata.labels, key);
    if (!operator) return (value === undefined) === Boolean(not);
    if (operator === '<') return Number(value) < Number(single);
    if (operator === '>') return Number(value) > Number(single);
    return (value !== undefined && values.includes(value)) !== (operator === '!=' || operator === 'notin');
  };
}

function fieldFilter(term: string, fields: readonly string[]): Filter {
  const [, field = term, operator, wanted] = FIELD_TERM.exec(term) ?? [];
  if (!operator || !['metadata.name', 'metadata.namespace', ...fields].includes(field)) {
    throw refusal(400, `field label not supported: ${field}`);
  }
  const pointer = `/${field.replaceAll('.', '/')}`;
  return (object) => (String(valueAt(object, pointer) ?? '') === wanted) !== (operator === '!=');
}
