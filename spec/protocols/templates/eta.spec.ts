import { describe, expect, it } from 'vitest';
import { checkEtaSyntax, evaluateEtaCondition, renderEta } from '../../../protocols/templates/eta.js';
import { TemplateError, render } from '../../../protocols/templates/index.js';

const now = new Date('2031-03-14T09:26:53.589Z');
const variables = { team: 'payments', seats: 12, zones: ['eu', 'us'], quota: { cpu: 4 }, since: new Date(0) };
const patient = { milliseconds: 30_000 };
const eta = (template, options = {}) => renderEta(template, { variables, now, limits: patient, ...options });

describe('the eta style', () => {
  it.each([
    ['<%= it.team %>-<%= seats + 1 %>', 'payments-13'],
    ['<%= it.seats %>', 12],
    ['<%= it.seats %>\n', 12],
    ['<%= String(it.seats) %>', '12'],
    ['<%~ it.quota %>', { cpu: 4 }],
    ['<%= null %>', null],
    ['<% const twice = seats * 2 %>\n<%= twice > 20 %>', true],
    ['zones=<%= zones %>', 'zones=["eu","us"]'],
    ['<% for (const zone of zones) { %><%= zone %>;<% } %>', 'eu;us;'],
    ['<% for (const n of [1]) { %><%= n %><% } %>', '1'],
    ['<% if (seats > 50) { %>big<% } else { %>small<% } %>', 'small'],
    ['<%= "<a & b>" %>\n\'c\\', "<a & b>\n'c\\"],
    ['<%= "async import" %> <%= ({ async: 1 }).async %>', 'async import 1'],
    ['{{ team }}', '{{ team }}'],
    ['<%= now().plus(duration("1d12h")) %>', '2031-03-15T21:26:53Z'],
    ['<%= DateTime.now().toISO() %>', '2031-03-14T09:26:53.589Z'],
    ['<%= since.year %>', 1970],
    ['<%= Duration.fromObject({ hours: 30 }) %>', '1d6h'],
    [
      '<%= [typeof process, typeof require, typeof setTimeout, typeof Promise].join() %>',
      'undefined,'.repeat(3) + 'undefined',
    ],
  ])('renders %j', (template, expected) => expect(eta(template)).toEqual(expected));

  it('removes what comes to omit, at any depth', () => {
    const template = { a: '<%= it.absent ?? omit %>', b: '<%= { c: omit, d: [omit, 1] } %>' };
    expect(eta(template)).toEqual({ b: { d: [1] } });
  });

  it('T3 renders string vars when they are used, with their types', () => {
    const vars = { cap: '<%= seats * 2 %>', more: '<%= cap + 1 %>', unused: '<%= a.b %>', team: 'plain' };
    expect(eta(['<%= more %>', '<%= team %>'], { vars })).toEqual([25, 'plain']);
    expect(() => eta('<%= a %>', { vars: { a: '<%= b %>', b: '<%= a %>' } })).toThrow(/refers to itself/);
  });

  it('T4 treats variables as data, whatever their values and names', () => {
    const given = { note: '<%= 1 + 1 %>', it: 1, JSON: 2, __eta: 3, omit: 4 };
    expect(eta('<%= JSON.stringify([note, it.JSON, typeof omit]) %>', { variables: given })).toBe(
      '["<%= 1 + 1 %>",2,"string"]',
    );
  });

  it("D19 changes neither the caller's objects nor what the next string sees", () => {
    const template = ['<% zones.push("x"); quota.cpu = 9 %><%= [zones.length, quota.cpu] %>', '<%= [zones, quota] %>'];
    expect(eta(template)).toEqual([
      [3, 9],
      [['eu', 'us'], { cpu: 4 }],
    ]);
    expect(() => eta('<% leak = 1 %>')).toThrow("'leak' is not defined");
  });

  it('D49 draws what the jinja2 style draws from the same seed', () => {
    const options = { seed: 'secret', place: 'override' };
    expect(eta({ a: '<%= strgen("[a-z]{20}") %>' }, options)).toEqual(
      render({ a: '{{ "[a-z]{20}" | strgen }}' }, options),
    );
  });

  it.each([
    '<% while (true) {} %>',
    '<% for (;;) try { while (true) {} } catch {} %>',
    '<%= { get a() { for (;;); } } %>',
    '<%= /(a+)+$/.test("a".repeat(64) + "b") %>',
    '<%= endless %>',
  ])('stops %s, and carries on', (template) => {
    const options = { vars: { endless: '<% for (;;); %>' }, limits: { milliseconds: 30 } };
    expect(() => eta(template, options)).toThrow(/time limit of 30 ms/);
    expect(eta('<%= seats %>')).toBe(12);
  });

  it.each([
    ['<% (async () => { for (;;) await 0; })() %>', /async and import/],
    ['<% import("node:fs") %>', /async and import/],
    ['<% const again = () => Promise.resolve().then(again); again() %>', /'Promise' is not defined/],
    ['<%= eval("1") %>', /EvalError/],
    ['<% const f = () => f(); f() %>', /too deep/],
    ['<% const a = []; a.push(a) %><%= a %>', /nesting/],
    ['<%= "x".repeat(2e6) %>', /limit/],
    ['<%= it.absent %>', /undefined/],
    ['<%= it.absent.name %>', /cannot read 'name' of undefined/],
    ['<% throw new Error("no seats left") %>', /no seats left/],
  ])('refuses %s', (template, message) => expect(() => eta(template)).toThrow(message));

  it.each(['<%= JSON.parse(team) %>', '<%= it.absent[team] %>', '<% throw team %>', '<% throw new Error(team) %>'])(
    'keeps values out of the error of %s',
    (template) => {
      expect(() => eta(template)).toThrow(TemplateError);
      expect(() => eta(template)).not.toThrow(/payments/);
    },
  );

  it('says where it failed', () => {
    expect(() => eta({ a: ['x\n<%= nobody %>'] })).toThrow(expect.objectContaining({ path: '/a/0', line: 2 }));
    expect(() => checkEtaSyntax('a\nb <%= 1')).toThrow(expect.objectContaining({ line: 2, column: 3 }));
    expect(() => checkEtaSyntax('<%= 1 %>\n\n<%= 1 + %>\n<%= 2 %>')).toThrow(expect.objectContaining({ line: 3 }));
    expect(() => checkEtaSyntax('seats >', { condition: true })).toThrow(TemplateError);
    expect(() => checkEtaSyntax('<% for (;;); %>')).not.toThrow();
  });

  it.each([
    ['seats > 10 &&\n it.team === "payments"\n', true],
    ['it.absent?.ready', false],
    ['"false"', false],
    ['[]', false],
    ['<%= seats === 12 %>', true],
  ])('T2 gives a boolean for the condition %j', (expression, expected) => {
    expect(evaluateEtaCondition(expression, { variables, limits: patient })).toBe(expected);
  });
});
