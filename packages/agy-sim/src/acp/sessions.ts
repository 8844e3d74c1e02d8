import { isAbsolute } from 'node:path';
import { type Agent, findAgent } from '../core/agent.ts';
import { Conversation } from '../core/conversation.ts';
import { contextTokens } from '../core/session.ts';
import { readMessages } from '../core/transcript.ts';
import { Work } from '../core/work.ts';
import { type AcpServer, serversFromClient, serversFromFiles } from '../mcp/config.ts';
import { McpServers } from '../mcp/servers.ts';
import { currentAuth, tierMeta } from '../runtime/account.ts';
import { defaultModel } from '../runtime/catalog.ts';
import { lacks, scenario } from '../runtime/control.ts';
import { flags, log, workspaceRoots } from '../runtime/launch.ts';
import { pause } from '../runtime/timing.ts';
import type { Json } from '../script/steps.ts';
import { describeConfig } from './config.ts';
import { type AcpSession, findSession, openSessions, stopWork } from './open-sessions.ts';
import { wake } from './prompt.ts';
import { INTERNAL_ERROR, INVALID_PARAMS, type Reply, RpcError } from './rpc.ts';
import { sendCommands, sendText, sendTitle, sendUsed } from './updates.ts';
import { startWorker } from './worker.ts';

/** 59 KB arrived whole and 760,000 bytes failed; the true limit lies between. */
const APPEND_LIMIT_BYTES = 750_000;

interface OpenParams {
  cwd: string;
  roots: string[];
  servers: AcpServer[];
  systemAppend?: string;
}

let signIn: Promise<void> | undefined;

export async function newSession(params: Json, reply: Reply): Promise<void> {
  const request = await admit(params, true);
  const conversation = Conversation.create(request.cwd);
  conversation.save();
  const session = await open(conversation, request);
  answer(session, reply);
  sendUsed(session, 0);
}

export async function resumeSession(params: Json, reply: Reply): Promise<void> {
  const request = await admit(params, false);
  const conversation = findConversation(params);
  if (!conversation) {
    throw new RpcError(
      INTERNAL_ERROR,
      `Failed to read session ${params.sessionId}; retry, or load it with session/load`,
    );
  }
  const session = await open(conversation, request);
  answer(session, reply);
  sendUsed(session, conversation.state.turns && contextTokens(session));
}

export async function loadSession(params: Json, reply: Reply): Promise<void> {
  const request = await admit(params, true);
  const known = findConversation(params);
  const session = await open(known ?? Conversation.create(request.cwd, String(params.sessionId)), request);
  const { id, title, turns } = session.conversation.state;
  session.lost = !known;
  for (const { role, text } of readMessages(id)) sendText(session, role, text);
  if (title) sendTitle(session, title);
  sendUsed(session, turns && contextTokens(session));
  answer(session, reply);
}

export function listSessions(params: Json, reply: Reply): void {
  requireAuth();
  const sessions = Conversation.list()
    .filter(({ cwd }) => !params.cwd || params.cwd === cwd)
    .map(({ id, cwd, title, updatedAt }) => ({ sessionId: id, cwd, title, updatedAt }));
  reply.result({ sessions });
}

export function closeSession(params: Json, reply: Reply): void {
  const session = findSession(params);
  stopWork(session);
  session.mcp.close();
  session.worker?.kill();
  openSessions.delete(params.sessionId);
  reply.result({});
}

async function admit(
  { cwd, mcpServers, additionalDirectories, _meta }: Json,
  needsServers: boolean,
): Promise<OpenParams> {
  if (typeof cwd !== 'string' || !isAbsolute(cwd)) throw new RpcError(INVALID_PARAMS, 'cwd must be an absolute path');
  const servers = mcpServers ?? (needsServers ? undefined : []);
  if (!Array.isArray(servers)) throw new RpcError(INVALID_PARAMS, 'mcpServers must be an array');
  for (const { name, url, command, headers = [], env = [] } of servers as AcpServer[]) {
    const valid = name && (url || command) && Array.isArray(headers) && Array.isArray(env);
    if (!valid) throw new RpcError(INVALID_PARAMS, `Invalid MCP server: ${name}`);
  }
  const meta = _meta as { antigravity?: { systemPrompt?: { append?: string } } } | undefined;
  // An agent that does not know this field of `_meta` passes over it.
  const systemAppend = lacks('append') ? undefined : meta?.antigravity?.systemPrompt?.append;
  if (Buffer.byteLength(systemAppend ?? '') > APPEND_LIMIT_BYTES) {
    throw new RpcError(INVALID_PARAMS, 'systemPrompt.append is too large');
  }

  const ready = signIn?.then(() => pause('nextSession'));
  signIn ??= pause('firstSession');
  await (ready ?? signIn);
  requireAuth();
  return { cwd, roots: workspaceRoots(cwd, additionalDirectories as string[] | undefined), servers, systemAppend };
}

/** Model, mode and system prompt start afresh every time. */
async function open(
  conversation: Conversation,
  { cwd, roots, servers, systemAppend }: OpenParams,
): Promise<AcpSession> {
  const worker = openSessions.get(conversation.id)?.worker ?? (await startWorker());
  const agent = chooseAgent();
  const mcp = new McpServers();
  await mcp.connect([...serversFromClient(servers), ...serversFromFiles(cwd, agent)], conversation.id, cwd);

  const fresh = {
    conversation,
    cwd,
    roots,
    worker,
    agent,
    mcp,
    systemAppend,
    model: defaultModel(),
    mode: scenario.defaultMode ?? 'default',
  };
  const existing = openSessions.get(conversation.id);
  existing?.mcp.close();
  const session: AcpSession = existing
    ? Object.assign(existing, fresh)
    : { ...fresh, protocol: 'acp', hooks: [], work: new Work((job) => wake(session, job)) };
  openSessions.set(conversation.id, session);
  return session;
}

function answer(session: AcpSession, reply: Reply): void {
  reply.result({ sessionId: session.conversation.id, ...describeConfig(session), ...tierMeta() });
  sendCommands(session);
}

/** An open session is served from memory, whatever another process has written since. */
function findConversation({ sessionId }: Json): Conversation | undefined {
  if (typeof sessionId !== 'string') throw new RpcError(INVALID_PARAMS, 'sessionId is required');
  const session = openSessions.get(sessionId);
  return session && !session.lost ? session.conversation : Conversation.open(sessionId);
}

function chooseAgent(): Agent | undefined {
  const name = flags.get('agent');
  const agent = name ? findAgent(name) : undefined;
  if (name && !agent) log(`Agent "${name}" not found, falling back to default`);
  return agent;
}

function requireAuth(): void {
  if (!currentAuth()) throw new RpcError(-32000, 'Authentication required');
}
