export type { Chat } from './chat.ts';
export type * from './driver.ts';
export { type Host, hostOf, hosts, v1, v2 } from './hosts.ts';
export { type OtherProvider, startOtherProvider } from './other-provider.ts';
export { isAlive } from './processes.ts';
export { createSandbox, type Sandbox, type SandboxOptions } from './sandbox.ts';
export type { Server } from './server.ts';
export { hasTmux, type Tui } from './tui.ts';
export { until } from './until.ts';
