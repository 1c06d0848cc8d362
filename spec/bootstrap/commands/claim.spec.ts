import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readingsOf } from '../../../bootstrap/client/parameters.js';
import { asksForEnv, command } from '../../../bootstrap/commands/claim.js';
import { csvOf } from '../../../bootstrap/commands/claim/print.js';
import { optionsOf } from '../../../bootstrap/commands/claim/request.js';
import { exportsOf, variablesOf } from '../../../bootstrap/commands/claim/variables.js';
import { runCommand } from './run-command.js';

const holder = (outputs) => ({ name: 'pr-7', namespace: 'team', uid: 'u', outputs });

describe('-o env', () => {
  it.each([
    ['--bogus -o env', true],
    ['-oenv', true],
    ['-qo env', true],
    ['--output=env', true],
    ['--output env --', true],
    ['--name env -o json', false],
    ['-- tool -o env', false],
  ])('is found in %s, so that a wrong flag fails the eval too: %s', (words, isFound) => {
    expect(asksForEnv(words.split(' '))).toBe(isFound);
  });

  it('gives a shell every value back as it was, under a name of its own', () => {
    const piece = fc.constantFrom(...'\'"\\$`!;#*~ \n\r\té😀', '$(echo x)', "'\\''");
    const values = fc.sample(fc.string({ unit: piece }), { seed: 1, numRuns: 200 });
    const outputs = Object.fromEntries(values.map((value, index) => [`v${index}`, value]));
    const script = `eval "$1"; printf '%s\\0' ${values.map((_, index) => `"$CLAIM_V${index}"`).join(' ')} "$CLAIM_A_B__ECHO_X_"`;
    const text = exportsOf(variablesOf(holder({ ...outputs, 'a-b=;echo x\n': 'odd' })));
    const printed = execFileSync('sh', ['-c', script, 'sh', text], { encoding: 'utf8' });
    expect(printed.split('\0')).toEqual([...values, 'odd', '']);
  });

  it('refuses what no variable can hold', () => {
    expect(() => variablesOf(holder({ host: 'a', HOST: 'b' }))).toThrow('would both be CLAIM_HOST');
    expect(() => variablesOf(holder({ key: 'a\0b' }))).toThrow('The output key holds a NUL');
    expect(() => variablesOf(holder({ key: 'é'.repeat(65_536) }))).toThrow('The output key is over the 128 KiB');
  });
});

it('keeps text as text in CSV', () => {
  const seat = (name, outputs) => ({ name, progress: { state: 'ready' }, outputs }) as any;
  const seats = [seat('s-0', { a: '=1+1', b: 'x,"y"\nz' }), seat('s-1', { a: '@SUM(1)', constructor: '\t-2' })];
  expect(csvOf(seats).split('\r\n')).toEqual([
    '"claim-name","claim-state","claim-end","a","b","constructor"',
    `"s-0","ready",,"'=1+1","x,""y""\nz",`,
    `"s-1","ready",,"'@SUM(1)",,"'\t-2"`,
    '',
  ]);
});

describe('-p', () => {
  it.each([
    ['fix-1', ['fix-1']],
    ['', ['']],
    ['3', [3, '3']],
    ['true', [true, 'true']],
    ['["a"]', [['a'], '["a"]']],
    ['1.10', ['1.10', 1.1]],
    ['1e3', ['1e3', 1000]],
    ['007', ['007']],
    ['null', ['null']],
    ['"a"', ['"a"']],
    ['12345678901234567890', ['12345678901234567890']],
    ['1234e567', ['1234e567']],
  ])('reads %j as %j', (text, readings) => expect(readingsOf(text)).toEqual(readings));

  it('splits at the first equals sign, takes JSON after :=, and lets the later value count', () => {
    const { parameters, textParameters } = optionsOf({ parameter: ['a=b=c', 'n:="1"', 'x:=1', 'x=2'] });
    expect([parameters, textParameters]).toEqual([{ n: '1' }, { a: 'b=c', x: '2' }]);
  });
});

it.each([
  ['branch=x', 'Unexpected argument branch=x'],
  ['--', 'There is no command after --'],
  ['-p branch', '-p takes NAME=VALUE'],
  ['-p a:=b', '-p a:= takes JSON'],
  ['--for 2', '--for must be a duration'],
  ['--lease 1m', '--lease needs a command'],
  ['-o json -- true', '--output does not go with a command'],
  ['--start 2031-04-09T09:00Z', '--start is for a set'],
  ['--count 2 --start 2031-04-09T09:00', '--start must be a time with its zone'],
  ['--count 2 --end 2031-04-09', '--end must be a time with its zone'],
  ['--count 2 -o env', '-o env is for a single claim'],
])('refuses claim preview %s before it connects', async (words, message) => {
  await expect(runCommand(command, '--kubeconfig', '/nonexistent', 'preview', ...words.split(' '))).rejects.toThrow(
    message,
  );
});
