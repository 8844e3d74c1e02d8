import { describe, expect, test } from 'vitest';
import { hosts, isAlive, until } from './harness/index.ts';
import { flash, readable, useServer } from './rig.ts';

const setups = {
  acp: { version: '1.5.18', options: {} },
  headless: { version: '1.3.2', options: { automation: true } },
};

export function testChats(transport: keyof typeof setups): void {
  const { version, options } = setups[transport];

  describe.each(hosts)(`a chat in $name, transport ${transport}`, (host) => {
    const rig = useServer(host, () => ({
      scenario: { version },
      options,
      config: { model: 'agy/gemini-4-neon-low', provider: { agy: { options: { toolCards: 'none' } } } },
    }));

    test('lists the models on the very first start, with efforts as variants', async () => {
      const models = await rig.server.models(flash);
      expect(models.find((model) => model.id === flash)).toMatchObject({
        name: 'Gemini 3.8 Flash',
        variants: expect.arrayContaining(['low', 'medium', 'high']),
        limit: { context: 1_048_576 },
        input: expect.arrayContaining(['image']),
      });
      expect(models.find((model) => model.id.includes('gpt-oss'))?.input).toEqual(['text']);
      const ids = models.map((model) => model.id);
      expect(ids).toEqual(expect.arrayContaining(['agy/default', 'agy/gemini-4-neon-low']));
      expect(ids).not.toContain(`${flash}-low`);
      expect(rig.sim.starts(transport)).toEqual([]);
    });

    test('takes three turns on one process, a variant switch, a Stop and a restart in one conversation', async () => {
      const { chat, heard } = await rig.chat();
      const first = await chat.send('one');
      expect(first).toMatchObject({ text: 'echo: one', error: undefined });
      expect(first.reasoning).toContain('Gemini 3.8 Flash (High)');
      expect((await chat.send('two')).reasoning).not.toContain('model:');
      expect((await chat.send('three')).text).toBe('echo: three');
      expect(rig.sim.starts(transport)).toHaveLength(1);

      await chat.send('four', { variant: 'low' });
      const stopped = chat.send(rig.on('five', { say: 'partial' }, { hang: true }));
      await chat.streamed('partial');
      await chat.stop();
      await stopped;
      expect((await chat.send('six')).text).toBe('echo: six');
      if (transport === 'acp') expect(rig.sim.starts('acp')).toHaveLength(1);

      await rig.server.restart();
      await until('agy to end with its host', () => !rig.sim.starts(transport).some(({ pid }) => isAlive(pid)));
      expect((await chat.send('seven')).text).toBe('echo: seven');
      expect(heard().map(({ text }) => text)).toEqual(['one', 'two', 'three', 'four', 'five', 'six', 'seven']);
      expect(heard().map(({ model }) => model.split('-').at(-1))).toEqual([
        ...Array(3).fill('high'),
        ...Array(4).fill('low'),
      ]);
      expect(new Set(heard().map(({ conversationId }) => conversationId)).size).toBe(1);
      expect(new Set(heard().map(({ cwd, mode }) => `${cwd} ${mode}`))).toEqual(
        new Set([`${rig.box.project} default`]),
      );
      expect(rig.sim.starts('models')).toHaveLength(1);
    });

    test('gives the host the size of the context, and not the sum over the steps', async () => {
      const { chat } = await rig.chat();
      const steps = [{ context: 50_000 }, { read: 'a' }, { read: 'b' }, { read: 'c' }, { say: 'ok' }];
      const { tokens, reasoning, tools } = await chat.send(rig.on('measure', ...steps));
      const size = (tokens?.input ?? 0) + (tokens?.output ?? 0) + (tokens?.cache.read ?? 0);
      expect(size).toBeGreaterThan(50_000);
      expect(size).toBeLessThan(65_000);
      expect(reasoning).toMatch(/▸ tool (read|view)_file \(path: a\)…/);
      expect(tools).toEqual([]);
    });

    test.each([
      'UNAVAILABLE (code 503): No capacity available for model gemini-4-carbon',
      'Individual quota reached. Rate limit: too many requests, try again later. The prompt is too long. Resets in 1s.',
    ])('shows "%s" once, and the host does not send it again', async (failure) => {
      const { chat, heard } = await rig.chat({ model: 'agy/claude-opus-5-5' });
      const { error } = await chat.send(rig.on('fail now', { say: 'So far' }, { fail: failure }));
      expect(readable(error)).toContain(failure);
      expect(heard()).toHaveLength(1);
      expect((await chat.messages()).map(({ role }) => role)).toEqual(['user', 'assistant']);
    });
  });
}
