// The cases are model-written. Expected values in templates.jsonl were produced by Poolboy 1.17.3 on Jinja2 3.1.6;
// those in templates-refused.jsonl follow from the sandbox's rules.

import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { TemplateError, evaluateCondition, render } from '../../../protocols/templates/index.js';

describe.each(['templates.jsonl', 'templates-refused.jsonl'])('%s', (file) => {
  const lines = readFileSync(new URL(file, import.meta.url), 'utf8')
    .trim()
    .split('\n');

  it.each(lines.map((line) => JSON.parse(line)))('$id', ({ template, condition, variables, vars, now, ...outcome }) => {
    const before = JSON.stringify([template, variables, vars]);
    const options = { variables, vars, now: new Date(now) };
    const run = () => (condition === undefined ? render(template, options) : evaluateCondition(condition, options));

    if (outcome.error) {
      expect(run).toThrow(TemplateError);
      expect(run).not.toThrow(/evaluation failed|too deep/);
    } else if (outcome.matches) expect(run()).toMatch(new RegExp(outcome.matches));
    else expect(run()).toEqual(outcome.expected);
    expect(JSON.stringify([template, variables, vars])).toBe(before);
  });
});
