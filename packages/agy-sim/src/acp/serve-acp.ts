import { lacks } from '../runtime/control.ts';
import { finish, onSignal, shutDown } from '../runtime/exit.ts';
import type { Feature } from '../script/scenario.ts';
import { setConfigOption, setMode, setModel } from './config.ts';
import { authenticate, initialize, logout, requireInitialized } from './handshake.ts';
import { cancel, prompt } from './prompt.ts';
import { type Handler, METHOD_NOT_FOUND, RpcError, serve } from './rpc.ts';
import { closeSession, listSessions, loadSession, newSession, resumeSession } from './sessions.ts';

const AFTER_HANDSHAKE: Record<string, Handler> = {
  authenticate,
  logout,
  'session/new': newSession,
  'session/resume': optional('resume', resumeSession),
  'session/load': optional('load', loadSession),
  'session/list': optional('list', listSessions),
  'session/close': optional('close', closeSession),
  'session/set_config_option': optional('config_options', setConfigOption),
  'session/set_model': optional('set_model', setModel),
  'session/set_mode': setMode,
  'session/prompt': prompt,
  'session/cancel': cancel,
};

export async function serveAcp(): Promise<never> {
  onSignal((signal) => shutDown(0, signal));
  const guarded = Object.entries(AFTER_HANDSHAKE).map(([method, handler]) => [method, requireInitialized(handler)]);
  await serve({ initialize, ...Object.fromEntries(guarded) });
  return finish(0, 'end of input');
}

function optional(feature: Feature, handler: Handler): Handler {
  return (params, reply) => {
    if (lacks(feature)) throw new RpcError(METHOD_NOT_FOUND, 'Method not found');
    return handler(params, reply);
  };
}
