import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import type { Token } from "../actions/sign-ins.ts";
import type { Http } from "../http/route.ts";

/** Cookies ignore ports, so two local servers would otherwise sign each other's users out. */
function cookieOf(http: Http): { name: string; options: CookieOptions } {
  const { protocol, port } = new URL(http.req.url);
  const secure = protocol === "https:";
  return {
    name: `${secure ? "__Host-" : ""}assay_session${port && `_${port}`}`,
    options: { httpOnly: true, sameSite: "Lax", path: "/", secure },
  };
}

export function signInToken(http: Http): string | undefined {
  return getCookie(http, cookieOf(http).name);
}

export function keepSignIn(http: Http, { token, expiresAt }: Token): void {
  const { name, options } = cookieOf(http);
  setCookie(http, name, token, { ...options, expires: new Date(expiresAt) });
}

export function forgetSignIn(http: Http): void {
  const { name, options } = cookieOf(http);
  deleteCookie(http, name, options);
}
