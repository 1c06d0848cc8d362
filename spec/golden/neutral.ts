/** As JSON, with a placeholder for all that is left to chance: the uids of those objects, and the names of handles. */
export function neutral(value: unknown, objects: any[]): any {
  let text = JSON.stringify(value);
  for (const { kind, metadata } of objects) {
    text = text.replaceAll(metadata.uid, `<${kind} uid>`);
    if (/^guid-[a-z0-9]{5}$/.test(metadata.name)) text = text.replaceAll(metadata.name.slice(-5), '<guid>');
  }
  return JSON.parse(text);
}
