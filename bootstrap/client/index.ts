// `poolkeeper/client`: claims environments with a tenant's rights. It loads nothing of the operator.
export { Client, connect, type ConnectOptions } from './client.js';
export { Booking, type Seat } from './booking.js';
export { Environment, type Extension } from './environment.js';
export { ClaimError } from './errors.js';
export type { ClaimOptions, Duration, ParameterOptions, SetOptions, WaitOptions } from './options.js';
export type { Outputs } from './outputs.js';
export { progressOf, progressOfSet, type Progress } from './progress.js';
export type { ClaimSet } from '../../protocols/api/claim-set.js';
export type { Claim } from '../../protocols/api/resources.js';
export { ApiError } from '../../protocols/kubernetes/errors.js';
