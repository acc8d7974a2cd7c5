import type { ModelProfile } from "./profile.ts";
import type { Candidate } from "./routing.ts";

/** The Worker's environment. */
export type Secrets = Record<string, unknown>;

const OPENAI_URL = "https://api.openai.com/v1";

export function readSecret(secrets: Secrets, name: string): string | undefined {
  const value = secrets[name];
  return (typeof value === "string" && value.trim()) || undefined;
}

export function defaultServerUrl(secrets: Secrets): string | undefined {
  const url = readSecret(secrets, "OPENAI_BASE_URL");
  return url ?? (readSecret(secrets, "OPENAI_API_KEY") && OPENAI_URL);
}

export function secretNameOf({ profile, onDefaultServer }: Candidate): string | undefined {
  return onDefaultServer ? "OPENAI_API_KEY" : profile.secretName;
}

/** The key for what is learned about a model. It changes with the server or the model. */
export function endpointKey(profile: ModelProfile): string {
  return `${profile.baseUrl} ${profile.model}`;
}

/** The base URL with the route added, unless the user already wrote it there. */
export function routeUrl(baseUrl: string, route: string): string {
  const url = new URL(baseUrl);
  const path = url.pathname.replace(/\/$/, "");
  url.pathname = path.endsWith(route) ? path : path + route;
  return url.href;
}
