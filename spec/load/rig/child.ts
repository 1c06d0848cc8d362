// Runs one benchmark, and sends its figures to the parent. Exiting stops whatever servers it still has.
const [name, settings] = process.argv.slice(2);
for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, () => process.exit(1));

const { run } = await import(`../${name}.js`);
process.send!(await run(JSON.parse(settings!)), () => process.exit(0));

export {};
