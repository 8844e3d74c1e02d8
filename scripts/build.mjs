// Runs on plain Node, because npm calls it as `prepare` when it installs from git.
import './install.mjs';

const { build } = await import('esbuild');

const shared = {
  absWorkingDir: import.meta.dirname.replace(/scripts$/, ''),
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  mainFields: ['module', 'main'],
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: "import{createRequire as $createRequire}from'node:module';const require=$createRequire(import.meta.url);",
  },
};

await build({ ...shared, entryPoints: ['packages/agy-sim/src/main.ts'], outfile: 'packages/agy-sim/dist/agy.mjs' });
