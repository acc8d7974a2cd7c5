import { getCookie, setCookie } from "hono/cookie";
import { Reviewer } from "../../../api/reviews.ts";
import { parseOrRefuse } from "../../../core/shapes.ts";
import type { PageInput } from "../../page.ts";

type Asking = Pick<PageInput, "ctx" | "http">;

const YEAR_SECONDS = 365 * 86_400;
const cookieOf = ({ ctx }: Asking): string => `assay_reviewer_${ctx.caller.id}`;

/** The key's name, unless the person gave their own, as those who share a key must. */
export function reviewerOf(input: Asking): string {
  return Reviewer.safeParse(getCookie(input.http, cookieOf(input))).data ?? input.ctx.caller.name;
}

export function rememberReviewer(input: Asking, typed: string): string {
  const name = parseOrRefuse(Reviewer, typed, "The name");
  const options = { httpOnly: true, sameSite: "Lax", maxAge: YEAR_SECONDS } as const;
  setCookie(input.http, cookieOf(input), name, options);
  return name;
}
