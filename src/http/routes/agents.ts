import { deleteAgent, getAgent, listAgents, saveAgent } from "../../actions/agents.ts";
import { Agent, AgentRequest } from "../../api/agents.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import { route } from "../route.ts";

export const agentRoutes = [
  route.post("/v1/agents", {
    summary: "Save an agent and its links to rubrics, replacing the one of that name",
    scopes: ["admin"],
    body: AgentRequest,
    status: 201,
    reply: Agent,
    handle: ({ ctx, body }) => saveAgent(ctx, body),
  }),
  route.get("/v1/agents", {
    summary: "List agents",
    scopes: ["read", "evaluate"],
    query: PageQuery,
    reply: pageOf(Agent),
    handle: ({ ctx, query }) => listAgents(ctx, query),
  }),
  route.get("/v1/agents/{name}", {
    summary: "Get an agent",
    scopes: ["read", "evaluate"],
    reply: Agent,
    handle: ({ ctx, params }) => getAgent(ctx, params.name),
  }),
  route.delete("/v1/agents/{name}", {
    summary: "Delete an agent, keeping its evaluations",
    scopes: ["admin"],
    reply: Agent,
    handle: ({ ctx, params }) => deleteAgent(ctx, params.name),
  }),
];
