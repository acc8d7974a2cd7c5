import { checkHealth, getStorage } from "../../actions/health.ts";
import { listAuditTrail } from "../../actions/keys.ts";
import { pageOf } from "../../api/common.ts";
import { AuditEvent, AuditQuery, Health, Storage } from "../../api/service.ts";
import { route } from "../route.ts";

export const serviceRoutes = [
  route.get("/health", {
    summary: "Check the bindings and the schema",
    scopes: "public",
    reply: Health,
    otherReplies: { 503: { description: "A check failed.", schema: Health } },
    async handle({ ctx, http }) {
      const health = await checkHealth(ctx);
      return http.json(health, health.status === "ok" ? 200 : 503);
    },
  }),
  route.get("/v1/storage", {
    summary: "Show the database's size, and how many evaluations are live and archived",
    scopes: ["admin"],
    reply: Storage,
    handle: ({ ctx }) => getStorage(ctx),
  }),
  route.get("/v1/audit-trail", {
    summary: "List who published, erased or changed what, newest first",
    scopes: ["admin"],
    query: AuditQuery,
    reply: pageOf(AuditEvent),
    handle: ({ ctx, query }) => listAuditTrail(ctx, query),
  }),
];
