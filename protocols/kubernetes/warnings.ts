// The API server accepts much that it objects to, such as a field that it then drops, and says so in `Warning` headers.

/** The texts of headers such as `299 - "unknown field \"spec.sise\""`. A proxy may have joined several with commas. */
export function warningsIn(header: unknown): string[] | undefined {
  if (header === undefined) return undefined;
  const found = [header]
    .flat()
    .join()
    .matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...found].map(([, text]) => text!.replace(/\\(.)/g, '$1'));
}
