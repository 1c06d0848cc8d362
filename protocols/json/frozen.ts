/** Freezes a value and all that it holds, in place, so that it can be shared. */
export function frozen<T>(value: T): T {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  for (const item of Object.values(Object.freeze(value))) frozen(item);
  return value;
}
