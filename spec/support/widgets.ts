// A kind and a harness for the kernel's specs. Harnesses are stopped when their test ends.
import { expect, onTestFinished } from 'vitest';
import type { Settings } from '../../actors/framework/definition/definition.js';
import type { ControllerOptions } from '../../actors/kernel/controller-options.js';
import type { Installable } from '../../bootstrap/library/installable.js';
import {
  createOperator,
  defineKind,
  type ControllerBuilder,
  type KubernetesObject,
} from '../../bootstrap/library/kernel.js';
import { Harness, type HarnessOptions, type KindOptions } from '../../bootstrap/library/testing.js';

export interface Widget extends KubernetesObject {
  spec?: any;
  status?: any;
}

export const Widgets = defineKind<Widget>('example.com/v1', 'Widget');
export const ConfigMaps = defineKind<any>('v1', 'ConfigMap');
export const FINALIZER = 'widget-controller.example.com/finalizer';
export const DIFF_BASE = 'widget-controller.example.com/last-handled-configuration';
export const PROGRESS = 'widget-controller.example.com/handler-progress';
export const SECOND = 1000;
export const HOUR = 3_600_000;

export class WidgetHarness extends Harness {
  add(key = 'a', spec: unknown = { size: 1 }, metadata = {}) {
    return this.create(Widgets, key, { spec, metadata });
  }

  edit(fields: any, key = 'a') {
    return this.patch(Widgets, key, fields);
  }

  remove(key = 'a') {
    return this.delete(Widgets, key);
  }

  widget(key = 'a'): any {
    return this.get(Widgets, key);
  }

  /** One of the kernel's annotations, parsed. */
  record(annotation: string, key = 'a') {
    const text = this.widget(key).metadata.annotations?.[annotation];
    return text && JSON.parse(text);
  }

  /** As `patch widgets/status`. */
  written() {
    return this.takeWrites().map(
      ({ verb, resource, subresource }) => `${verb} ${resource}${subresource ? `/${subresource}` : ''}`,
    );
  }

  get seconds() {
    return this.clock.monotonic() / SECOND;
  }

  said(level: string) {
    return this.logs.filter((line) => line.level === level).map(({ message }) => message);
  }
}

export function harnessFor(operator: Installable, options: HarnessOptions & { crd?: KindOptions } = {}) {
  const harness = new WidgetHarness(operator, options);
  if (options.crd) harness.server.define(Widgets, options.crd);
  onTestFinished(() => harness.stop());
  return harness;
}

type Declare = (widgets: ControllerBuilder<Widget, any>) => unknown;
type Options = Settings<any> & HarnessOptions & { crd?: KindOptions };

export function widgetOperator(declare: Declare, settings: Settings<any> = {}) {
  const operator = createOperator('example.com');
  declare(operator.controller(Widgets, settings));
  return operator;
}

/** Not started yet. */
export function prepare(declare: Declare, options: Options = {}) {
  return harnessFor(widgetOperator(declare, options), options);
}

export async function operate(declare: Declare, options: Options = {}) {
  const harness = prepare(declare, options);
  return Object.assign(harness, { replica: await harness.start() });
}

/** A controller on the core alone, as claims and handles have. */
export async function operateCore(options: Omit<ControllerOptions<Widget, undefined, any>, 'for'>, crd?: KindOptions) {
  let made: any;
  const install: Installable['install'] = ({ kernel }) => {
    const store = kernel.store<Widget>({ kind: Widgets });
    made = { store, controller: kernel.controller({ ...options, for: store }) };
  };
  const harness = harnessFor({ name: 'core', kinds: [Widgets], install }, { crd });
  const replica = await harness.start();
  return Object.assign(harness, { replica }, made as { store: any; controller: any });
}

/** A promise that a spec opens when it chooses. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

export const fails = (error: unknown) => (): never => {
  throw error;
};

/** The status of a declared object without checked dependents. */
export const summary = (reason: string, message?: string) => ({
  reason,
  message,
  conditions: [readyCondition(reason, message)],
});

export const readyCondition = (reason: string, message: unknown = '') => ({
  ...{ type: 'Ready', status: reason === 'Ready' ? 'True' : 'False', reason, message },
  lastTransitionTime: expect.any(String),
  observedGeneration: expect.any(Number),
});

export const nothing = () => undefined;
