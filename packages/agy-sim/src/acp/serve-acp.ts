import { finish, onSignal, shutDown } from '../runtime/exit.ts';
import { setConfigOption, setMode, setModel } from './config.ts';
import { authenticate, initialize, logout, requireInitialized } from './handshake.ts';
import { cancel, prompt } from './prompt.ts';
import { type Handler, serve } from './rpc.ts';
import { closeSession, listSessions, loadSession, newSession, resumeSession } from './sessions.ts';

const AFTER_HANDSHAKE: Record<string, Handler> = {
  authenticate,
  logout,
  'session/new': newSession,
  'session/resume': resumeSession,
  'session/load': loadSession,
  'session/list': listSessions,
  'session/close': closeSession,
  'session/set_config_option': setConfigOption,
  'session/set_model': setModel,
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
