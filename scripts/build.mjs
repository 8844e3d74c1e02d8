// Runs on plain Node, because npm calls it as `prepare` when it installs from git.
import './install.mjs';
import { fileURLToPath } from 'node:url';

const { build } = await import('esbuild');

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const entries = 'packages/opencode-adapter/src/entries';
const shared = {
  absWorkingDir: process.cwd(),
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  mainFields: ['module', 'main'],
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: { js: "import{createRequire as $require}from'node:module';const require=$require(import.meta.url);" },
};

await Promise.all([
  build({
    ...shared,
    entryPoints: ['index', 'server', 'plugin-provider', 'tui'].map((name) => `${entries}/${name}.ts`),
    outdir: 'dist',
    // What is imported lazily stays in chunks of its own, which a host's start does not load.
    splitting: true,
  }),
  build({ ...shared, entryPoints: ['packages/agy-sim/src/main.ts'], outfile: 'packages/agy-sim/dist/agy.mjs' }),
]);
