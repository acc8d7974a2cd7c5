import { type Handler, Hono } from "hono";
import { requestId } from "hono/request-id";
import { secureHeaders } from "hono/secure-headers";
import { resumeSignIn } from "../actions/sign-ins.ts";
import { type Caller, NOBODY, requireScope } from "../core/caller.ts";
import { AssayError } from "../core/errors.ts";
import { limitBody, logRequest } from "../http/mount.ts";
import { explainRequest, refuseRoute } from "../http/replies.ts";
import type { AppEnv, Http } from "../http/route.ts";
import { openContext } from "../jobs/bindings.ts";
import { serveAsset } from "./assets.ts";
import { errorView } from "./components/notices.tsx";
import { Form, isScripted, type PageRoute, page, show, withQuery } from "./page.tsx";
import { pages } from "./pages/index.ts";
import { signInToken } from "./pages/sign-in.tsx";
import { isUpload, readMultipart } from "./uploads/multipart.ts";

const NO_PAGE = page.get("*", "public", () => {
  throw new AssayError(404, { code: "page_not_found", message: "There is no such page." });
});

/** SameSite alone would admit a post from another port or subdomain. */
function requireSameOrigin(http: Http, url: URL): void {
  const site = http.req.header("Sec-Fetch-Site");
  if (site ? site === "same-origin" : http.req.header("Origin") === url.origin) return;
  throw new AssayError(403, {
    code: "cross_site_post",
    message: "This form was not sent from one of Assay's own pages, so nothing was done.",
    hint: "Programs use the routes under /v1, with a key.",
  });
}

function askToSignIn(http: Http, url: URL): Response {
  if (http.req.method !== "POST" && !isScripted(http)) {
    const next = url.pathname + url.search;
    return http.redirect(withQuery("/sign-in", { next: next === "/" ? null : next }), 303);
  }
  throw new AssayError(401, {
    code: "session_ended",
    message: "You are signed out, so nothing was done.",
    hint: "Sign in again in another tab, then try once more here.",
  });
}

async function readForm(http: Http): Promise<Form> {
  if (isUpload(http)) return new Form(await readMultipart(http));
  let body = "";
  await limitBody(http, async () => {
    body = await http.req.text();
  });
  return new Form(body);
}

function handlerOf({ method, scopes, handle }: PageRoute): Handler<AppEnv> {
  return async (http) => {
    const url = new URL(http.req.url);
    let caller: Caller | undefined;
    try {
      if (method) requireSameOrigin(http, url);
      const anonymous = openContext(http.env, http.executionCtx, NOBODY);
      const token = signInToken(http);
      caller = token ? await resumeSignIn(anonymous, token) : undefined;
      http.set("callerId", caller?.keyId);
      if (scopes !== "public") {
        if (!caller) return askToSignIn(http, url);
        requireScope(caller, ...scopes);
      }
      const ctx = { ...anonymous, caller: caller ?? NOBODY };
      const form = method ? await readForm(http) : new Form();
      const answer = await handle({ ctx, params: http.req.param(), url, form, http });
      return answer instanceof Response ? answer : await show(http, answer, caller);
    } catch (error) {
      const refusal = await explainRequest(error, http);
      return show(http, errorView(refusal, isScripted(http)), caller);
    }
  };
}

export const ui = new Hono<AppEnv>();

ui.use(
  requestId(),
  logRequest,
  secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: ["'none'"],
      scriptSrc: ["'self'"],
      styleSrc: ["'self'"],
      imgSrc: ["'self'", "data:"],
      connectSrc: ["'self'"],
      formAction: ["'self'"],
      baseUri: ["'none'"],
      frameAncestors: ["'none'"],
    },
    // Under no-referrer a browser sends its own forms with `Origin: null`.
    referrerPolicy: "same-origin",
    strictTransportSecurity: false,
    xFrameOptions: "DENY",
  }),
);
ui.get("/assets/:name", serveAsset);
ui.use(async (http, next) => {
  await next();
  http.header("Cache-Control", "private, no-store");
});
for (const route of pages) {
  ui.on(route.method ?? "get", route.path.replace(/\{(\w+)\}/g, ":$1"), handlerOf(route));
}
ui.notFound((http) =>
  http.req.header("Accept")?.includes("text/html")
    ? handlerOf(NO_PAGE)(http, async () => {})
    : refuseRoute(http),
);
