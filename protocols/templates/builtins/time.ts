// `now`, `datetime`, `timedelta`, `timezone` and `timestamp`, and the attributes of their values.

import { fail } from '../errors.js';
import { divideInts } from '../values/arithmetic.js';
import { strftime } from '../values/strftime.js';
import { fromIsoFormat, strptime } from '../values/strptime.js';
import { lengthOf } from '../values/text.js';
import { addToTimestamp, microsIn } from '../values/time-arithmetic.js';
import {
  CalendarDate,
  DateTime,
  DAY,
  Delta,
  FIELDS,
  SECOND,
  Timestamp,
  UTC,
  Zone,
  type Fields,
  type TimeValue,
} from '../values/time.js';
import { isTrue, tuple, wrongType, type Value, type World } from '../values/value.js';
import {
  asCount,
  asFlag,
  asNumber,
  asString,
  bind,
  define,
  table,
  unlessNone,
  type Builtin,
  type Optional,
} from './define.js';

const asZone = (value: Optional): Zone | undefined =>
  unlessNone(value, (zone) => (zone instanceof Zone ? zone : wrongType(zone, 'a timezone')));

const START: Fields = { year: 1, month: 1, day: 1, hour: 0, minute: 0, second: 0, microsecond: 0 };

/** `base` with the fields that are given, in the order of `datetime(...)`, then the zone. */
function withFields(base: Fields, zone: Zone | undefined, args: Optional[]): DateTime {
  const fields = { ...base };
  FIELDS.forEach((name, i) => {
    if (args[i] !== undefined) fields[name] = asCount(args[i]);
  });
  return DateTime.of(fields, args[FIELDS.length] === undefined ? zone : asZone(args[FIELDS.length]));
}

const fromSeconds = (seconds: Optional): DateTime => new DateTime(microsIn(asNumber(seconds), SECOND));
const UNITS = [DAY, SECOND, 1n, 1000n, 60n * SECOND, 3600n * SECOND, 7n * DAY];

function func(
  name: string,
  signature: string,
  body: (args: Optional[], world: World) => Value,
  members?: Record<string, Value>,
): Record<string, Value> {
  const builtin = define<null>(signature, (_, args, world) => body(args, world));
  return { [name]: bind(name, builtin, null, members) };
}

export const TIME_GLOBALS: Record<string, Value> = {
  ...func('now', 'utc? fmt?', ([utc, format], world) => {
    const moment = world.now().inZone(asFlag(utc) ? UTC : undefined);
    return asFlag(format) ? strftime(moment, asString(format)) : moment;
  }),
  ...func(
    'datetime',
    'year month day hour? minute? second? microsecond? tzinfo?',
    (args) => withFields(START, undefined, args),
    {
      ...func('now', 'tz?', ([zone], world) => world.now().inZone(asZone(zone))),
      ...func('utcnow', '', (_, world) => world.now().inZone()),
      ...func('today', '', (_, world) => world.now().inZone()),
      ...func('strptime', 'text format /', ([text, format]) => strptime(asString(text), asString(format))),
      ...func('fromisoformat', 'text /', ([text]) => fromIsoFormat(asString(text))),
      ...func('fromtimestamp', 'timestamp tz?', ([seconds, zone]) => fromSeconds(seconds).inZone(asZone(zone))),
      ...func('utcfromtimestamp', 'timestamp /', ([seconds]) => fromSeconds(seconds)),
    },
  ),
  ...func(
    'timedelta',
    'days? seconds? microseconds? milliseconds? minutes? hours? weeks?',
    (args) =>
      new Delta(
        UNITS.reduce((sum, unit, i) => sum + (args[i] === undefined ? 0n : microsIn(asNumber(args[i]), unit)), 0n),
      ),
  ),
  ...func(
    'timezone',
    'offset name?',
    ([offset = null, name]) =>
      offset instanceof Delta ? new Zone(offset.micros, unlessNone(name, asString)) : wrongType(offset, 'a timedelta'),
    { utc: UTC },
  ),
};

export const callTimestamp = define('value? /', (_, [value = null], world) => {
  if (!isTrue(value)) return new Timestamp(world.now());
  if (value instanceof Timestamp) return value;
  return new Timestamp(value instanceof DateTime ? value : strptime(asString(value), '%Y-%m-%dT%H:%M:%S%z'));
});

const CLOCK_LENGTHS = table({ auto: 0, hours: 2, minutes: 5, seconds: 8, milliseconds: 12, microseconds: 15 });

const CALENDAR_METHODS: Record<string, Builtin<DateTime>> = {
  strftime: define('format', (self, [format]) => strftime(self, asString(format))),
  weekday: define('', (self) => BigInt(self.fields.weekday)),
  isoweekday: define('', (self) => BigInt(self.fields.weekday + 1)),
  isocalendar: define('', (self) => tuple(...['%G', '%V', '%u'].map((part) => BigInt(strftime(self, part))))),
};

const DATETIME_METHODS = table<Builtin<DateTime>>({
  ...CALENDAR_METHODS,
  isoformat: define('sep? timespec?', (self, [separator = 'T', timespec = 'auto']) => {
    if (lengthOf(asString(separator)) !== 1) fail('the separator must be one character');
    return self.iso(asString(separator), CLOCK_LENGTHS.get(asString(timespec)) ?? fail('the timespec is unknown'));
  }),
  replace: define('year? month? day? hour? minute? second? microsecond? tzinfo?', (self, args) =>
    withFields(self.fields, self.zone, args),
  ),
  astimezone: define('tz?', (self, [zone]) => self.inZone(asZone(zone) ?? UTC)),
  date: define('', (self) => new CalendarDate(self)),
  timestamp: define('', (self) => divideInts(self.rank, SECOND)),
  utcoffset: define('', ({ zone }) => (zone ? new Delta(zone.offset) : null)),
  tzname: define('', ({ zone }) => zone?.toString() ?? null),
});

const DATE_METHODS = table<Builtin<DateTime>>({
  ...CALENDAR_METHODS,
  isoformat: define('', (self) => new CalendarDate(self).toString()),
  replace: define('year? month? day?', (self, args) => new CalendarDate(withFields(self.fields, undefined, args))),
});

const totalSeconds = define<Delta>('', ({ micros }) => divideInts(micros, SECOND));
const add = define<Timestamp>('interval', (self, [interval = null]) => addToTimestamp(self, interval));

function calendarMember(
  moment: DateTime,
  name: string,
  fields: readonly string[],
  methods: typeof DATE_METHODS,
): Optional {
  if (fields.includes(name)) return BigInt(moment.fields[name as keyof Fields]);
  const method = methods.get(name);
  return method && bind(name, method, moment);
}

export function timeMember(value: TimeValue, name: string, world: World): Optional {
  if (value instanceof DateTime)
    return name === 'tzinfo' ? (value.zone ?? null) : calendarMember(value, name, FIELDS, DATETIME_METHODS);
  if (value instanceof CalendarDate) return calendarMember(value.midnight, name, FIELDS.slice(0, 3), DATE_METHODS);
  if (value instanceof Delta) {
    if (name === 'days' || name === 'seconds' || name === 'microseconds') return value[name];
    if (name === 'total_seconds') return bind(name, totalSeconds, value);
  }
  if (value instanceof Timestamp) {
    if (name === 'utcnow') return new Timestamp(world.now());
    if (name === 'datetime') return value.datetime;
    if (name === 'add') return bind(name, add, value);
  }
  return undefined;
}
