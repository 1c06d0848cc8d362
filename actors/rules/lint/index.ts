// Static checks, shared by `poolkeeper lint` and the providers' own conditions.
export { lintClaim } from './claim.js';
export type { Environment, Finding } from './finding.js';
export { lintHandle } from './shared.js';
export { lintPool } from './pool.js';
export { lintProvider } from './provider.js';
