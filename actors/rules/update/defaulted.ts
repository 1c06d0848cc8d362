// The fields that the API server fills in by itself in the common built-in kinds (P53). For any other field a dry run
// tells. This list spares most of those, and covers fields whose removal the server would refuse instead of undoing.
import { valueAt } from '../../../protocols/json/pointer.js';
import { own } from '../../../protocols/json/value.js';
import type { Definition } from '../provider/definition.js';

const any = (...patterns: string[]): string => `(${patterns.join('|')})`;
const WHOLE = '(/.*)?';

const PROBE = any('timeoutSeconds', 'periodSeconds', 'successThreshold', 'failureThreshold', 'httpGet/(path|scheme)');
const CONTAINER = any(
  'imagePullPolicy',
  'resources',
  'terminationMessage(Path|Policy)',
  'ports/\\d+/protocol',
  'env/\\d+/valueFrom/fieldRef/apiVersion',
  `(liveness|readiness|startup)Probe/${PROBE}`,
);
const POD_SPEC = any(
  'dnsPolicy|restartPolicy|schedulerName|securityContext|terminationGracePeriodSeconds',
  `(containers|initContainers)/\\d+/${CONTAINER}`,
  'volumes/\\d+/((configMap|secret|projected|downwardAPI)/defaultMode|hostPath/type)',
);
const TEMPLATE = `template/(metadata(/creationTimestamp)?|spec/${POD_SPEC})`;
const JOB_LABELS = 'metadata/labels(/(batch.kubernetes.io~1)?(controller-uid|job-name))?';
/** Admission adds these to a Pod, in which they cannot change. */
const ADMITTED = any(
  'enableServiceLinks|nodeName|preemptionPolicy|priority|priorityClassName|serviceAccount|serviceAccountName',
  `(tolerations|volumes|imagePullSecrets|(containers|initContainers)/\\d+/(volumeMounts|resources))${WHOLE}`,
);

const FIELDS: Readonly<Record<string, string>> = {
  'v1 Namespace': `spec${WHOLE}|metadata/labels(/kubernetes.io~1metadata.name)?`,
  'v1 Secret': 'type',
  'v1 Pod': `spec/(${POD_SPEC}|${ADMITTED})`,
  'v1 PersistentVolumeClaim': `spec/(volumeMode|volumeName|storageClassName)|metadata/finalizers(/"kubernetes.io/pvc-protection")?`,
  'v1 Service': 'spec/(type|sessionAffinity|ports/\\d+/(protocol|targetPort))',
  'apps/v1 Deployment': `spec/(replicas|revisionHistoryLimit|progressDeadlineSeconds|strategy(/type)?|${TEMPLATE})`,
  'apps/v1 ReplicaSet': `spec/(replicas|${TEMPLATE})`,
  'apps/v1 DaemonSet': `spec/(revisionHistoryLimit|updateStrategy(/type)?|${TEMPLATE})`,
  'apps/v1 StatefulSet': `spec/${any(
    'replicas|revisionHistoryLimit|podManagementPolicy|updateStrategy(/type)?',
    `persistentVolumeClaimRetentionPolicy${WHOLE}`,
    `volumeClaimTemplates/\\d+/(apiVersion|kind|metadata/creationTimestamp|spec/volumeMode|status${WHOLE})`,
    TEMPLATE,
  )}`,
  'batch/v1 Job': `${JOB_LABELS}|spec/${any(
    'backoffLimit|completionMode|completions|manualSelector|parallelism|podReplacementPolicy|suspend',
    `selector${WHOLE}|template/${JOB_LABELS}`,
    TEMPLATE,
  )}`,
  'batch/v1 CronJob': `spec/${any(
    'concurrencyPolicy|suspend|(failed|successful)JobsHistoryLimit',
    `jobTemplate/(metadata(/creationTimestamp)?|spec/${TEMPLATE})`,
  )}`,
};

const PATTERNS = Object.fromEntries(
  Object.entries(FIELDS).map(([kind, fields]) => [kind, new RegExp(`^/(status${WHOLE}|${fields})$`)]),
);

export function isKnownDefault(definition: Definition, field: string): boolean {
  const pattern = own(PATTERNS, `${definition.apiVersion} ${definition.kind}`);
  if (!pattern) return false;
  // These settings have to go when the definition chooses another strategy.
  const strategy = /^(\/spec\/(?:strategy|updateStrategy))\/rollingUpdate(\/|$)/.exec(field)?.[1];
  if (strategy) return (valueAt(definition, `${strategy}/type`) ?? 'RollingUpdate') === 'RollingUpdate';
  // A Job without labels gets those of its Pods.
  if (definition.kind === 'Job' && !definition.metadata.labels && field.startsWith('/metadata/labels/')) return true;
  return pattern.test(field);
}
