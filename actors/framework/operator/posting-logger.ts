import type { LogFields, Logger } from '../../../protocols/runtime/log.js';
import type { ObjectEvent } from '../../kernel/events.js';

const LEVELS = ['debug', 'info', 'warn', 'error'] as const;
type Level = (typeof LEVELS)[number];

/** A logger that also posts its lines as events, from that level up (R45). Fields are not posted. */
export function postingLogger(log: Logger, from: Level, post: (event: ObjectEvent) => void): Logger {
  const at =
    (level: Level) =>
    (fields: LogFields, message: string): void => {
      log[level](fields, message);
      if (LEVELS.indexOf(level) < LEVELS.indexOf(from)) return;
      post({ type: level === 'info' ? 'Normal' : 'Warning', reason: 'Logging', message });
    };
  const child = (fields: LogFields): Logger => postingLogger(log.child(fields), from, post);
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), child };
}
