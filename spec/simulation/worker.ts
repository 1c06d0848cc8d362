// Runs the batch in its argument, and prints one line of JSON for each seed.
import { runHere } from './batch.js';

process.on('disconnect', () => process.exit(1));
process.channel?.unref();
for await (const outcome of runHere(JSON.parse(process.argv[2]!))) console.log(JSON.stringify(outcome));
