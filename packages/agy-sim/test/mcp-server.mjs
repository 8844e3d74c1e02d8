// A stdio MCP server with one tool. It appends what it hears to the file named by its argument.
import { appendFileSync } from 'node:fs';
import split2 from 'split2';

const [log, tool = 'echo'] = process.argv.slice(2);
const results = {
  initialize: {
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 'test', version: '1' },
  },
  'tools/list': { tools: [{ name: tool, inputSchema: { type: 'object' } }] },
  'tools/call': { content: [{ type: 'text', text: 'called' }] },
};

for await (const line of process.stdin.pipe(split2())) {
  appendFileSync(log, `${line}\n`);
  const { id, method } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? {} }));
}
