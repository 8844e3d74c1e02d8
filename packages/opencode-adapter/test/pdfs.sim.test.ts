import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { LanguageModelV3Message } from '@ai-sdk/provider';
import { expect, test } from 'vitest';
import { always, assistant, rig, user } from './rig.ts';

const pdf = Buffer.from('%PDF-1.4\n\xff\x00 the report', 'latin1');
const withPdf = (data: string | Uint8Array = pdf): LanguageModelV3Message => ({
  role: 'user',
  content: [
    { type: 'text', text: 'sum it up' },
    { type: 'file', mediaType: 'application/pdf', filename: 'Q3 report.pdf', data },
  ],
});

const linksSentTo = ({ sim }: ReturnType<typeof rig>) =>
  sim
    .received('request')
    .flatMap(({ method, params }) => (method === 'session/prompt' ? params.prompt : []))
    .filter(({ type }) => type === 'resource_link');

test.each([
  ['bytes', pdf],
  ['base64', pdf.toString('base64')],
])('a PDF given as %s is a link to a copy outside the project', async (_, data) => {
  const agy = rig();
  await agy.send([withPdf(data)]);
  const [link] = linksSentTo(agy);
  expect(link).toMatchObject({ name: 'Q3 report.pdf', mimeType: 'application/pdf' });
  expect(readFileSync(fileURLToPath(link.uri))).toEqual(pdf);
  expect(readdirSync(agy.directory)).toEqual([]);
});

test('headless agy is told the path, and may read it with nobody to ask', async () => {
  const { send, sim, texts } = rig({}, { transport: 'headless' });
  const { text } = await send([withPdf()], { session: 'chat' });
  const path = /attached "Q3 report.pdf".*: (.+)/.exec(texts()[0] ?? '')?.[1] ?? '';
  sim.script(always({ read: path }, { sayResult: true }));
  expect((await send([withPdf(), assistant(text), user('again')], { session: 'chat' })).text).toContain('the report');
});

test('a new conversation gets the PDFs of the chat so far', async () => {
  const agy = rig();
  await agy.send([withPdf(), assistant('It is about sales.'), user('which page?')]);
  expect(linksSentTo(agy)).toHaveLength(1);
});

test('a PDF past the limit is named, sends nothing, and does not block the next message', async () => {
  const { send, texts } = rig();
  const huge = withPdf(new Uint8Array(20 * 1024 * 1024 + 1));
  expect((await send([huge])).error?.message).toMatch(
    /"Q3 report.pdf": it is 20.1 MB, and the limit for a PDF is 20 MB/,
  );
  expect(texts()).toEqual([]);
  expect((await send([huge, user('never mind')])).text).toContain('never mind');
});

test('a model that sees no images is not sent a PDF, and the user is told', async () => {
  const agy = rig();
  const { reasoning } = await agy.send([withPdf()], { model: 'gpt-oss-120b-medium' });
  expect(reasoning).toContain('"Q3 report.pdf" was not sent');
  expect(linksSentTo(agy)).toEqual([]);
});
