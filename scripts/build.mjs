// Runs on plain Node, because npm calls it as `prepare` when it installs from git.
import './install.mjs';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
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
  // Less for a host to scan and parse at its start. Names stay, for readable stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 500,
  mainFields: ['module', 'main'],
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: { js: "import{createRequire as $require}from'node:module';const require=$require(import.meta.url);" },
};

// Chunks are named by their content, so old ones would pile up and be packed.
rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({
    ...shared,
    entryPoints: ['index', 'server', 'plugin-provider'].map((name) => `${entries}/${name}.ts`),
    outdir: 'dist',
    // What is imported lazily stays in chunks of its own, which a host's start does not load.
    splitting: true,
  }),
  // These two run in another thread or process, so each has its own chunks and loads no more than it needs.
  build({
    ...shared,
    entryPoints: [`${entries}/tui.ts`],
    outdir: 'dist',
    splitting: true,
    chunkNames: 'tui/[name]-[hash]',
    external: ['opentui:*', '@opentui/*', 'solid-js'],
  }),
  build({
    ...shared,
    entryPoints: { cli: 'packages/cli/src/main.ts' },
    outdir: 'dist',
    splitting: true,
    chunkNames: 'cli/[name]-[hash]',
  }),
  build({ ...shared, entryPoints: ['packages/agy-sim/src/main.ts'], outfile: 'packages/agy-sim/dist/agy.mjs' }),
]);
// The published types are one file, which names no workspace.
const types = ['packages/opencode-adapter/src/provider/public.d.ts', 'packages/chat/src/options/types.ts'].map((file) =>
  readFileSync(file, 'utf8'),
);
writeFileSync('dist/index.d.ts', types.join('\n').replace(/^import .*'@opencode-agy\/chat';\n/m, ''));
