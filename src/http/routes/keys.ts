import { createKey, listKeys, revokeKey } from "../../actions/keys.ts";
import { createSignInLink } from "../../actions/sign-ins.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import { ApiKey, KeyRequest, NewApiKey, SignInLink } from "../../api/keys.ts";
import { route } from "../route.ts";

export const keyRoutes = [
  route.post("/v1/keys", {
    summary: "Make an API key",
    scopes: ["admin"],
    body: KeyRequest,
    status: 201,
    reply: NewApiKey,
    handle: ({ ctx, body }) => createKey(ctx, body),
  }),
  route.get("/v1/keys", {
    summary: "List API keys",
    scopes: ["admin"],
    query: PageQuery,
    reply: pageOf(ApiKey),
    handle: ({ ctx, query }) => listKeys(ctx, query),
  }),
  route.delete("/v1/keys/{id}", {
    summary: "Revoke an API key",
    scopes: ["admin"],
    reply: ApiKey,
    handle: ({ ctx, params }) => revokeKey(ctx, params.id),
  }),
  route.post("/v1/sign-in-links", {
    summary: "Make a single-use link that signs a browser in to the pages",
    scopes: ["read", "evaluate", "review"],
    status: 201,
    reply: SignInLink,
    handle: ({ ctx, http }) => createSignInLink(ctx, new URL(http.req.url).origin),
  }),
];
