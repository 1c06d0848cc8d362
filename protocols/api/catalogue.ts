// A CatalogueEntry, as stored: what a provider with `spec.catalogue` shows to those who cannot read it (P70 to P72).
import type { Json, JsonObject } from '../json/value.js';
import type { Kind, KubernetesObject } from '../kubernetes/object.js';
import type { Names } from './names.js';
import type { LifespanSettings } from './resources.js';

/** It has no namespace, so a tenant need not know the operator's, and cannot make one in their own. */
export const catalogueKind = ({ kinds }: Names): Kind => ({ ...kinds.provider, kind: 'CatalogueEntry' });

export interface PublishedParameter {
  name: string;
  /** A claim has to give it: it is required, and has no default. */
  required?: boolean;
  allowUpdate?: boolean;
  /** Absent if it is a template, or may be a secret. */
  default?: Json;
  schema?: JsonObject;
}

/** Summed over the pools that name the provider. */
export interface Availability {
  warm: number;
  building: number;
  /** Claims in the queues of capped pools. */
  waiting: number;
  paused?: boolean;
  needsApproval?: boolean;
  /** It has `access` rules, so not every namespace may claim it without limit. */
  restricted?: boolean;
}

export interface Offer {
  title: string;
  description?: string;
  parameters: PublishedParameter[];
  /** Without the settings that are templates. */
  lifespan: LifespanSettings;
  availability: Availability;
}

/** It has its provider's name. */
export interface CatalogueEntry extends KubernetesObject {
  spec: Offer;
}
