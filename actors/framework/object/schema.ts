// The parts of Standard Schema (standardschema.dev) that kinds use. zod and ArkType have them built in.

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export interface SchemaResult {
  readonly issues?: readonly SchemaIssue[] | undefined;
}

/** A Standard Schema that is also a Standard JSON Schema. */
export interface StandardSchema<Value = unknown> {
  readonly '~standard': {
    readonly vendor?: string;
    readonly types?: { readonly output: Value } | undefined;
    readonly validate: (value: unknown) => SchemaResult | Promise<SchemaResult>;
    readonly jsonSchema: Record<
      'input' | 'output',
      (options: { target: string; libraryOptions?: Record<string, unknown> }) => Record<string, unknown>
    >;
  };
}

const MAX_FAULTS = 20;

/** What is wrong with an object's spec. A CRD cannot say everything that a schema can, so the server lets some pass. */
export async function faultsOf(schema: StandardSchema | undefined, body: object): Promise<string[]> {
  const { issues = [] } = (await schema?.['~standard'].validate((body as { spec?: unknown }).spec)) ?? {};
  return issues.slice(0, MAX_FAULTS).map(({ path = [], message }) => {
    const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
    return `${['spec', ...keys].join('.')}: ${message}`;
  });
}
