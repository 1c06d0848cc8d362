export default {
  logLevel: 'warn',
  build: {
    outDir: '../../../dist/bootstrap/console/assets',
    emptyOutDir: true,
    assetsDir: '.',
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // It is one file, which is read over loopback.
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    // The form generator imports this for its own tests. Nothing here uses it, so the import is dropped.
    rollupOptions: {
      onLog: (level, log, report) => log.code !== 'MODULE_LEVEL_DIRECTIVE' && report(level, log),
      external: ['@rjsf/validator-ajv8'],
      treeshake: { moduleSideEffects: 'no-external' },
    },
    license: { fileName: 'licenses.md' },
  },
};
