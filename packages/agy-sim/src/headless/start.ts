import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Agent, findAgent } from '../core/agent.ts';
import { Conversation } from '../core/conversation.ts';
import type { Session } from '../core/session.ts';
import { Turn } from '../core/turn.ts';
import { Work } from '../core/work.ts';
import { serversFromFiles } from '../mcp/config.ts';
import { McpServers } from '../mcp/servers.ts';
import { playWoken } from '../play/play-turn.ts';
import { currentAuth, openBrowser } from '../runtime/account.ts';
import { type CatalogModel, defaultModel, listModels } from '../runtime/catalog.ts';
import { scenario } from '../runtime/control.ts';
import { dataDir, flags, log, readSettings, workspaceRoots } from '../runtime/launch.ts';
import { writeError } from '../runtime/output.ts';
import { since } from '../runtime/version.ts';
import type { Mode } from '../script/scenario.ts';
import { failStart } from './events.ts';
import { HeadlessView } from './headless-view.ts';
import { readsStream } from './options.ts';

const LOGIN_WAIT_MS = 60_000;

/** Everything that is fixed at spawn. A failure ends the process before `init`. */
export async function startSession(): Promise<Session> {
  await requireSignIn();
  const model = await chooseModel();
  const agent = await chooseAgent();
  const cwd = chooseFolder();
  const conversation = chooseConversation();
  const mcp = new McpServers();
  conversation.save();
  await mcp.connect(serversFromFiles(cwd, agent), conversation.id, cwd);
  const work = new Work((job) => void playWoken(new Turn(session, new HeadlessView(session, false)), job));
  const [roots, mode] = [workspaceRoots(cwd), chooseMode()];
  const session: Session = { protocol: 'headless', conversation, cwd, roots, model, mode, agent, mcp, hooks: [], work };
  return session;
}

export async function requireSignIn(): Promise<void> {
  if (currentAuth()) return;
  if (readsStream()) writeError("Error: authentication required. Run 'agy' to log in, then retry.");
  else {
    writeError(openBrowser());
    await sleep(LOGIN_WAIT_MS);
  }
  await failStart('authentication failed or timed out');
}

async function chooseModel(): Promise<CatalogModel> {
  const [id = '', effort = ''] = [flags.get('model'), flags.get('effort')];
  if (!id && !effort) return defaultModel();
  const models = listModels();
  const reject = (reason: string): Promise<never> =>
    failStart(`invalid model selection (--model "${id}" --effort "${effort}"): ${reason}`);

  const exact = models.find((model) => model.id === id || model.label === id);
  if (exact) return !effort || effort === exact.level ? exact : reject(`model ${id} conflicts with --effort ${effort}`);
  const family = models.filter((model) => model.family === (id || defaultModel().family));
  if (family.length && (effort || since('1.3.4'))) {
    return family.find(({ level }) => !effort || level === effort) ?? reject(`effort ${effort} is not available`);
  }
  const labels = models.map(({ label }) => `\n  ${label}`).join('');
  return reject(
    `model ${id} is not recognized as a known model or custom model in settings\nAvailable models:${labels}`,
  );
}

async function chooseAgent(): Promise<Agent | undefined> {
  const name = flags.get('agent');
  const agent = name ? findAgent(name) : undefined;
  if (!name || agent) return agent;
  if (since('1.3.4')) return failStart(`unknown agent "${name}" (available: default)`);
  log(`Agent "${name}" not found, falling back to default`);
  return undefined;
}

/** A folder that is added without the project becomes the place where tools work. */
function chooseFolder(): string {
  const added = flags.all('add-dir').map((folder) => resolve(folder));
  if (added.length ? added.includes(process.cwd()) : !scenario.needsAddDir) return process.cwd();
  const folder = added[0] ?? join(dataDir, 'scratch');
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** An unknown id is only a warning: agy starts afresh under a new one. */
function chooseConversation(): Conversation {
  const latest = flags.has('continue') ? Conversation.list().find(({ cwd }) => cwd === process.cwd()) : undefined;
  const id = flags.get('conversation') ?? latest?.id;
  const known = id ? Conversation.open(id) : undefined;
  if (id && !known) writeError(`warning: conversation "${id}" not found`);
  return known ?? Conversation.create(process.cwd());
}

function chooseMode(): Mode {
  const usual = since('1.5.7') && currentAuth() !== 'api-key' ? 'auto' : 'default';
  const mode = (flags.get('mode') ?? readSettings().agentMode ?? scenario.defaultMode ?? usual) || 'default';
  // Plan mode works by a slash command, so it goes with them.
  return mode === 'plan' && flags.has('disable-slash-commands') ? 'default' : (mode as Mode);
}
