// Lets agy edit the project and run its tests, and nothing else.
import { generateText } from 'ai';
import { createAgyProvider } from 'opencode-agy-provider';

const agy = createAgyProvider({
  onPermission({ action, permissions, title }) {
    // An edit outside the project, or of agy's own config, needs more than `edit`.
    const needsOnly = (name: string): boolean => permissions.every((permission) => permission === name);
    const isTest = action.kind === 'command' && action.command === 'npm test' && needsOnly('bash');
    const allow = isTest || needsOnly('edit');
    console.log(`${allow ? 'Allowed' : 'Denied'}: ${title}`);
    return { allow, feedback: 'You may only edit the project and run `npm test`.' };
  },
  onQuestion: (questions) => questions.map(({ options }) => options.slice(0, 1)),
});

const { text } = await generateText({ model: agy('gemini-3.8-flash-high'), prompt: 'Fix the failing test.' });
console.log(text);
