// `poolkeeper/templates`: Jinja 3.1 with Python's values and Poolboy's filters, sandboxed and budgeted.

export { DEFAULT_LIMITS, type Limits } from './budget.js';
export { canonicalDuration, parseDuration, singleUnitDuration } from './durations.js';
export { type Position, TemplateError } from './errors.js';
export { type Inspection, type NameUse, type VariableUse, inspect } from './inspect.js';
export type { RenderOptions } from './job.js';
export { evaluateCondition, render } from './render.js';
