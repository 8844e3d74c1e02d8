import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { repository, testExamples } from './examples.ts';

const tsx = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;

testExamples(() => ({ node: [process.execPath, '--import', tsx], folder: join(repository, 'examples') }));
