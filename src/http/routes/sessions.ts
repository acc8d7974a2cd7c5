import { createSignInLink } from "../../actions/sessions.ts";
import { SignInLink } from "../../api/sessions.ts";
import { route } from "../route.ts";

export const sessionRoutes = [
  route({
    method: "post",
    path: "/v1/sign-in-links",
    summary: "Make a single-use link that signs a browser in to the pages",
    scopes: ["read", "evaluate", "review"],
    status: 201,
    reply: SignInLink,
    handle: ({ ctx, http }) => createSignInLink(ctx, new URL(http.req.url).origin),
  }),
];
