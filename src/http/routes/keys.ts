import { createKey, listKeys, revokeKey } from "../../actions/keys.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import { ApiKey, KeyRequest, NewApiKey } from "../../api/keys.ts";
import { route } from "../route.ts";

export const keyRoutes = [
  route({
    method: "post",
    path: "/v1/keys",
    summary: "Make an API key",
    scopes: ["admin"],
    body: KeyRequest,
    status: 201,
    reply: NewApiKey,
    handle: ({ ctx, body }) => createKey(ctx, body),
  }),
  route({
    method: "get",
    path: "/v1/keys",
    summary: "List API keys",
    scopes: ["admin"],
    query: PageQuery,
    reply: pageOf(ApiKey),
    handle: ({ ctx, query }) => listKeys(ctx, query),
  }),
  route({
    method: "delete",
    path: "/v1/keys/{id}",
    summary: "Revoke an API key",
    scopes: ["admin"],
    reply: ApiKey,
    handle: ({ ctx, params }) => revokeKey(ctx, params.id),
  }),
];
