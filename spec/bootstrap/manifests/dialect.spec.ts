import { execFileSync } from 'node:child_process';
import { devNull } from 'node:os';
import { describe, expect, it } from 'vitest';
import { parseManifests } from '../../../bootstrap/manifests/parse.js';
import { describeMissing, findProgram, howToGet } from '../../support/control-plane/describe.js';

const VALUES = [
  ...`0b101 -0b101 0B11 0b2 0o17 0O17 -0o17 017 0_17 -017 089 0_8 0x1F 0X1f -0x1F 0x_1F 0x 0xFFFFFFFFFFFFFFFFF
    1_000 1_ _1 1_0.5 .5 ._5 .5_0 -.5 5. 1e3 1e_3 .e3 1e400 09.5 1.10 1.2.3 10Gi 12:30 2031-04-09 2031-04-09T10:00:00Z
    ~ NULL nULL y N yEs Off TRUE tRUE = <<`.split(/\s+/),
  ...['!!binary aGk=', '!!binary |\n  aGVs\n  bG8=', '!!str yes', '!!int "5"', '!!int 0b11', '!!float 1', '!Ref 5'],
  ...['{b: 5, <<: *base}', '{<<: *base, b: 5}', '{<<: [{b: 1}, *base]}', '{<<: {b: 1}, <<: *base}'],
  ...['{<<: {b: 5, <<: *base}}', '{"<<": *base}', '{<<: {__proto__: 1}}', '{on: 1, 0x10: 2, 1.10: 3}'],
];

const TITLE = 'YAML, against the real kubectl';
const kubectl = await findProgram('kubectl');

if (!kubectl) describeMissing(TITLE, howToGet('kubectl'));
else
  describe(TITLE, () => {
    it('gives the same values', () => {
      const head = 'apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a, labels: {a: b}}\nbase: &base {b: 2}\n';
      const input = head + VALUES.map((value) => `${JSON.stringify(`of ${value}`)}: ${value}\n`).join('');
      const args = ['label', '--local', '--overwrite', '-f', '-', '-o', 'json', 'a=b'];
      const theirs = JSON.parse(execFileSync(kubectl, args, { input, encoding: 'utf8', env: { KUBECONFIG: devNull } }));
      const { manifests, problems } = parseManifests('f', input);
      expect(problems).toEqual([]);
      expect(manifests[0].object).toEqual(theirs);
    });
  });
