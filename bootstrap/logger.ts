// JSON lines for a log collector, readable lines for a person (R44).
import { pino } from 'pino';
import { keyOf, type ObjectReference } from '../protocols/kubernetes/object.js';
import type { Logger } from '../protocols/runtime/log.js';
import { choiceFrom, type Env } from './env.js';
import { printable } from './printable.js';

export interface LogOptions {
  readonly level: 'debug' | 'info' | 'warn' | 'error';
  readonly format: 'json' | 'text';
}

interface LogRecord {
  level: string;
  time: string;
  msg: string;
  object?: ObjectReference;
  err?: { stack?: string };
}

export function logOptionsFrom(env: Env, isTerminal = process.stderr.isTTY): LogOptions {
  return {
    level: choiceFrom(env, 'LOG_LEVEL', ['debug', 'info', 'warn', 'error'], 'info'),
    format: choiceFrom(env, 'LOG_FORMAT', ['json', 'text'], isTerminal ? 'text' : 'json'),
  };
}

export function createLogger(
  { level, format }: LogOptions,
  write: (line: string) => void = (line) => process.stderr.write(line),
): Logger {
  return pino(
    { level, base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (name) => ({ level: name }) } },
    { write: format === 'json' ? write : (line) => write(readable(JSON.parse(line) as LogRecord)) },
  );
}

function readable({ level, time, msg, object, err, ...fields }: LogRecord): string {
  const subject = object ? `${object.kind} [${keyOf(object)}] ` : '';
  const extras = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  const frames = (err?.stack ?? '').split('\n').filter(Boolean);
  const lines = [
    `${time.slice(11, 23)} ${level.padEnd(5)} ${subject}${msg}${extras.join('')}`,
    ...frames.map((frame) => `    ${frame}`),
  ];
  return `${lines.map(printable).join('\n')}\n`;
}
