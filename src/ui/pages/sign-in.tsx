import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import { authenticate } from "../../actions/keys.ts";
import { endSignIn, redeemSignInLink, startSignIn, type Token } from "../../actions/sign-ins.ts";
import { type Caller, NOBODY } from "../../core/caller.ts";
import { AssayError } from "../../core/errors.ts";
import type { Http } from "../../http/route.ts";
import { Input, Submit } from "../components/fields.tsx";
import { Card, homeOf } from "../components/layout.tsx";
import { Refusal } from "../components/notices.tsx";
import { goTo, type PageInput, page, type View } from "../page.tsx";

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

function keepSignIn(http: Http, { token, expiresAt }: Token): void {
  const { name, options } = cookieOf(http);
  setCookie(http, name, token, { ...options, expires: new Date(expiresAt) });
}

function forgetSignIn(http: Http): void {
  const { name, options } = cookieOf(http);
  deleteCookie(http, name, options);
}

function signInView(next: string, refusal?: AssayError): View {
  // The API's hint for a bad key is about headers, and would not help here.
  const isAboutKey = refusal?.details.code.startsWith("key_");
  const hint = isAboutKey ? "Check it, or ask an admin for another." : refusal?.details.hint;
  const body = (
    <div class="narrow stack">
      <h1>Sign in</h1>
      {refusal && <Refusal details={{ ...refusal.details, hint }} />}
      <Card>
        <form class="stack" method="post" action="/sign-in" data-plain>
          <input type="hidden" name="next" value={next} />
          <Input
            label="API key"
            name="key"
            type="password"
            autocomplete="current-password"
            required
            autofocus
          />
          <Submit>Sign in</Submit>
        </form>
      </Card>
      <p class="muted">
        An admin can make you a key under Settings. On your own machine, <code>assay sign-in</code>{" "}
        prints a link that needs none.
      </p>
    </div>
  );
  return { title: "Sign in", body, status: refusal?.status };
}

/** Where to go after signing in: always a page of this site, whatever `next` says. */
function destination(next: string, url: URL, caller: Caller): string {
  const target = URL.parse(next, url.origin);
  const isOwn = target?.origin === url.origin && /^\/[^/]/.test(target.pathname);
  return isOwn ? target.pathname + target.search : homeOf(caller);
}

async function signIn(
  { ctx, url, http }: PageInput,
  next: string,
  identify: () => Promise<Caller>,
): Promise<View | Response> {
  try {
    const caller = await identify();
    keepSignIn(http, await startSignIn({ ...ctx, caller }));
    return goTo(http, destination(next, url, caller));
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    // Whoever opens their link a second time is signed in already.
    const isRepeat = error.details.code === "link_spent" && ctx.caller !== NOBODY;
    return isRepeat ? goTo(http, destination(next, url, ctx.caller)) : signInView(next, error);
  }
}

export const signInPages = [
  page.get("/sign-in", "public", (input) => {
    const { token, next = "" } = input.http.req.query();
    // A HEAD request is a link checker's, and must not spend the link.
    if (!token || input.http.req.raw.method === "HEAD") return signInView(next);
    return signIn(input, next, () => redeemSignInLink(input.ctx, token));
  }),
  page.post("/sign-in", "public", (input) =>
    signIn(input, input.form.text("next"), () => authenticate(input.ctx, input.form.text("key"))),
  ),
  page.post("/sign-out", "public", async ({ ctx, http }) => {
    await endSignIn(ctx, signInToken(http) ?? "");
    forgetSignIn(http);
    return goTo(http, "/sign-in");
  }),
];
