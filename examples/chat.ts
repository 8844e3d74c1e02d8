// Streams an answer, and then asks a second question in the same agy conversation.
import { generateText, type ModelMessage, streamText } from 'ai';
import { type AgyMetadata, createAgyProvider } from 'opencode-agy-provider';

const model = createAgyProvider()('gemini-3.8-flash-low');
const messages: ModelMessage[] = [{ role: 'user', content: 'What does this project do?' }];

const first = streamText({ model, messages });
for await (const text of first.textStream) process.stdout.write(text);

messages.push({ role: 'assistant', content: await first.text }, { role: 'user', content: 'How do I test it?' });
const second = await generateText({ model, messages });
const agy: AgyMetadata = second.providerMetadata?.agy ?? {};
console.log(`\n\n${second.text}\n\n(${agy.model}, conversation ${agy.conversationId})`);
