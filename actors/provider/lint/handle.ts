import type { Handle } from '../../../protocols/api/resources.js';
import type { Environment, Finding } from './finding.js';
import { checkLifespanAndVars, checkProviders } from './shared.js';

export function lintHandle(handle: Handle, environment: Environment): Finding[] {
  return [...checkProviders(handle, environment), ...checkLifespanAndVars(handle)];
}
