/** A model's id may itself hold a slash: `agy/work/gemini-3.8-flash`. */
export function splitModel(model: string): { providerID: string; modelID: string } {
  const slash = model.indexOf('/');
  return { providerID: model.slice(0, slash), modelID: model.slice(slash + 1) };
}
