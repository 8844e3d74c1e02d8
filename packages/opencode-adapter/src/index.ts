export { configModels } from './models/picker.ts';
export { readOptions } from './options/options.ts';
