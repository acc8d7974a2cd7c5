import { deleteSuite, getSuite, listSuites, saveSuite } from "../../actions/suites/suites.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import { Suite, SuiteRequest } from "../../api/tests.ts";
import { route } from "../route.ts";

export const suiteRoutes = [
  route({
    method: "post",
    path: "/v1/suites",
    summary: "Save a suite, replacing the one of that name",
    scopes: ["admin"],
    body: SuiteRequest,
    status: 201,
    reply: Suite,
    handle: ({ ctx, body }) => saveSuite(ctx, body),
  }),
  route({
    method: "get",
    path: "/v1/suites",
    summary: "List suites",
    scopes: ["read", "evaluate"],
    query: PageQuery,
    reply: pageOf(Suite),
    handle: ({ ctx, query }) => listSuites(ctx, query),
  }),
  route({
    method: "get",
    path: "/v1/suites/{name}",
    summary: "Get a suite",
    scopes: ["read", "evaluate"],
    reply: Suite,
    handle: ({ ctx, params }) => getSuite(ctx, params.name),
  }),
  route({
    method: "delete",
    path: "/v1/suites/{name}",
    summary: "Delete an empty suite, keeping its runs",
    scopes: ["admin"],
    reply: Suite,
    handle: ({ ctx, params }) => deleteSuite(ctx, params.name),
  }),
];
