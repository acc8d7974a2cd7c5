import { doctor } from "../../actions/models/doctor.ts";
import { listPauses } from "../../actions/models/pauses.ts";
import { getModel, listModels, removeModel, saveModel } from "../../actions/models/profiles.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import { DoctorReport, DoctorRequest, Model, Pauses } from "../../api/models.ts";
import { ModelProfile } from "../../models/profile.ts";
import { route } from "../route.ts";

export const modelRoutes = [
  route.post("/v1/models", {
    summary: "Add a model profile, or replace the one with its id",
    scopes: ["admin"],
    body: ModelProfile,
    status: 201,
    reply: Model,
    handle: ({ ctx, body }) => saveModel(ctx, body),
  }),
  route.get("/v1/models", {
    summary: "List model profiles",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(Model),
    handle: ({ ctx, query }) => listModels(ctx, query),
  }),
  route.get("/v1/models/{id}", {
    summary: "Show a model profile",
    scopes: ["read"],
    reply: Model,
    handle: ({ ctx, params }) => getModel(ctx, params.id),
  }),
  route.delete("/v1/models/{id}", {
    summary: "Remove a model profile",
    scopes: ["admin"],
    reply: Model,
    handle: ({ ctx, params }) => removeModel(ctx, params.id),
  }),
  route.get("/v1/pauses", {
    summary: "List the models that background work is waiting for",
    scopes: ["read"],
    reply: Pauses,
    handle: ({ ctx }) => listPauses(ctx),
  }),
  route.post("/v1/doctor", {
    summary: "Check the configuration, and each model with a few small calls",
    scopes: ["admin"],
    body: DoctorRequest,
    reply: DoctorReport,
    handle: ({ ctx, body }) => doctor(ctx, body),
  }),
];
