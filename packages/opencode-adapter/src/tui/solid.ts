import type { Renderable } from '@opentui/core';

/** The part of `solid-js` and `@opentui/solid` that is used. */
export interface Solid {
  createSignal<T>(value: T): [get: () => T, set: (value: T) => void];
  createMemo<T>(compute: () => T): () => T;
  createEffect(run: () => void): void;
  createRoot<T>(run: (dispose: () => void) => T): T;
  untrack<T>(run: () => T): T;
  onCleanup(run: () => void): void;
  createElement(tag: string): Renderable;
  spread(element: Renderable, props: object): void;
}

/** The host's own copies. Their plain names do not resolve from a tarball or git install, and these ids do. */
export async function loadSolid(): Promise<Solid> {
  const load = (name: string): Promise<object> =>
    import(`opentui:runtime-module:${encodeURIComponent(name)}`).catch(() => import(name));
  return Object.assign({}, ...(await Promise.all(['solid-js', '@opentui/solid'].map(load))));
}

/** An element without JSX. A getter among the props is reactive, and so is a function among the children. */
export function element<Kind extends Renderable>(solid: Solid, tag: string, props: object): Kind {
  const made = solid.createElement(tag);
  solid.spread(made, props);
  return made as Kind;
}
