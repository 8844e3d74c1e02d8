import type { Session } from '../core/session.ts';
import { currentAuth } from '../runtime/account.ts';
import { type CatalogModel, LEVELS, levelLabel, listModels } from '../runtime/catalog.ts';
import { lacks } from '../runtime/control.ts';
import { since } from '../runtime/version.ts';
import type { Mode } from '../script/scenario.ts';
import type { Json } from '../script/steps.ts';
import { findSession } from './open-sessions.ts';
import { INVALID_PARAMS, type Reply, RpcError, sendUpdate } from './rpc.ts';
import { sendCommands } from './updates.ts';

const MODES: { id: Mode; name: string; description: string }[] = [
  { id: 'default', name: 'Default', description: 'Ask before edits and commands, per your permission settings.' },
  { id: 'accept-edits', name: 'Accept edits', description: 'Approve file edits in the workspace without asking.' },
  { id: 'auto', name: 'Auto', description: 'Approve edits and safe commands; ask before irreversible actions.' },
  { id: 'plan', name: 'Plan', description: 'Plan carefully before executing a task.' },
];

export function describeConfig(session: Session): object {
  const availableModels = listModels().map(({ id, label }) => ({ modelId: id, name: label }));
  return {
    models: lacks('set_model') ? undefined : { availableModels, currentModelId: session.model.id },
    modes: { currentModeId: session.mode, availableModes: availableModes() },
    configOptions: lacks('config_options') ? undefined : configOptions(session),
  };
}

export function setConfigOption(params: Json, reply: Reply): void {
  const session = findSession(params);
  const { configId, value } = params;
  if (configId === 'mode') session.mode = findMode(value);
  else if (configId === 'model') session.model = findInFamily(value, session.model.level);
  else if (configId === 'thought_level') session.model = findLevel(session.model, value);
  else throw new RpcError(INVALID_PARAMS, `Unknown config option: ${configId}`);
  reply.result({ configOptions: configOptions(session) });
  announce(session, configId === 'mode');
}

export function setModel(params: Json, reply: Reply): void {
  const session = findSession(params);
  session.model = listModels().find(({ id }) => id === params.modelId) ?? unknownModel(params.modelId);
  reply.result({});
  announce(session, false);
}

export function setMode(params: Json, reply: Reply): void {
  const session = findSession(params);
  session.mode = findMode(params.modeId);
  reply.result({});
  announce(session, true);
}

function announce(session: Session, modeChanged: boolean): void {
  const { id } = session.conversation;
  if (modeChanged) sendUpdate(id, { sessionUpdate: 'current_mode_update', currentModeId: session.mode });
  if (!lacks('config_options'))
    sendUpdate(id, { sessionUpdate: 'config_option_update', configOptions: configOptions(session) });
  if (!modeChanged) sendCommands(session);
}

function configOptions({ model, mode }: Session): object[] {
  const models = listModels();
  const families = [...new Map(models.map(({ family, familyLabel }) => [family, familyLabel]))];
  const familyOptions = families.map(([value, name]) => ({ value, name }));
  const levelOptions = LEVELS.filter((level) => models.some((m) => m.family === model.family && m.level === level)).map(
    (value) => ({ value, name: value === 'xhigh' ? 'Extra' : levelLabel(value) }),
  );
  const modeOptions = availableModes().map(({ id, ...rest }) => ({ value: id, ...rest }));
  return [
    select('model', 'Model', model.family, familyOptions),
    ...(model.level ? [select('thought_level', 'Thinking Level', model.level, levelOptions)] : []),
    select('mode', 'Mode', mode, modeOptions),
  ];
}

function select(id: string, name: string, currentValue: string, options: object[]): object {
  return { id, name, category: id, type: 'select', currentValue, options };
}

function availableModes(): typeof MODES {
  return MODES.filter(({ id }) => id !== 'auto' || (since('1.5.4') && currentAuth() !== 'api-key'));
}

function findMode(value: unknown): Mode {
  const mode = availableModes().find(({ id }) => id === value);
  if (!mode) throw new RpcError(INVALID_PARAMS, `Unknown mode ID: ${value}`);
  return mode.id;
}

function findInFamily(family: unknown, level: string | undefined): CatalogModel {
  const members = listModels().filter((model) => model.family === family);
  return members.find((model) => model.level === level) ?? members[0] ?? unknownModel(family);
}

function findLevel({ family }: CatalogModel, level: unknown): CatalogModel {
  const model = listModels().find((candidate) => candidate.family === family && candidate.level === level);
  if (!model) throw new RpcError(INVALID_PARAMS, `Unknown thinking level for ${family}: ${level}`);
  return model;
}

function unknownModel(id: unknown): never {
  throw new RpcError(INVALID_PARAMS, `Unknown model ID: ${id}`);
}
