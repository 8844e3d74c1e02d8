// OpenCode 1 loads a provider from a module, and gives its factory the options that the plugin put in the config.

export const createProvider = (options: { createProvider(options: object): unknown }): unknown =>
  options.createProvider(options);
