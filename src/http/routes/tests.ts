import { addTestFromEvaluation } from "../../actions/suites/from-evaluation.ts";
import {
  deleteSuite,
  deleteTest,
  getSuite,
  getTest,
  listSuites,
  listTests,
  promoteCriteria,
  saveSuite,
  saveTest,
} from "../../actions/suites/suites.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import {
  AddedTest,
  Promotion,
  Suite,
  SuiteRequest,
  Test,
  TestFromEvaluation,
  TestQuery,
  TestRequest,
  TestSummary,
} from "../../api/tests.ts";
import { route } from "../route.ts";

export const testRoutes = [
  route.post("/v1/tests", {
    summary: "Save a test, replacing the one of that name",
    scopes: ["admin"],
    body: TestRequest,
    status: 201,
    reply: Test,
    handle: ({ ctx, body }) => saveTest(ctx, body),
  }),
  route.post("/v1/tests/from-evaluation", {
    summary: "Make an evaluation's subject a test, once, in a suite that is made if need be",
    scopes: ["admin"],
    body: TestFromEvaluation,
    reply: AddedTest,
    handle: ({ ctx, body }) => addTestFromEvaluation(ctx, body),
  }),
  route.get("/v1/tests", {
    summary: "List tests",
    scopes: ["read", "evaluate"],
    query: TestQuery,
    reply: pageOf(TestSummary),
    handle: ({ ctx, query }) => listTests(ctx, query),
  }),
  route.get("/v1/tests/{name}", {
    summary: "Get a test with its input and output",
    scopes: ["read", "evaluate"],
    reply: Test,
    handle: ({ ctx, params }) => getTest(ctx, params.name),
  }),
  route.delete("/v1/tests/{name}", {
    summary: "Delete a test, keeping its runs",
    scopes: ["admin"],
    reply: TestSummary,
    handle: ({ ctx, params }) => deleteTest(ctx, params.name),
  }),
  route.post("/v1/tests/{name}/promote-criteria", {
    summary: "Turn a test's inline criteria into a linked Draft",
    scopes: ["admin"],
    status: 201,
    reply: Promotion,
    handle: ({ ctx, params }) => promoteCriteria(ctx, params.name),
  }),
  route.post("/v1/suites", {
    summary: "Save a suite, replacing the one of that name",
    scopes: ["admin"],
    body: SuiteRequest,
    status: 201,
    reply: Suite,
    handle: ({ ctx, body }) => saveSuite(ctx, body),
  }),
  route.get("/v1/suites", {
    summary: "List suites",
    scopes: ["read", "evaluate"],
    query: PageQuery,
    reply: pageOf(Suite),
    handle: ({ ctx, query }) => listSuites(ctx, query),
  }),
  route.get("/v1/suites/{name}", {
    summary: "Get a suite",
    scopes: ["read", "evaluate"],
    reply: Suite,
    handle: ({ ctx, params }) => getSuite(ctx, params.name),
  }),
  route.delete("/v1/suites/{name}", {
    summary: "Delete an empty suite, keeping its runs",
    scopes: ["admin"],
    reply: Suite,
    handle: ({ ctx, params }) => deleteSuite(ctx, params.name),
  }),
];
