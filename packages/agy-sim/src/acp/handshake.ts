import { chooseAuth, hasLogin, openBrowser, tierMeta } from '../runtime/account.ts';
import { lacks } from '../runtime/control.ts';
import { flags } from '../runtime/launch.ts';
import { writeError } from '../runtime/output.ts';
import { version } from '../runtime/version.ts';
import type { Json } from '../script/steps.ts';
import { type Handler, INVALID_PARAMS, type Reply, RpcError } from './rpc.ts';

const AUTH_METHODS = [
  ['oauth-personal', 'Log in with Google', 'Log in with your Google account'],
  ['oauth-business', 'Log in with Gemini Enterprise', 'Log in with your Gemini Enterprise account'],
  ['gemini-api-key', 'Gemini API key', 'Use an API key with Gemini Developer API'],
  [
    'agent-platform',
    'Gemini Enterprise Agent Platform',
    'Use Gemini Enterprise Agent Platform (formerly Vertex AI) with Application Default Credentials',
  ],
].map(([id, name, description]) => ({ id, name, description }));

let client: { elicitation?: { form?: object } } | undefined;

export function initialize(params: Json, reply: Reply): void {
  if (typeof params.protocolVersion !== 'number') throw new RpcError(INVALID_PARAMS, 'protocolVersion is required');
  client = params.clientCapabilities ?? {};
  const offered = (['resume', 'close', 'load', 'list'] as const).filter((name) => !lacks(name));
  const sessions = { ...Object.fromEntries(offered.map((name) => [name, {}])), additionalDirectories: {} };
  const mcp = flags.has('process-per-session') ? { http: true } : undefined;
  reply.result({
    protocolVersion: 1,
    agentCapabilities: {
      loadSession: !lacks('load'),
      load_session: !lacks('load'),
      promptCapabilities: { image: !lacks('images'), audio: false, embeddedContext: true },
      sessionCapabilities: sessions,
      session_capabilities: sessions,
      mcpCapabilities: mcp,
      mcp_capabilities: mcp,
      auth: { logout: {} },
      _meta: { antigravity: { tier: true, systemPrompt: lacks('append') ? undefined : { append: true } } },
    },
    agentInfo: { name: 'Antigravity ACP Server', version: version() },
    authMethods: AUTH_METHODS,
  });
}

export function authenticate({ methodId, _meta }: Json, reply: Reply): void {
  if (!AUTH_METHODS.some(({ id }) => id === methodId)) {
    throw new RpcError(INVALID_PARAMS, `Unsupported auth method: "${methodId}"`);
  }
  if (String(methodId).startsWith('oauth-') && !hasLogin()) {
    // The reply would come when somebody signs in, which nobody does.
    writeError(openBrowser());
    return;
  }
  if (methodId === 'gemini-api-key' && !process.env.GEMINI_API_KEY && !(_meta as Json | undefined)?.apiKey) {
    throw new RpcError(
      INVALID_PARAMS,
      'GEMINI_API_KEY is not set; pass an API key in _meta.apiKey or set the GEMINI_API_KEY environment variable.',
    );
  }
  if (methodId === 'oauth-personal') chooseAuth('login');
  else chooseAuth(methodId === 'gemini-api-key' ? 'api-key' : 'enterprise');
  reply.result(tierMeta());
}

export function logout(_params: Json, reply: Reply): void {
  chooseAuth('signed-out');
  reply.result({});
}

export function requireInitialized(handler: Handler): Handler {
  return (params, reply) => {
    if (!client) throw new RpcError(-32600, 'Server not initialized');
    return handler(params, reply);
  };
}

export function clientTakesForms(): boolean {
  return Boolean(client?.elicitation?.form);
}
