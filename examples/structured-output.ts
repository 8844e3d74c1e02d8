// Has agy read the project, and answer with an object.
import { generateText, Output } from 'ai';
import { createAgyProvider } from 'opencode-agy-provider';
import { z } from 'zod';

const agy = createAgyProvider();

const { output } = await generateText({
  model: agy('gemini-3.8-flash-low'),
  prompt: 'Read package.json, and list its scripts.',
  output: Output.object({ schema: z.object({ scripts: z.array(z.string()) }) }),
});
console.log(output.scripts.join(', '));
