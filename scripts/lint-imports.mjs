// Holds that imports run one way, between packages and between folders. Type imports count.
import { existsSync, readdirSync } from 'node:fs';
import { cruise } from 'dependency-cruiser';

const sourceOf = (...names) => `^packages/(${names.join('|')})/src/`;
const forbid = (name, from, to) => ({ name, severity: 'error', from: { path: from }, to });

/** Each package may import those after it. */
const order = ['cli', 'gateway', 'opencode-adapter', 'chat', 'engine'];

const forbidden = [
  ...order
    .slice(1)
    .map((name, index) =>
      forbid(`${name} imports no package above it`, sourceOf(name), { path: sourceOf(...order.slice(0, index + 1)) }),
    ),
  forbid('the gateway does not know OpenCode', sourceOf('gateway'), { path: sourceOf('opencode-adapter') }),
  forbid('a package is imported by its name', sourceOf('[^/]+'), {
    path: '^packages/',
    pathNot: '^packages/$1/',
    dependencyTypes: ['local'],
  }),
  forbid('chat and engine know no host and no AI SDK', sourceOf('chat', 'engine'), {
    path: '(^|node_modules/)(ai|@ai-sdk|@opencode|@opencode-ai|@opentui)(/|$)',
  }),
  forbid('the product does not know the simulator', sourceOf(...order), { path: '^packages/agy-sim/' }),
  forbid('the simulator does not know the product', sourceOf('agy-sim'), { path: sourceOf(...order) }),
  // An import that is not followed would escape the rules above.
  forbid('our own imports resolve', '^packages/', { path: '^(\\.|@opencode-agy/)', couldNotResolve: true }),
];

const roots = readdirSync('packages').map((name) => `packages/${name}/src`);
const { output } = await cruise(
  roots.filter(existsSync),
  {
    validate: true,
    ruleSet: { forbidden },
    // Its other parser needs the compiler API that TypeScript 7 has dropped.
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
  },
  { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
);

const problems = [
  ...output.summary.violations.map(({ rule, from, to }) => `Rule broken, "${rule.name}":\n  ${from} -> ${to}`),
  ...cyclesIn(folderGraph(output.modules)).map((imports) => `Folders import each other:\n  ${imports.join('\n  ')}`),
];
if (problems.length > 0) {
  console.error(problems.join('\n'));
  process.exitCode = 1;
}

/**
 * Folder to folder to one import between them. dependency-cruiser's own rule for folders counts a subfolder as part of
 * its parent, and so misses a cycle between the two. Here an import joins the folders at which its two paths part.
 */
function folderGraph(modules) {
  const graph = new Map();
  for (const { source, dependencies } of modules) {
    for (const { resolved } of dependencies.filter(({ resolved }) => resolved.startsWith('packages/'))) {
      const folders = [source, resolved].map((path) => path.split('/').slice(0, -1));
      const depth = folders[0].findIndex((name, index) => name !== folders[1][index]);
      const [from, to] = folders.map((names) => names.slice(0, (depth < 0 ? folders[0].length : depth) + 1).join('/'));
      if (from !== to) graph.set(from, (graph.get(from) ?? new Map()).set(to, `${source} -> ${resolved}`));
    }
  }
  return graph;
}

/** The shortest way back to each folder that has one, as its imports. */
function cyclesIn(graph) {
  const cycles = [...graph.keys()].flatMap((start) => {
    const ways = new Map([...graph.get(start)].map(([folder, line]) => [folder, [line]]));
    // A Map's iterator also visits what is added meanwhile, which makes this a breadth-first search.
    for (const [folder, way] of ways)
      for (const [next, line] of graph.get(folder) ?? []) if (!ways.has(next)) ways.set(next, [...way, line]);
    return ways.has(start) ? [ways.get(start)] : [];
  });
  return [...new Map(cycles.map((imports) => [imports.toSorted().join(), imports])).values()];
}
