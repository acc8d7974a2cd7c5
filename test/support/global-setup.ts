import { startScriptedModel } from "./scripted-model.ts";

/** Tests inside workerd cannot listen on a port, so they share this model: `inject("modelUrl")`. */
export default async function setup(project) {
  const model = await startScriptedModel();
  project.provide("modelUrl", model.url);
  return model.close;
}
