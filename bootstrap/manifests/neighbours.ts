// Recognises the files that lie beside manifests and are none: those of Kustomize, Helm and other tools.
import { basename } from 'node:path';
import { isObject, type Json } from '../../protocols/json/value.js';

const PIPE_HELM = 'pipe the output of `helm template` in, with - as the file';

const BY_NAME: [RegExp, string][] = [
  [
    /^kustomization(\.ya?ml)?$/i,
    'this is a kustomization; pipe the output of `kubectl kustomize` in, with - as the file',
  ],
  [/^Chart\.ya?ml$/, `this describes a Helm chart; ${PIPE_HELM}`],
  [/^(.*[-_.])?values([-_.].*)?\.(ya?ml|json)$/, `this looks like the values of a Helm chart; ${PIPE_HELM}`],
];

/** Helm's objects, and Go's own words. Jinja has no name that begins with a dot. */
const HELM_ACTION =
  /\{\{([^{}\n]{0,200}[-\s($])?\.(Values|Release|Chart|Capabilities|Files)\b|\{\{-?\s*(end\s*-?\}\}|(include|template|define) ")/;

export const HELM_TEMPLATE = `this looks like a Helm template; ${PIPE_HELM}`;

export const looksLikeHelm = (text: string): boolean => HELM_ACTION.test(text);

/** What the file is and what to do instead, if its name says so and this document of it has no kind. */
export function adviceOn(file: string, document: Json): string | undefined {
  if (isObject(document) && document.kind !== undefined && document.apiVersion !== undefined) return undefined;
  if (Array.isArray(document) || (isObject(document) && Array.isArray(document.items))) return undefined;
  return BY_NAME.find(([name]) => name.test(basename(file)))?.[1];
}

/** A JSON Patch, or settings with none of an object's fields. A manifest that merely lacks some is not foreign. */
export function isForeign(document: Json): boolean {
  if (Array.isArray(document)) return document.every(isForeign);
  return (
    isObject(document) && !Object.keys(document).some((key) => /apiVersion|^(kind|metadata|spec|items)$/i.test(key))
  );
}
