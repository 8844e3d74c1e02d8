export { createSim, type Sim } from './api/create-sim.ts';
export { copySample, demoScenario, sampleDir } from './api/demo.ts';
export type { Image, PromptRecord, RecordOf, SimRecord, StartRecord } from './script/records.ts';
export type { Mode, Model, Rule, Scenario, StartFault, StartMode, Timing } from './script/scenario.ts';
export { publishedTiming } from './script/scenario.ts';
export type { Step, ToolStep, Usage } from './script/steps.ts';
