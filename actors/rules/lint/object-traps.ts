// What is valid in `spec.objects`, but makes a claim wait for good or get something else than was meant.
import type { DeclaredObject, Provider } from '../../../protocols/api/resources.js';
import { canonical, isObject, own, type JsonObject } from '../../../protocols/json/value.js';
import { apiGroupOf } from '../../../protocols/kubernetes/object.js';
import { MAP_METHODS } from '../../../protocols/templates/builtins/collections.js';
import { pathsRead } from '../provider/object-uses.js';
import { didYouMean, error, warning, type Finding } from './finding.js';
import { sourcesIn, type Source } from './sources.js';

/** Other groups under k8s.io, such as the Gateway API's, are of custom resources. */
const BUILT_IN_GROUP =
  /^([a-z]*|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;
/** The common ones among the built-in kinds. */
const NAMESPACED =
  /^(ConfigMap|CronJob|DaemonSet|Deployment|HorizontalPodAutoscaler|Ingress|Job|LimitRange|NetworkPolicy|PersistentVolumeClaim|Pod|PodDisruptionBudget|ReplicaSet|ResourceQuota|Role|RoleBinding|Secret|Service|ServiceAccount|StatefulSet)$/;
/** A template with one of these may cope with something that is missing. */
const GUARD = /\b(defined|undefined|default|if)\b|\|\s*d\b/;

const metadataOf = ({ manifest: { metadata } }: DeclaredObject): JsonObject => (isObject(metadata) ? metadata : {});

function addressOf(object: DeclaredObject): JsonObject {
  const { name = null, namespace = null } = metadataOf(object);
  return { name, namespace };
}

/** Undefined if its `apiVersion` does not tell. */
function isBuiltIn({ manifest: { apiVersion } }: DeclaredObject): boolean | undefined {
  if (typeof apiVersion !== 'string' || apiVersion.includes('{')) return undefined;
  return BUILT_IN_GROUP.test(apiGroupOf(apiVersion));
}

export function* checkObjectTraps(provider: Provider): Iterable<Finding> {
  const { objects = [], outputs, secretOutputs } = provider.spec;
  for (const [index, object] of objects.entries()) {
    const field = `/spec/objects/${index}`;
    if (isBuiltIn(object) === false && !object.readyWhen) {
      const message =
        `${object.name} counts as ready before its controller has written a status; ` +
        "give it a readyWhen, or readyWhen: 'true' if it only has to exist";
      yield warning('ReadyAtOnce', field, message);
    }
    yield* checkAddress(provider, object, `${field}/manifest/metadata`);
    yield* checkReads(provider, sourcesIn(object.manifest, `${field}/manifest`), object);
  }
  yield* checkReads(provider, [
    ...sourcesIn(outputs, '/spec/outputs'),
    ...sourcesIn(secretOutputs, '/spec/secretOutputs'),
  ]);
}

function* checkAddress(provider: Provider, object: DeclaredObject, field: string): Iterable<Finding> {
  const { objects = [], parameters = [], vars } = provider.spec;
  const [{ kind }, address] = [object.manifest, addressOf(object)];
  if (isBuiltIn(object) && typeof kind === 'string' && NAMESPACED.test(kind) && !address.namespace)
    return yield error('InvalidDefinition', field, `a ${kind} needs metadata.namespace`);

  const read = pathsRead(provider, address).map(([name]) => name!);
  const updatable = parameters.find(({ name = '', allowUpdate }) => allowUpdate && read.includes(name));
  if (updatable) {
    const message = `an object is never renamed or moved, so a new value of ${updatable.name} will not reach this; take allowUpdate from that parameter, or use guid`;
    yield warning('FixedName', field, message);
  }
  if (!address.name) return;
  const identityOf = (one: DeclaredObject): string =>
    canonical([one.manifest.apiVersion ?? null, one.manifest.kind ?? null, addressOf(one)]);
  const twin = objects
    .slice(0, objects.indexOf(object))
    .find((one) => identityOf(one) === identityOf(object) && (!one.when || !object.when || one.when === object.when));
  if (twin && twin.name !== object.name)
    yield error('InvalidDefinition', field, `has the same kind, namespace and name as ${twin.name}`);
  const isDrawn = /\bstrgen\b/.test(canonical([address, ...read.map((name) => own(vars, name) ?? null)]));
  if (!isDrawn && read.every((name) => own(vars, name) !== undefined))
    yield warning(
      'FixedName',
      field,
      'is the same in every environment, so only one can exist; put {{ guid }} in the name',
    );
}

/** @param reader the object whose manifest they are in; none for outputs */
function* checkReads(provider: Provider, sources: Source[], reader?: DeclaredObject): Iterable<Finding> {
  for (const { field, text } of sources) {
    const used = pathsRead(provider, text);
    const isGuarded = GUARD.test(canonical([text, ...used.map(([name]) => own(provider.spec.vars, name!) ?? null)]));
    for (const [root, name, part, key] of used) {
      const object = root === 'objects' && provider.spec.objects?.find((one) => one.name === name);
      if (!object) continue;
      if (object.when && !reader?.when && !isGuarded) {
        const message = `${name} is missing while its when is false; test for that with "is defined"`;
        yield warning('UnknownVariable', field, message);
      }
      const { kind, data, stringData } = object.manifest;
      if (kind !== 'Secret') continue;
      if (part === 'stringData')
        yield error(
          'UnknownVariable',
          field,
          `a stored Secret has no stringData; read data.${key ?? 'KEY'} | b64decode`,
        );
      // A controller may fill a Secret that is declared empty.
      const keys = [data, stringData].flatMap((map) => (isObject(map) ? Object.keys(map) : []));
      if (part === 'data' && key && keys.length > 0 && !keys.includes(key) && !MAP_METHODS.has(key) && !isGuarded)
        yield warning('UnknownVariable', field, `${name} has no key ${key}${didYouMean(key, keys)}`);
    }
  }
}
