import { getCookie, setCookie } from "hono/cookie";
import type { Child } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import type { Batch } from "../api/batches.ts";
import type { Caller } from "../core/caller.ts";
import { AssayError } from "../core/errors.ts";
import { parseExact } from "../core/json.ts";
import { parseOrRefuse } from "../core/shapes.ts";
import { defined, isRecord, numberFrom } from "../core/values.ts";
import type { Context } from "../engine/context.ts";
import { readQuery } from "../http/input.ts";
import type { Http, Route, RouteInput } from "../http/route.ts";
import { assetsVersion, type ScriptName } from "./assets.ts";
import { Layout } from "./components/layout.tsx";
import { readYaml } from "./yaml.ts";

export interface View {
  title: string;
  body: Child;
  status?: ContentfulStatusCode;
  script?: ScriptName;
  /** A fragment for the page that asked for it. Without script, it gets a page of its own. */
  part?: boolean;
}

export interface PageInput<Path = string> {
  ctx: Context;
  params: RouteInput<Path, unknown, unknown>["params"];
  url: URL;
  form: Form;
  http: Http;
}

/** A page or a form's target. As with a route, its scopes are checked before it runs. */
export interface PageRoute<Path extends string = string> {
  method?: "post";
  path: Path;
  scopes: Route["scopes"];
  handle(input: PageInput<Path>): Promise<View | Response> | View | Response;
}

function withMethod(method: PageRoute["method"]) {
  return <Path extends string>(
    path: Path,
    scopes: Route["scopes"],
    handle: PageRoute<Path>["handle"],
  ): PageRoute => ({ method, path, scopes, handle }) as unknown as PageRoute;
}

/** Declares a page or a form's target: `page.get("/runs/{id}", ["read"], handler)`. */
export const page = { get: withMethod(undefined), post: withMethod("post") };

/**
 * The query as the API would read it, with the page's own changes. Mail and chat programs add
 * theirs to a link, so any that the API does not know is passed over.
 */
export function queryOf<Schema extends z.ZodObject>(
  http: Http,
  schema: Schema,
  changes: Record<string, unknown> = {},
): z.output<Schema> {
  const given = Object.entries({ ...readQuery(http), ...changes }).filter(([name]) =>
    Object.hasOwn(schema.shape, name),
  );
  return parseOrRefuse(schema, Object.fromEntries(given), "The address");
}

/** What marks a page to be drawn again as its work goes on. Items that had begun outlast a cancel. */
export function refreshFor(status: Batch["status"]): string | undefined {
  return { Running: "", Cancelled: "settling", Done: undefined }[status];
}

/** For a page that still has something to show when one of its parts does not exist. */
export async function unlessMissing<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof AssayError && error.status === 404) return undefined;
    throw error;
  }
}

type Query = Record<string, string | number | null | undefined>;

/** A path whose values are escaped: at`/rubrics/${key}`. */
export function at(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** The address with these parameters set, and those given as null or undefined taken away. */
export function withQuery(address: string | URL, query: Query): string {
  const { pathname, searchParams } = new URL(address, "http://page");
  for (const [name, value] of Object.entries(query)) {
    if (value == null) searchParams.delete(name);
    else searchParams.set(name, String(value));
  }
  return searchParams.size > 0 ? `${pathname}?${searchParams}` : pathname;
}

/** A posted form's fields. */
export class Form {
  readonly #fields: URLSearchParams;
  readonly #files = new Map<string, File>();

  constructor(body: string | FormData = "") {
    this.#fields = new URLSearchParams(typeof body === "string" ? body : "");
    for (const [name, value] of typeof body === "string" ? [] : body) {
      if (typeof value === "string") this.#fields.append(name, value);
      // A file input that was left empty is sent as a file with no name.
      else if (value.name) this.#files.set(name, value);
    }
  }

  file(name: string): File | undefined {
    return this.#files.get(name);
  }

  has(name: string): boolean {
    return this.#fields.has(name);
  }

  /** As typed. Browsers send every line break as CRLF. */
  text(name: string): string {
    return (this.#fields.get(name) ?? "").replaceAll("\r\n", "\n");
  }

  /** Trimmed, and undefined when left empty. */
  optional(name: string): string | undefined {
    return this.text(name).trim() || undefined;
  }

  /** What is not a number is passed on as typed, for a schema to refuse in its own words. */
  number(name: string): number | string | undefined {
    const typed = this.optional(name);
    return numberFrom(typed) ?? typed;
  }

  /** The named fields that were filled in. */
  pick(...names: string[]): Record<string, string | undefined> {
    return defined(Object.fromEntries(names.map((name) => [name, this.optional(name)])));
  }

  all(name: string): string[] {
    return this.#fields.getAll(name);
  }

  /** A box of fields in YAML or JSON. Empty gives none. */
  fields(name: string, label: string): Record<string, unknown> {
    const fields = readYaml(this.text(name)).value ?? {};
    if (isRecord(fields)) return fields;
    throw new AssayError(400, {
      code: "invalid_yaml",
      message: `${label} must be a list of fields.`,
      hint: "Write one on each line, as `name: value`.",
    });
  }

  json(name: string, label: string): unknown {
    const typed = this.optional(name);
    try {
      return typed && parseExact(typed);
    } catch {
      throw new AssayError(400, {
        code: "invalid_json",
        message: `${label} is not valid JSON.`,
        hint: "Check its quotes, commas and braces.",
      });
    }
  }
}

const DONE_COOKIE = "assay_done";
/** Only fixed messages and a number, so that a forged cookie cannot put words on a page. */
const DONE = {
  saved: "Saved.",
  published: "Published.",
  retired: "Retired. Its evaluations stay valid.",
  discarded: "The draft was discarded.",
  revoked: "The key was revoked, and its sessions have ended.",
  withdrawn: "Withdrawn. It no longer counts in statistics.",
  removed: "Removed.",
  finished: "There are no more tasks for you.",
  requeued: "Queued again.",
  queued: "Added to the review queue.",
  filled: "Tasks added to the review queue:",
  labelled: "Labels imported:",
  corrected: "Corrected. Your earlier review is kept, and no longer counts.",
};
type Done = keyof typeof DONE;

/** Whether the pages' own script is asking, and will put the answer in place. */
export function isScripted(http: Http): boolean {
  return http.req.header("Assay-Script") !== undefined;
}

/** Redirects after a form. The message `done` is shown once, on the next page. */
export function goTo(http: Http, location: string, done?: Done, number?: number): Response {
  const said = number === undefined ? done : `${done}-${number}`;
  if (said) setCookie(http, DONE_COOKIE, said, { httpOnly: true, sameSite: "Lax", maxAge: 30 });
  if (!isScripted(http)) return http.redirect(location, 303);
  return http.body(null, 204, { Location: location });
}

function takeDone(http: Http): string | undefined {
  const [, done, number] = /^(\w+)(?:-(\d{1,6}))?$/.exec(getCookie(http, DONE_COOKIE) ?? "") ?? [];
  if (!done || !Object.hasOwn(DONE, done)) return undefined;
  setCookie(http, DONE_COOKIE, "", { maxAge: 0 });
  return number ? `${DONE[done as Done]} ${number}.` : DONE[done as Done];
}

export async function show(http: Http, view: View, caller?: Caller): Promise<Response> {
  if (view.part && isScripted(http)) return http.html(<div>{view.body}</div>, view.status);
  const frame = { caller, path: http.req.path, done: takeDone(http) };
  const document = <Layout view={view} assets={await assetsVersion()} {...frame} />;
  return http.html(`<!doctype html>${await document.toString()}`, view.status);
}
