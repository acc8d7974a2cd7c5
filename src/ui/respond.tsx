import { getCookie, setCookie } from "hono/cookie";
import type { Caller } from "../core/caller.ts";
import type { Http } from "../http/route.ts";
import { assetsVersion } from "./assets.ts";
import { Layout } from "./components/layout.tsx";
import type { View } from "./page.ts";

const DONE_COOKIE = "assay_done";
/** Only fixed messages, so that a forged cookie cannot put words on a page. */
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
};
type Done = keyof typeof DONE;

/** Whether the pages' own script is asking, and will put the answer in place. */
export function isScripted(http: Http): boolean {
  return http.req.header("Assay-Script") !== undefined;
}

/** Redirects after a form. The message `done` is shown once, on the next page. */
export function goTo(http: Http, location: string, done?: Done): Response {
  if (done) setCookie(http, DONE_COOKIE, done, { httpOnly: true, sameSite: "Lax", maxAge: 30 });
  if (!isScripted(http)) return http.redirect(location, 303);
  return http.body(null, 204, { Location: location });
}

function takeDone(http: Http): string | undefined {
  const done = getCookie(http, DONE_COOKIE);
  if (!done || !Object.hasOwn(DONE, done)) return undefined;
  setCookie(http, DONE_COOKIE, "", { maxAge: 0 });
  return DONE[done as Done];
}

export async function show(http: Http, view: View, caller?: Caller): Promise<Response> {
  if (view.part && isScripted(http)) return http.html(<div>{view.body}</div>, view.status);
  const frame = { caller, path: http.req.path, done: takeDone(http) };
  const document = <Layout view={view} assets={await assetsVersion()} {...frame} />;
  return http.html(`<!doctype html>${await document.toString()}`, view.status);
}
