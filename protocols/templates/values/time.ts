// Python's time types. They count microseconds in bigints, which neither Date nor luxon can.

import { step } from '../budget.js';
import { fail } from '../errors.js';
import { abs, floorDivide, floorModulo } from './numbers.js';

export const SECOND = 1_000_000n;
export const DAY = 86_400n * SECOND;
const YEAR_1 = -719_162n * DAY;
const YEAR_10000 = 2_932_897n * DAY;

export const digits = (n: number | bigint, width = 2): string => String(n).padStart(width, '0');

export abstract class TimeValue {
  abstract readonly type: string;
  /** Orders the values of one type. */
  abstract get rank(): bigint;
  abstract toString(): string;
  abstract represent(): string;
}

/** `H:MM:SS`, with a fraction if there is one. */
function clockText(micros: bigint, hourWidth: number): string {
  step(4);
  const seconds = Number(micros / SECOND);
  const fraction = micros % SECOND === 0n ? '' : `.${digits(micros % SECOND, 6)}`;
  return `${digits(Math.floor(seconds / 3600), hourWidth)}:${digits(Math.floor(seconds / 60) % 60)}:${digits(seconds % 60)}${fraction}`;
}

export class Delta extends TimeValue {
  readonly type = 'timedelta';

  constructor(readonly micros: bigint) {
    super();
    if (abs(this.days) > 999_999_999n) fail('a timedelta is out of range');
  }

  get rank(): bigint {
    return this.micros;
  }
  get days(): bigint {
    return floorDivide(this.micros, DAY);
  }
  get seconds(): bigint {
    return floorModulo(this.micros, DAY) / SECOND;
  }
  get microseconds(): bigint {
    return floorModulo(this.micros, SECOND);
  }

  toString(): string {
    const days = this.days === 0n ? '' : `${this.days} day${abs(this.days) === 1n ? '' : 's'}, `;
    return days + clockText(floorModulo(this.micros, DAY), 1);
  }

  represent(): string {
    step(8);
    const parts = (['days', 'seconds', 'microseconds'] as const).filter((part) => this[part] !== 0n);
    return `datetime.timedelta(${parts.map((part) => `${part}=${this[part]}`).join(', ') || 0})`;
  }
}

export class Zone extends TimeValue {
  readonly type = 'timezone';

  constructor(
    readonly offset: bigint,
    readonly name?: string,
  ) {
    super();
    if (abs(offset) >= DAY) fail('the offset of a timezone must be less than 24 hours');
  }

  get rank(): bigint {
    return this.offset;
  }

  /** `+02:00`. */
  get offsetText(): string {
    return (this.offset < 0n ? '-' : '+') + clockText(abs(this.offset), 2).replace(/:00$/, '');
  }

  toString(): string {
    return this.name ?? (this.offset === 0n ? 'UTC' : `UTC${this.offsetText}`);
  }

  represent(): string {
    return this.offset === 0n ? 'datetime.timezone.utc' : `datetime.timezone(${new Delta(this.offset).represent()})`;
  }
}
export const UTC = new Zone(0n);

export const FIELDS = ['year', 'month', 'day', 'hour', 'minute', 'second', 'microsecond'] as const;
export type Fields = Record<(typeof FIELDS)[number], number>;

export class DateTime extends TimeValue {
  readonly type = 'datetime';

  constructor(
    /** The clock reading, in microseconds since 1970. */
    readonly wall: bigint,
    /** Absent for a naive datetime. */
    readonly zone?: Zone,
  ) {
    super();
    if (wall < YEAR_1 || wall >= YEAR_10000) fail('a date is outside the years 1 to 9999');
  }

  static fromDate(date: Date): DateTime {
    return new DateTime(BigInt(date.getTime()) * 1000n, UTC);
  }

  static of(fields: Fields, zone?: Zone): DateTime {
    const date = new Date(0);
    date.setUTCFullYear(fields.year, fields.month - 1, fields.day);
    date.setUTCHours(fields.hour, fields.minute, fields.second);
    if (Number.isNaN(date.getTime()) || Math.abs(fields.microsecond) > 999_999) fail('there is no such date or time');
    const moment = new DateTime(BigInt(date.getTime()) * 1000n + BigInt(fields.microsecond), zone);
    const actual = moment.fields;
    return FIELDS.every((name) => actual[name] === fields[name]) ? moment : fail('there is no such date or time');
  }

  /** The instant. The local zone is UTC, so this serves a naive datetime too. */
  get rank(): bigint {
    return this.wall - (this.zone?.offset ?? 0n);
  }

  /** `weekday` is 0 on Mondays, and `yearDay` is 1 on the first of January. */
  get fields(): Fields & { weekday: number; yearDay: number } {
    step(6);
    const date = new Date(Number(floorDivide(this.wall, 1000n)));
    return {
      year: date.getUTCFullYear(),
      month: date.getUTCMonth() + 1,
      day: date.getUTCDate(),
      hour: date.getUTCHours(),
      minute: date.getUTCMinutes(),
      second: date.getUTCSeconds(),
      microsecond: Number(floorModulo(this.wall, SECOND)),
      weekday: (date.getUTCDay() + 6) % 7,
      yearDay: (date.getTime() - date.setUTCMonth(0, 1)) / 86_400_000 + 1,
    };
  }

  plus(micros: bigint): DateTime {
    return new DateTime(this.wall + micros, this.zone);
  }

  inZone(zone?: Zone): DateTime {
    return new DateTime(this.rank + (zone?.offset ?? 0n), zone);
  }

  /** @param clockLength How much of `HH:MM:SS.ffffff` to keep. By default a zero fraction is left out. */
  iso(separator: string, clockLength?: number): string {
    const clock = clockText(floorModulo(this.wall, DAY), 2);
    const kept = clockLength ? clock.padEnd(15, '.000000').slice(0, clockLength) : clock;
    return `${new CalendarDate(this)}${separator}${kept}${this.zone?.offsetText ?? ''}`;
  }

  toString(): string {
    return this.iso(' ');
  }

  represent(): string {
    const { fields } = this;
    const parts = FIELDS.map((name) => fields[name]);
    while (parts.length > 5 && parts.at(-1) === 0) parts.pop();
    return `datetime.datetime(${parts.join(', ')}${this.zone ? `, tzinfo=${this.zone.represent()}` : ''})`;
  }
}

export class CalendarDate extends TimeValue {
  readonly type = 'date';
  readonly midnight: DateTime;

  constructor(moment: DateTime) {
    super();
    this.midnight = new DateTime(floorDivide(moment.wall, DAY) * DAY);
  }

  get rank(): bigint {
    return this.midnight.wall;
  }

  toString(): string {
    const { year, month, day } = this.midnight.fields;
    return `${digits(year, 4)}-${digits(month)}-${digits(day)}`;
  }

  represent(): string {
    const { year, month, day } = this.midnight.fields;
    return `datetime.date(${year}, ${month}, ${day})`;
  }
}

export class Timestamp extends TimeValue {
  readonly type = 'timestamp';

  constructor(readonly datetime: DateTime) {
    super();
  }

  get rank(): bigint {
    return this.datetime.rank;
  }

  /** The clock reading and a `Z`, whatever the offset: that is what Poolboy prints. */
  toString(): string {
    return `${new DateTime(this.datetime.wall).iso('T', 8)}Z`;
  }

  represent(): string {
    return this.toString();
  }
}
