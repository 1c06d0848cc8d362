import { describe, expect, it } from 'vitest';
import { createLogger, logOptionsFrom } from '../../bootstrap/logger.js';

const object = { apiVersion: 'v1', kind: 'Thing', namespace: 'team', name: 'a', uid: '1' };

function logged(format: 'json' | 'text', message: string): string[] {
  const lines: string[] = [];
  const log = createLogger({ level: 'info', format }, (line) => lines.push(line)).child({ object });
  log.debug({}, 'hidden');
  log.warn({ reason: 'Why' }, message);
  return lines;
}

describe('the log (R44)', () => {
  it('is JSON in a pod and text on a terminal, unless told otherwise', () => {
    expect(
      [logOptionsFrom({}, false), logOptionsFrom({}, true), logOptionsFrom({ LOG_FORMAT: 'JSON' }, true)].map(
        ({ format }) => format,
      ),
    ).toEqual(['json', 'text', 'json']);
  });

  it('attaches the object as a field', () => {
    expect(logged('json', '100%s').map((line) => JSON.parse(line))).toEqual([
      { level: 'warn', time: expect.any(String), object, reason: 'Why', msg: '100%s' },
    ]);
  });

  it("keeps a tenant's text on its line, and out of the terminal's controls", () => {
    expect(logged('text', 'one\ntwo \u001b[2J')).toEqual([
      expect.stringMatching(/^[\d:.]+ warn {2}Thing \[team\/a\] one\\ntwo \\u001b\[2J reason="Why"\n$/),
    ]);
  });
});
