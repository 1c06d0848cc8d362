// A backup may drop a handle's status, and a restore gives it a new uid. So a bound handle carries its own name, uid and
// references in annotations: they tell that it was restored, and which objects it had (O34).
import type { Names } from '../../../protocols/api/names.js';
import type { Handle } from '../../../protocols/api/resources.js';
import { withMetadata } from '../../../protocols/kubernetes/metadata.js';
import { hasBackupRecord, recordedReferences } from './references.js';

/** In place of the uid on a handle that is created with its record, until it is bound and has its objects. */
const NOT_YET_PROVISIONED = 'new';

export function isRestoredHandle(names: Names, handle: Handle): boolean {
  const uid = handle.metadata.annotations?.[names.keys.handleUid];
  return hasBackupRecord(names, handle) && uid !== NOT_YET_PROVISIONED && uid !== handle.metadata.uid;
}

/** A pool has created it with its first reference, and it has no status yet. */
export function isNewMember(names: Names, handle: Handle): boolean {
  return !handle.spec.resourceClaim && !handle.status && hasBackupRecord(names, handle);
}

export function withBackupRecord(names: Names, handle: Handle, references = recordedReferences(names, handle)): Handle {
  const rows = references.map((one) => (one ? [one.apiVersion, one.kind, one.name, one.namespace ?? ''] : null));
  const { handleName, handleUid, references: key } = names.keys;
  return withMetadata(handle, {
    annotations: {
      [handleName]: handle.metadata.name,
      [handleUid]: handle.metadata.uid ?? NOT_YET_PROVISIONED,
      [key]: rows.some(Boolean) ? JSON.stringify(rows) : undefined,
    },
  });
}
