import type { Child } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import { AssayError } from "../core/errors.ts";
import { parseOrRefuse } from "../core/shapes.ts";
import type { Context } from "../engine/context.ts";
import { readQuery } from "../http/input.ts";
import type { Http, Route, RouteInput } from "../http/route.ts";
import type { ScriptName } from "./assets.ts";
import type { Form } from "./form.ts";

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

/** The query as the API would read it, less the page's own parameters. */
export function queryOf<Schema extends z.ZodType>(
  http: Http,
  schema: Schema,
  ...own: string[]
): z.output<Schema> {
  const given = Object.entries(readQuery(http)).filter(([name]) => !own.includes(name));
  return parseOrRefuse(schema, Object.fromEntries(given), "The address");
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
