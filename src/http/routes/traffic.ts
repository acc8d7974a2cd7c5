import { z } from "zod";
import { storeAgentRun } from "../../actions/agents.ts";
import { receiveHook, receiveSpans } from "../../actions/sources/receive.ts";
import { AgentRunRequest, StoredAgentRun } from "../../api/agents.ts";
import { Receipt } from "../../api/sources.ts";
import { exportReply, readSpans } from "../../integrations/otlp/transport.ts";
import { route } from "../route.ts";

const ExportReply = z.object({
  partialSuccess: z.object({ rejectedSpans: z.string(), errorMessage: z.string() }).optional(),
});

export const trafficRoutes = [
  route.post("/v1/hooks/{name}", {
    summary: "Receive a source's signed delivery",
    scopes: "public",
    documentedBody: z.unknown().describe("Whatever the platform sends."),
    faultStatus: 503,
    reply: Receipt,
    handle: ({ ctx, params, http }) => receiveHook(ctx, params.name, http.req.raw),
  }),
  route.post("/v1/traces", {
    summary: "Receive OpenTelemetry spans, as OTLP in JSON or protobuf",
    scopes: ["evaluate"],
    query: z.object({
      source: z.string().optional().describe("Or X-Assay-Source. Default: every otlp source."),
    }),
    headers: { "X-Assay-Source": "The same as `source`." },
    documentedBody: z.object({ resourceSpans: z.array(z.unknown()) }),
    faultStatus: 503,
    reply: ExportReply,
    async handle({ ctx, query, http }) {
      const source = query.source ?? http.req.header("X-Assay-Source");
      const rejection = await receiveSpans(ctx, await readSpans(http.req.raw), source);
      return exportReply(http.req.raw, rejection);
    },
  }),
  route.post("/v1/agents/{name}/runs", {
    summary: "Store an agent's run, and judge it as its sampling links say",
    scopes: ["evaluate"],
    body: AgentRunRequest,
    status: 202,
    reply: StoredAgentRun,
    handle: ({ ctx, params, body }) => storeAgentRun(ctx, params.name, body),
  }),
];
