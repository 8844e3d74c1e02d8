// Runs on plain Node, because npm calls it as `prepare` when it installs from git.
import './install.mjs';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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
mkdirSync('dist', { recursive: true });
for (const file of readdirSync('dist')) rmSync(`dist/${file}`, { recursive: true });
// OpenCode 2 watches every folder below a plugin's, and a clone's node_modules has thousands. So dist/ is a plugin too.
const { name, version, type, engines } = JSON.parse(readFileSync('package.json', 'utf8'));
const exports = { '.': './index.js', './server': './server.js', './tui': './tui.js' };
writeFileSync('dist/package.json', JSON.stringify({ name, version, type, engines, exports }));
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
  buildSimulator(),
]);
// The published types are one file, which names no workspace.
const types = [
  'opencode-adapter/src/public.d.ts',
  'chat/src/options/types.ts',
  'engine/src/config/account-options.ts',
  'engine/src/errors/error-kind.ts',
  'engine/src/events/action.ts',
].map((file) => readFileSync(`packages/${file}`, 'utf8').replace(/^(\/\/.*\n)+/, ''));
writeFileSync('dist/index.d.ts', types.join('\n').replace(/^import .*'@opencode-agy\/\w+';\n/gm, ''));

/**
 * Every start of a host loads `server.js` and that host's half of the plugin. Shared chunks would bring the whole engine
 * along, so each half is built again with its own copy of what it uses, and only its `import()` leads into the chunks.
 */
async function buildStartUp({ metafile }) {
  const built = new Map(
    Object.entries(metafile.outputs).map(([file, { entryPoint }]) => [resolve(entryPoint ?? file), file]),
  );
  const toChunks = ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      if (kind !== 'dynamic-import') return undefined;
      return { path: `./${basename(built.get(resolve(resolveDir, path)) ?? path)}`, external: true };
    });
  for (const source of ['entries/server.ts', 'v1/server.ts', 'v2/server.ts']) {
    const entry = resolve('packages/opencode-adapter/src', source);
    const plugins = [{ name: 'to-chunks', setup: toChunks }];
    const { outputFiles } = await build({ ...shared, entryPoints: [entry], plugins, lineLimit: 0, write: false });
    const code = outputFiles[0].text
      // In a clone, OpenCode 2 parses and watches every file that a literal import leads to, which takes 200 ms.
      .replace(/import\(("\.\/[^"]+")\)/g, 'import(new URL($1,import.meta.url).href)')
      .replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
    // Bun does not transpile a file with this first line, and reads it as ASCII.
    writeFileSync(built.get(entry), `// @bun\n${code}`);
  }
}

/** The tests start it 1,500 times. Node starts CommonJS sooner, and few starts need the MCP client, which is most of it. */
function buildSimulator() {
  const toClient = ({ onResolve }) =>
    onResolve({ filter: /^\.\/client\.ts$/ }, () => ({ path: './mcp-client.cjs', external: true }));
  return build({
    ...shared,
    entryPoints: { agy: 'packages/agy-sim/src/main.ts', 'mcp-client': 'packages/agy-sim/src/mcp/client.ts' },
    outdir: 'packages/agy-sim/dist',
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
    supported: { 'dynamic-import': false },
    banner: {},
    plugins: [{ name: 'to-client', setup: toClient }],
  });
}
