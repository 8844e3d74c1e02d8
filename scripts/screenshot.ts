// Runs the simulator's demo in a real OpenCode under tmux, and draws that screen as docs/screen.svg and docs/dialog.svg.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createSim, demoScenario, sampleDir } from '@opencode-agy/agy-sim';
import Anser from 'anser';
import { createSandbox, until, v1 } from '../test/harness/index.ts';

const size = { width: 132, height: 44 };
const cell = { width: 8.4, height: 18 };
const caption = `${v1.name} under tmux, running on the agy simulator, not on a real model`;

const sim = createSim(demoScenario);
const box = await createSandbox(v1, {
  options: { binary: sim.binary },
  config: { model: 'agy/gemini-3.8-flash' },
  files: Object.fromEntries(readdirSync(sampleDir).map((name) => [name, readFileSync(join(sampleDir, name))])),
  env: { COLORTERM: 'truecolor' },
});
try {
  const tui = await box.tui(size);
  await sim.until((record) => record.type === 'request' && record.method === 'session/new');
  await tui.type('Fix the failing cart test');
  await tui.keys('Enter');
  // In mid-turn, while a read, a diff, the checklist and a running command are all in view.
  await tui.see(/Edit cart\.js[\s\S]*Todos[\s\S]*node --test/);
  save('screen.svg');
  await tui.see('from cache');
  await until('the turn to end', async () => !(await tui.screen()).includes('esc interrupt'));
  await tui.keys('M-a');
  await tui.see('Copy the resume command');
  save('dialog.svg');
} finally {
  await box.close();
  rmSync(sim.dir, { recursive: true, force: true });
}

function save(name: string): void {
  const [socket = ''] = sim.starts('acp')[0]?.env.TMUX?.split(',') ?? [];
  const screen = execFileSync('tmux', ['-u', '-S', socket, 'capture-pane', '-p', '-e', '-N'], { encoding: 'utf8' });
  // The temporary folder's name would change the picture on every run.
  const root = dirname(box.project);
  const shown = screen.replace(new RegExp(`${root}(\\S*)`, 'g'), `~$1${' '.repeat(root.length - 1)}`);
  writeFileSync(new URL(`../docs/${name}`, import.meta.url), toSvg(shown));
}

function toSvg(screen: string): string {
  const backgrounds: string[] = [];
  const texts: string[] = [];
  let [column, row] = [0, 0];
  for (const span of Anser.ansiToJson(screen, { remove_empty: true })) {
    const [fg, bg] = [span.fg_truecolor ?? span.fg, span.bg_truecolor ?? span.bg];
    const weight = span.decorations.includes('bold') ? ' font-weight="bold"' : '';
    for (const [place, line] of span.content.split('\n').entries()) {
      if (place > 0) [column, row] = [0, row + 1];
      if (bg && line) backgrounds.push(rectangle(column, row, line.length, 1, bg));
      // Each run is pinned to its cells, and bars are drawn, so that the reader's font cannot shift or break them.
      for (const { 0: run, index } of line.matchAll(/▀+|┃|╹|[^\s▀┃╹]+( [^\s▀┃╹]+)*/g)) {
        const at = column + index;
        if (run[0] === '▀') texts.push(rectangle(at, row, run.length, 0.5, fg));
        else if (run === '┃' || run === '╹') texts.push(rectangle(at + 0.35, row, 0.3, run === '┃' ? 1 : 0.5, fg));
        else {
          const position = `x="${across(at)}" y="${row * cell.height + 14}" textLength="${across(run.length)}"`;
          texts.push(
            `<text ${position} fill="rgb(${fg ?? '238,238,238'})"${weight}>${Anser.escapeForHtml(run)}</text>`,
          );
        }
      }
      column += line.length;
    }
  }
  const [width, height] = [across(size.width), (size.height + 2) * cell.height];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" shape-rendering="crispEdges">`,
    `<title>${caption}</title>`,
    rectangle(0, 0, size.width, size.height + 2, '10,10,10'),
    ...backgrounds,
    ...texts,
    rectangle(0, size.height, size.width, 2, '48,48,48'),
    `<text x="50%" y="${height - 13}" text-anchor="middle" fill="#eee">${caption}</text>`,
    '</svg>\n',
  ].join('\n');
}

function rectangle(column: number, row: number, columns: number, rows: number, color: string): string {
  const place = `x="${across(column)}" y="${row * cell.height}"`;
  return `<rect ${place} width="${across(columns)}" height="${rows * cell.height}" fill="rgb(${color})"/>`;
}

function across(columns: number): string {
  return (columns * cell.width).toFixed(1);
}
