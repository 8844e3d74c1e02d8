export { AcpTransport as HeadlessTransport } from '../acp/acp-transport.ts';
