// Runs on plain Node, because npm calls it as `prepare` when it installs from git.
import './install.mjs';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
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
    splitting: true,
    metafile: true,
  }).then(buildStartUp),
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

/**
 * Replaces `dist/server.js`, which every start of a host loads, with one small file. Shared chunks would bring along
 * the whole engine, so it has its own copy of the little that it uses, and only its `import()` leads into them.
 */
async function buildStartUp({ metafile }) {
  const chunks = new Map(
    Object.entries(metafile.outputs).map(([file, { entryPoint = '' }]) => [resolve(entryPoint), `./${basename(file)}`]),
  );
  const toChunks = ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' ? { path: chunks.get(resolve(resolveDir, path)) ?? path, external: true } : undefined,
    );
  const { outputFiles } = await build({
    ...shared,
    entryPoints: [`${entries}/server.ts`],
    plugins: [{ name: 'to-chunks', setup: toChunks }],
    lineLimit: 0,
    write: false,
  });
  // In a clone, OpenCode 2 parses and watches every file that a literal import leads to, which takes 200 ms.
  const code = outputFiles[0].text.replace(/import\(("\.\/[^"]+")\)/g, 'import(new URL($1,import.meta.url).href)');
  writeFileSync('dist/server.js', code);
}
