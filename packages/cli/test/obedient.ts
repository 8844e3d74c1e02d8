import type { Rule } from '../../agy-sim/src/index.ts';

/** A model that does as `doctor --live` tells it. */
export const obedient: Record<string, Rule['steps']> = {
  'Remember the word': [{ say: 'walnut' }],
  'closed.txt': [{ read: 'closed.txt' }, { sayResult: true }],
  mkdir: [{ run: 'mkdir made' }, { say: 'Made.' }],
  'note.txt': [{ write: 'note.txt', content: 'hello' }, { say: 'Written.' }],
  'slow.cjs': [{ run: 'node slow.cjs', waitMs: 0 }, { sayResult: true }],
  'open.txt': [{ subagent: 'Read it', steps: [{ read: 'open.txt' }, { sayResult: true }] }, { sayResult: true }],
  secret_word: [{ mcp: 'secret_word' }, { sayResult: true }],
  Count: [{ say: 'one, two, three' }, { hang: true }],
  'did I ask': [{ sayHistory: true }],
};
