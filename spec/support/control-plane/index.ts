// For the demo and benchmarks too, so nothing here imports vitest. Specs also use ./describe.js.
export * from './cluster.js';
export * from './control-plane.js';
export * from './eventually.js';
export * from './processes.js';
export * from './programs.js';
export * from './proxy.js';
