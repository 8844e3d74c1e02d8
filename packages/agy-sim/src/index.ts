export { createSim, type Sim } from './api/create-sim.ts';
export { copySample, demoScenario, sampleDir } from './api/demo.ts';
export type { Image, PromptRecord, RecordOf, SimRecord, StartMode, StartRecord } from './records.ts';
export type { Mode, Model, Rule, Scenario, StartFault, Timing } from './scenario.ts';
export type { Step, ToolStep, Usage } from './steps.ts';
