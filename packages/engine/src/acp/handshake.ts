import { PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { version } from '../../../../package.json';
import type { Account } from '../accounts/account.ts';
import { AgyError } from '../errors/agy-error.ts';
import { authMethods, personalPlan } from './sign-in.ts';
import * as wire from './wire.ts';

export type Request = (method: string, params: object) => Promise<unknown>;

/** What agy has said that it can do. We assume no more. */
export interface Offers {
  resume?: boolean;
  load?: boolean;
  close?: boolean;
  images?: boolean;
  appendsToSystemPrompt?: boolean;
}

export async function handshake(request: Request, account: Account): Promise<Offers> {
  const reply = await request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: { elicitation: { form: {} } },
    clientInfo: { name: 'opencode-agy-provider', version },
  });
  const { agentCapabilities: can, authMethods: methods } = wire.initialized.safeParse(reply).data ?? {};
  await authenticate(request, account, methods);
  return {
    resume: can?.sessionCapabilities?.resume !== undefined,
    load: can?.loadSession,
    close: can?.sessionCapabilities?.close !== undefined,
    images: can?.promptCapabilities?.image,
    appendsToSystemPrompt: can?._meta?.antigravity.systemPrompt.append,
  };
}

async function authenticate(request: Request, account: Account, offered: { id: string }[] = []): Promise<void> {
  const methodId = authMethods[account.auth];
  if (!methodId) return;
  // Going on without it could use a cached personal sign-in.
  if (!offered.some(({ id }) => id === methodId)) {
    const what = `This agy does not offer the sign-in "${methodId}", which the account "${account.name}" needs`;
    throw new AgyError({ kind: 'outdated', what, fix: 'Run `agy update`.' });
  }
  const reply = wire.authenticated.safeParse(await request('authenticate', { methodId }));
  personalPlan(account, reply.data?._meta);
}
