// Durations as people write them: `4h`, `1 day, 12 hours`, `1:30:00`. Lifespans, intervals and the
// `parse_time_interval` filter share this grammar. It imports nothing, so using it does not load the engine.

const SECONDS_IN = { w: 604_800, d: 86_400, h: 3_600, m: 60, s: 1 } as const;
type Unit = keyof typeof SECONDS_IN;
type Amounts = Partial<Record<Unit, string>>;

/** No real duration comes near this, and it bounds the work spent on a tenant's text. */
const LONGEST_TEXT = 256;
/** 999,999,999 days, the range of a timedelta. */
const MOST_SECONDS = 86_400 * 999_999_999;

const PAIR =
  /(\d+(?:\.\d*)?|\.\d+)\s*(w(?:ks?|eeks?)?|d(?:a?ys?)?|h(?:rs?|ours?)?|m(?:ins?|inutes?)?|s(?:ecs?|econds?)?)(?![a-z])\s*([,/]\s*)?/y;
const MINUTE_CLOCK = /^(?<m>\d{1,2})?:(?<s>\d\d(?:\.\d+)?)$/;
const HOUR_CLOCK = /^(?<h>\d+):(?<m>\d\d):(?<s>\d\d(?:\.\d+)?)$/;
const DAY_CLOCK = /^(?<d>\d+):(?<h>\d\d):(?<m>\d\d):(?<s>\d\d(?:\.\d+)?)$/;

/** The duration in milliseconds, or undefined if the text is not one. */
export function parseDuration(text: string): number | undefined {
  const trimmed = text.trim();
  if (trimmed.length > LONGEST_TEXT) return undefined;
  const amounts = readAmounts(trimmed.replace(/^[+-]\s*/, '').toLowerCase());
  if (!amounts) return undefined;

  let seconds = 0;
  for (const [unit, size] of Object.entries(SECONDS_IN)) seconds += size * Number(amounts[unit as Unit] ?? 0);
  if (seconds > MOST_SECONDS) return undefined;
  const whole = Math.trunc(seconds);
  const fraction = amounts.s?.includes('.') ? Math.round((seconds - whole) * 1e6) / 1000 : 0;
  const milliseconds = whole * 1000 + fraction;
  return trimmed.startsWith('-') ? 0 - milliseconds : milliseconds;
}

function readAmounts(text: string): Amounts | undefined {
  const amounts: Amounts = {};
  let smallest = Infinity;
  let at = 0;
  for (;;) {
    PAIR.lastIndex = at;
    const pair = PAIR.exec(text);
    if (!pair) break;
    const unit = pair[2]![0] as Unit;
    if (SECONDS_IN[unit] >= smallest || (unit === 's' && pair[3])) return undefined;
    smallest = SECONDS_IN[unit];
    amounts[unit] = pair[1];
    at = PAIR.lastIndex;
  }
  if (at === 0) return (MINUTE_CLOCK.exec(text) ?? HOUR_CLOCK.exec(text) ?? DAY_CLOCK.exec(text))?.groups;
  if (at === text.length) return amounts;
  const clock = smallest >= SECONDS_IN.d ? HOUR_CLOCK.exec(text.slice(at)) : null;
  return clock ? { ...amounts, ...clock.groups } : undefined;
}

const WRITTEN_UNITS = ['d', 'h', 'm', 's'] as const;

function signAndSeconds(milliseconds: number): [sign: string, seconds: number] {
  const seconds = Math.trunc(Math.abs(milliseconds) / 1000);
  return [milliseconds < 0 && seconds > 0 ? '-' : '', seconds];
}

/** The non-zero days, hours, minutes and whole seconds: 30 hours give `1d6h` (O5). Zero is `0s`. */
export function canonicalDuration(milliseconds: number): string {
  const [sign, seconds] = signAndSeconds(milliseconds);
  let rest = seconds;
  let text = '';
  for (const unit of WRITTEN_UNITS) {
    if (rest >= SECONDS_IN[unit]) text += `${Math.floor(rest / SECONDS_IN[unit])}${unit}`;
    rest %= SECONDS_IN[unit];
  }
  return text ? sign + text : '0s';
}

/** Whole seconds in the largest unit that divides them: a day and six hours give `30h` (C36). Zero is `0s`. */
export function singleUnitDuration(milliseconds: number): string {
  const [sign, seconds] = signAndSeconds(milliseconds);
  const unit = WRITTEN_UNITS.find((each) => seconds > 0 && seconds % SECONDS_IN[each] === 0) ?? 's';
  return `${sign}${seconds / SECONDS_IN[unit]}${unit}`;
}
