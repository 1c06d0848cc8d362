// A workload for tests that bring their own installation: a pool of Machines, with the parameters, checks, templates
// and lifespans of a typical provider, and a stand-in for the controller that would provision them.
import type { Names } from '../../protocols/api/names.js';
import type { ProviderChoice, ProviderSpec, State } from '../../protocols/api/resources.js';
import type { JsonObject } from '../../protocols/json/value.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import type { Manifest } from '../../protocols/testing/api/server.js';
import { isTerminating, referenceTo, type Kind } from '../../protocols/kubernetes/object.js';
import { Mirror } from './mirror.js';

export const MACHINE: Kind = { apiVersion: 'load.example.com/v1', kind: 'Machine' };
export const MACHINE_NAMESPACE = 'machines';
export const SAMPLE_PROVIDER = 'machine';
export const SAMPLE_POOL = 'machines';
export const RUNNING = { state: 'Running', address: '192.0.2.10' };

/** @param namespace where Machines go; it may be a template */
export function sampleProvider(names: Names, namespace = MACHINE_NAMESPACE): Manifest {
  const spec: ProviderSpec = {
    vars: { zone: 'machines.example.com', largest_disk: 500 },
    parameters: [
      { name: 'user', allowUpdate: true, default: { value: 'spare' }, validation: schema({ type: 'string' }) },
      {
        name: 'disk',
        default: { value: 20 },
        validation: { ...schema({ type: 'integer' }), checks: [{ name: 'Disk fits', check: 'value <= largest_disk' }] },
      },
    ],
    template: {
      enable: true,
      definition: {
        spec: { user: '{{ user }}', disk: '{{ disk | int }}', class: "{{ 'bulk' if disk > 100 else 'fast' }}" },
      },
    },
    override: {
      ...MACHINE,
      metadata: { name: 'machine-{{ guid }}', namespace, labels: { guid: '{{ guid }}' } },
      spec: { host: '{{ guid }}.{{ zone }}' },
    },
    matchIgnore: ['/spec/user'],
    updateFilters: [{ pathMatch: '/spec/user' }],
    healthCheck: "status.state | default('') != 'Broken'",
    readinessCheck: "status.state | default('') == 'Running'",
    statusSummaryTemplate: {
      state: "{{ resources[0].state.status.state | default('Starting') }}",
      address: "{{ resources[0].state.status.address | default('') }}",
    },
    lifespan: { default: '6h', maximum: '2d', relativeMaximum: '12h', unclaimed: '3d' },
  };
  return { ...names.kinds.provider, metadata: { name: SAMPLE_PROVIDER, namespace: names.namespace }, spec };
}

export function samplePool(names: Names, minAvailable: number): Manifest {
  const spec = { minAvailable, provider: { name: SAMPLE_PROVIDER, parameterValues: { disk: 20 } } };
  return { ...names.kinds.pool, metadata: { name: SAMPLE_POOL, namespace: names.namespace }, spec };
}

/** It differs from the pool's handles in a way that matching ignores, so a bind also updates the Machine. */
export function sampleChoice(user = 'tester'): ProviderChoice {
  return { name: SAMPLE_PROVIDER, parameterValues: { user, disk: 20 } };
}

/** Marks each Machine as running as soon as it appears, until the mirror is stopped. */
export function provisionMachines(api: KubernetesApi, changed?: () => void): Mirror<State> {
  const started = new Set<string>();
  return new Mirror<State>(api, MACHINE, {}, (machine, isGone) => {
    changed?.();
    const { uid } = machine.metadata;
    if (isGone || machine.status || isTerminating(machine) || started.has(uid)) return;
    started.add(uid);
    // After a failure the Machine is marked when it is next seen, as in the list that follows an outage.
    const forget = (): boolean => started.delete(uid);
    api.patch(referenceTo(machine), { status: RUNNING }, { subresource: 'status' }).then(forget, forget);
  });
}

const schema = (openAPIV3Schema: JsonObject): { openAPIV3Schema: JsonObject } => ({ openAPIV3Schema });
