// Real requests of Claude Code, Codex and pi. They are not in this repository, so this needs AGY_SHARED.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Rig, startRig } from './rig.ts';

const folder = join(process.env.AGY_SHARED ?? '', 'gateway', 'captures');

interface Expected {
  /** In the prompt, in this order. */
  says: string[];
  /** In the instructions. */
  system?: string;
  tool?: string;
  effort?: string;
}

// The gateway has not seen how these chats began, so all but the first requests come with a record of it.
const record = '</chat_history>';
const answered: Record<string, Expected> = {
  'claude-1-first': {
    says: ['<system-reminder>', 'Do the task', '# Environment'],
    system: 'You are a Claude agent',
    tool: 'Agent',
  },
  'claude-2-resume': { says: ['Do the task', 'Bash gave: ran', 'LOOP_DONE', record, 'Second turn'] },
  'claude-3-parallel-image-toolsearch': {
    says: ['WebFetch is now available', 'Read gave', record],
    tool: 'WebFetch',
    effort: 'low',
  },
  'claude-4-subagent': {
    says: ['Sub task', 'deferred tools'],
    system: 'You are an agent for Claude Code',
    effort: 'low',
  },
  'claude-5-title': { says: ['<tools-used-before-summary>', '"required":["title"]'], system: 'You are naming' },
  'claude-6-tui-queued': { says: ['Bash gave: (Bash completed', record, 'The user sent a new message'] },
  'claude-8-compaction': { says: ['Bash gave: ran', record, 'CRITICAL: Respond with TEXT ONLY'] },
  'claude-9-after-compaction': {
    says: ['This session is being continued', 'Bash gave: ran', record],
    system: "Today's date",
  },
  'claude-10-after-aborts': { says: ['one', 'two', "The user doesn't want", record, 'three'] },
  'codex-1-first': {
    says: ['<environment_context>', 'Do the task'],
    system: '<permissions instructions>',
    tool: 'multi_agent_v1__close_agent',
  },
  'codex-2-resume-catalog': {
    says: ['apply_patch gave: Exit code: 0', record, 'Second turn'],
    tool: 'apply_patch',
    effort: 'medium',
  },
  'codex-3-subagent': { says: ['Project rule one.', 'Sub task'], effort: 'low' },
  'codex-4-compaction': {
    says: ['spawn_agent gave', '<subagent_notification>', record, 'CONTEXT CHECKPOINT'],
    effort: 'low',
  },
  'codex-5-after-compaction': {
    says: ['Another language model', record, '# AGENTS.md', '<permissions', 'Second'],
    system: 'Project rule one.',
  },
  'codex-6-title': { says: ['Generate a concise', '"maxLength":36'] },
  'pi-1-resume': {
    says: ['write gave: Successfully', record, 'Second turn'],
    system: 'You are a coding assistant',
    tool: 'read',
    effort: 'medium',
  },
  'pi-2-parallel-image': { says: ['read gave: Read image file', 'image/png', record], effort: 'medium' },
  'pi-3-compaction': { says: ['# Conversation'], system: 'context summarization', effort: 'medium' },
};

const unanswered: Record<string, [status: number, body: RegExp]> = {
  'claude-7-websearch': [400, /does not have the server tool web_search_20250305/],
  'claude-11-rewritten-inputs': [200, /^{"input_tokens":\d+}$/],
};

describe.skipIf(!process.env.AGY_SHARED)('captures', () => {
  let rig: Rig;
  beforeAll(async () => {
    rig = await startRig({ rules: [{ when: '', steps: [{ say: '{"title":"Answered."}' }] }] });
  });
  afterAll(() => rig.close());

  async function replay(name: string) {
    const { url, headers, body } = JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8'));
    for (const header of ['host', 'authorization', 'content-length', 'connection']) delete headers[header];
    // Some share a session, and each is to stand alone.
    for (const header of ['x-claude-code-session-id', 'x-codex-window-id']) headers[header] &&= name;
    const before = rig.sim.prompts().length;
    const response = await rig.post(url, body, headers);
    return { status: response.status, text: await response.text(), prompts: rig.sim.prompts().slice(before) };
  }

  test('each has a row', () => {
    const rows = Object.keys({ ...answered, ...unanswered }).map((name) => `${name}.json`);
    expect(rows.sort()).toEqual(readdirSync(folder).sort());
  });

  test.each(Object.entries(answered))('%s', async (name, { says, system = '', tool = '', effort = 'high' }) => {
    const { text, prompts } = await replay(name);
    expect(text).toContain('Answered.');
    expect(prompts).toMatchObject([
      { model: `gemini-3.8-flash-${effort}`, systemAppend: expect.stringContaining(system) },
    ]);
    const [{ text: heard = '', mcpTools = [], systemAppend = '' } = {}] = prompts;
    says.reduce((rest, words) => {
      expect(rest).toContain(words);
      return rest.slice(rest.indexOf(words));
    }, heard);
    expect(heard.includes(record)).toBe(says.includes(record));
    expect(heard + systemAppend).not.toMatch(/No response requested|billing-header/);
    expect(mcpTools.join()).toContain(tool);
    // pi's compaction names no session, so after a whole answer it is a new request.
    expect((await replay(name)).prompts).toHaveLength(name === 'pi-3-compaction' ? 1 : 0);
  });

  test.each(Object.entries(unanswered))('%s', async (name, [status, body]) => {
    expect(await replay(name)).toEqual({ status, text: expect.stringMatching(body), prompts: [] });
  });
});
