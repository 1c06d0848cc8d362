import Form from '@rjsf/core';
import type { ErrorSchema, IconButtonProps, ValidatorType } from '@rjsf/utils';
import { useMemo, useState, type ReactNode } from 'react';
import { equal, own, type JsonObject } from '../../../../protocols/json/value.js';
import type { PublishedParameter } from '../../wire.js';
import type { Attempt } from '../hooks.js';
import { dataOf, formOf, valuesOf } from './form-schema.js';

/** The server checks values, by the operator's rules. The usual validator compiles code, which this page may not. */
const LEFT_TO_THE_SERVER: ValidatorType = {
  validateFormData: () => ({ errors: [], errorSchema: {} }),
  rawValidation: () => ({}),
  isValid: () => true,
};

const button =
  (label: string) =>
  ({ onClick, disabled }: IconButtonProps): ReactNode => (
    <button type="button" className="small" onClick={onClick} disabled={disabled}>
      {label}
    </button>
  );

const TEMPLATES = {
  ButtonTemplates: {
    AddButton: button('Add'),
    RemoveButton: button('Remove'),
    MoveUpButton: button('Up'),
    MoveDownButton: button('Down'),
  },
};
const DEFAULTS = { emptyObjectFields: 'skipEmptyDefaults', arrayMinItems: { populate: 'requiredOnly' } } as const;

interface Props {
  parameters: readonly PublishedParameter[];
  values?: JsonObject;
  attempt: Attempt;
  onSubmit(values: JsonObject): Promise<unknown>;
  /** More fields, and the buttons. */
  children: ReactNode;
}

/** It keeps the parameters that it opened with, so that no update from the cluster disturbs what is being typed. */
export function ParameterForm({ values = {}, attempt, onSubmit, children, ...props }: Props): ReactNode {
  const [parameters] = useState(props.parameters);
  const [data, setData] = useState(() => dataOf(parameters, values));
  const form = useMemo(() => formOf(parameters), [parameters]);
  const faults = attempt.refusal?.faults;
  const [sent, setSent] = useState(data);
  const errors = useMemo(() => {
    const standing = Object.entries(faults ?? {}).filter(([name]) =>
      equal(own(data, name) ?? null, own(sent, name) ?? null),
    );
    return Object.fromEntries(standing.map(([name, fault]) => [name, { __errors: [fault] }]));
  }, [faults, data, sent]);
  function submit(typed: JsonObject): void {
    setSent(typed);
    attempt.run(async () => onSubmit(valuesOf(parameters, typed)));
  }
  return (
    <Form
      {...form}
      formData={data}
      validator={LEFT_TO_THE_SERVER}
      templates={TEMPLATES}
      experimental_defaultFormStateBehavior={DEFAULTS}
      extraErrors={errors as ErrorSchema}
      showErrorList={false}
      autoComplete="off"
      onChange={({ formData }) => setData(formData)}
      onSubmit={({ formData }) => submit(formData ?? {})}
    >
      {children}
    </Form>
  );
}
