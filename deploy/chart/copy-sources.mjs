// Copies the CRDs and the quota policies into the chart: `node deploy/chart/copy-sources.mjs`.
// Helm reads no file outside a chart, and npm leaves symbolic links out of a package.
import { cpSync, rmSync } from 'node:fs';

const copies = new URL('copies/', import.meta.url);
rmSync(copies, { recursive: true, force: true });
for (const folder of ['crds', 'quota'])
  cpSync(new URL(`../${folder}`, import.meta.url), new URL(folder, copies), { recursive: true });
