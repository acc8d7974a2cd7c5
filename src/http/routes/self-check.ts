import { selfCheck } from "../../actions/agents.ts";
import { SelfCheck, SelfCheckBody, SelfCheckRequest } from "../../api/agents.ts";
import { route } from "../route.ts";

export const selfCheckRoutes = [
  route.post("/v1/agents/{name}/self-check", {
    summary: "Judge an agent's draft answer, and say whether to send it or try again",
    scopes: ["evaluate"],
    body: SelfCheckRequest,
    documentedBody: SelfCheckBody,
    idempotent: true,
    status: 201,
    reply: SelfCheck,
    handle: ({ ctx, params, body, idempotency }) => selfCheck(ctx, params.name, body, idempotency),
  }),
];
