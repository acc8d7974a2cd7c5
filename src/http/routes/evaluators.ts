import { describeEvaluators } from "../../actions/evaluators.ts";
import { EvaluatorList } from "../../api/evaluators.ts";
import { route } from "../route.ts";

export const evaluatorRoutes = [
  route.get("/v1/evaluators", {
    summary: "List the evaluators and content providers, custom ones included",
    scopes: ["read", "evaluate"],
    reply: EvaluatorList,
    handle: describeEvaluators,
  }),
];
