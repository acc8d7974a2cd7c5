import {
  deleteTest,
  getTest,
  listTests,
  promoteCriteria,
  saveTest,
} from "../../actions/suites/tests.ts";
import { pageOf } from "../../api/common.ts";
import { Promotion, Test, TestQuery, TestRequest, TestSummary } from "../../api/tests.ts";
import { route } from "../route.ts";

export const testRoutes = [
  route({
    method: "post",
    path: "/v1/tests",
    summary: "Save a test, replacing the one of that name",
    scopes: ["admin"],
    body: TestRequest,
    status: 201,
    reply: Test,
    handle: ({ ctx, body }) => saveTest(ctx, body),
  }),
  route({
    method: "get",
    path: "/v1/tests",
    summary: "List tests",
    scopes: ["read", "evaluate"],
    query: TestQuery,
    reply: pageOf(TestSummary),
    handle: ({ ctx, query }) => listTests(ctx, query),
  }),
  route({
    method: "get",
    path: "/v1/tests/{name}",
    summary: "Get a test with its input and output",
    scopes: ["read", "evaluate"],
    reply: Test,
    handle: ({ ctx, params }) => getTest(ctx, params.name),
  }),
  route({
    method: "delete",
    path: "/v1/tests/{name}",
    summary: "Delete a test, keeping its runs",
    scopes: ["admin"],
    reply: TestSummary,
    handle: ({ ctx, params }) => deleteTest(ctx, params.name),
  }),
  route({
    method: "post",
    path: "/v1/tests/{name}/promote-criteria",
    summary: "Turn a test's inline criteria into a linked Draft",
    scopes: ["admin"],
    status: 201,
    reply: Promotion,
    handle: ({ ctx, params }) => promoteCriteria(ctx, params.name),
  }),
];
