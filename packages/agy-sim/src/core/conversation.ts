import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scenario } from '../runtime/control.ts';
import { dataDir } from '../runtime/launch.ts';
import type { Usage } from '../script/steps.ts';
import { appendRow, type Row, readMessages, timestamp, userContent } from './transcript.ts';
import { noUsage } from './usage.ts';

const folder = join(dataDir, 'conversations');

export interface ConversationState {
  id: string;
  cwd: string;
  title?: string;
  updatedAt: string;
  steps: number;
  turns: number;
  /** Tokens of the messages so far, without the system prompt. */
  tokens: number;
  /** How much of the next call's input is a cache read. */
  cached: number;
  usage: Usage;
  seconds: number;
  modelLabel?: string;
  lastError?: string;
  denied: string[];
}

/** Held in memory and written without a lock, as agy does: two writers do not see each other. */
export class Conversation {
  readonly state: ConversationState;
  readonly userMessages: string[];

  private constructor(state: ConversationState) {
    this.state = state;
    this.userMessages = readMessages(state.id).flatMap(({ role, text }) => (role === 'user' ? text : []));
  }

  static create(cwd: string, id: string = randomUUID()): Conversation {
    const counters = { steps: 0, turns: 0, tokens: 0, cached: 0, seconds: 0 };
    return new Conversation({ id, cwd, updatedAt: timestamp(), usage: noUsage(), denied: [], ...counters });
  }

  static open(id: string): Conversation | undefined {
    const state = readState(id);
    return state && new Conversation(state);
  }

  /** Those that have been prompted, newest first. */
  static list(): ConversationState[] {
    return (existsSync(folder) ? readdirSync(folder) : [])
      .flatMap((name) => readState(name.replace(/\.db$/, '')) ?? [])
      .filter((state) => state.turns > 0)
      .sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  }

  get id(): string {
    return this.state.id;
  }

  nextIndex(): number {
    return this.state.steps++;
  }

  addUserMessage(text: string, modelLabel: string): number {
    const index = this.nextIndex();
    const content = userContent(text, this.state.modelLabel, modelLabel);
    this.userMessages.push(text);
    this.state.turns++;
    this.state.modelLabel = modelLabel;
    this.addRow(index, { source: 'USER_EXPLICIT', type: 'USER_INPUT', content });
    return index;
  }

  /** Saves at every step, so that a crash loses only the step that was under way. */
  addRow(index: number, row: Row): void {
    if (scenario.persist !== false) appendRow(this.id, index, row);
    this.save();
  }

  save(): void {
    if (scenario.persist === false) return;
    this.state.updatedAt = timestamp();
    const draft = join(folder, `${this.id}.${process.pid}.tmp`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(draft, JSON.stringify(this.state));
    renameSync(draft, join(folder, `${this.id}.db`));
  }
}

function readState(id: string): ConversationState | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, `${id}.db`), 'utf8'));
  } catch {
    return undefined;
  }
}
