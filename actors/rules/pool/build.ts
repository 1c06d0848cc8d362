// What a pool would build now, and which of its members are outdated beside that. Templates are rendered when the
// pool or a provider changes, once for each different spec among the members, and never for a single handle.
import type { Handle, Pool, Provider } from '../../../protocols/api/resources.js';
import { canonical, equal } from '../../../protocols/json/value.js';
import type { Context } from '../provider/context.js';
import { ProviderError } from '../provider/errors.js';
import { fitDistance } from '../provider/matching.js';
import { permissionsOf } from '../update/permissions.js';
import { hashOf, Shape } from './build-hash.js';
import { memberSpecOf } from './member.js';
import { sampleOf, type Part } from './sample.js';

type Recipe = Pick<
  Handle['spec'],
  'provider' | 'resources' | 'vars' | 'resourceAnnotations' | 'resourceLabels' | 'resourcePool'
>;

interface ShapedPart extends Part {
  readonly shape?: Shape;
}

export class Build {
  /** For a new member's build annotation. Undefined if nothing can be built, and then nothing is outdated. */
  readonly hash?: string;
  /** Changes with the pool's recipe and with any provider behind it. */
  readonly revision: string;
  readonly #context: Context;
  readonly #recipe: Recipe;
  readonly #providers = new Map<string, Provider | undefined>();
  readonly #parts?: readonly ShapedPart[];
  /** By build hash, and by recipe. */
  readonly #verdicts = new Map<string, boolean>();

  constructor(context: Context, pool: Pool) {
    const provider = (name: string): Provider | undefined => {
      if (!this.#providers.has(name)) this.#providers.set(name, context.provider(name));
      return this.#providers.get(name);
    };
    this.#context = { ...context, provider };
    this.#recipe = recipeOf(memberSpecOf(context.names, pool));
    this.#parts = unlessBroken(() => this.#shaped(this.#recipe));
    this.hash = this.#parts?.length ? buildHashOf(this.#parts) : undefined;
    const specs = [...this.#providers.values()].map((one) => one && { ...one.spec, catalogue: undefined });
    this.revision = hashOf(canonical([this.#recipe, specs]), 10);
  }

  /** The names of the providers behind it, linked ones included. */
  get providers(): string[] {
    return [...this.#providers.keys()];
  }

  /** The earlier build if nothing behind it has changed, and otherwise a new one. */
  static current(context: Context, pool: Pool, earlier: Build | undefined): Build {
    const isCurrent =
      earlier &&
      equal(earlier.#recipe, recipeOf(memberSpecOf(context.names, pool))) &&
      [...earlier.#providers].every(([name, provider]) => context.provider(name) === provider);
    return isCurrent ? earlier : new Build(context, pool);
  }

  /** A member without a build hash is taken to have `assumedStamp`. */
  isOutdated({ metadata, spec }: Handle, assumedHash: string | undefined): boolean {
    if (this.hash === undefined) return false;
    const hash = metadata.annotations?.[this.#context.names.keys.build] ?? assumedHash ?? this.hash;
    const recipe = recipeOf(spec);
    return !(
      (hash === this.hash || this.#verdict(hash, () => this.#isReachableFrom(hash))) &&
      (equal(recipe, this.#recipe) || this.#verdict(canonical(recipe), () => this.#isAsGoodAs(recipe)))
    );
  }

  #verdict(key: string, judge: () => boolean): boolean {
    if (!this.#verdicts.has(key)) this.#verdicts.set(key, unlessBroken(judge) ?? false);
    return this.#verdicts.get(key)!;
  }

  /** An entry or an object that a handle lacks is no obstacle, since it can still be made. */
  #isReachableFrom(hash: string): boolean {
    return hash.split(' ').every((section, index) => {
      const [provider, fields] = section.split(':');
      const part = this.#parts![index];
      if (!part || part.provider.metadata.name !== provider) return false;
      return !fields || part.shape?.isReachableFrom(fields) === true;
    });
  }

  /**
   * A pool never edits its members (PL9). Binding brings new values and templates, provided that they match, but a
   * member's vars, labels and annotations stay for good.
   */
  #isAsGoodAs(recipe: Recipe): boolean {
    const theirs = sampleOf(this.#context, recipe);
    const matches = ({ provider, entry }: Part, index: number): boolean => {
      const other = theirs[index]!;
      return (
        other.provider === provider &&
        fitDistance(provider, other.entry.template, entry.template) !== undefined &&
        fitDistance(provider, entry.template, other.entry.template) !== undefined
      );
    };
    if (theirs.length !== this.#parts!.length || !this.#parts!.every(matches)) return false;
    const { provider, resources } = this.#recipe;
    return buildHashOf(this.#shaped({ ...recipe, provider, resources })) === this.hash;
  }

  #shaped(recipe: Recipe): ShapedPart[] {
    const { names } = this.#context;
    return sampleOf(this.#context, recipe).map((part) => ({
      ...part,
      shape: part.definition && new Shape(part.definition, permissionsOf(names, part.provider, part.definition)),
    }));
  }
}

function recipeOf(spec: Handle['spec']): Recipe {
  const { provider, vars = {}, resourceAnnotations, resourceLabels, resourcePool } = spec;
  const resources = provider
    ? undefined
    : spec.resources?.map(({ name, provider, template }) => ({ name, provider, template }));
  return { provider, resources, vars, resourceAnnotations, resourceLabels, resourcePool };
}

function buildHashOf(parts: readonly ShapedPart[]): string {
  return parts.map(({ provider, shape }) => `${provider.metadata.name}:${shape?.hash ?? ''}`).join(' ');
}

/** The handles themselves report a broken provider. */
function unlessBroken<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof ProviderError) return undefined;
    throw error;
  }
}
