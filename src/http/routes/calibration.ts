import { compareJudges } from "../../actions/calibration/alignment.ts";
import { listLabels } from "../../actions/calibration/labels.ts";
import { storedCalibration } from "../../actions/calibration/stored.ts";
import {
  Alignment,
  AlignmentRequest,
  LabelledSubject,
  StoredCalibration,
  StoredCalibrationQuery,
} from "../../api/calibration.ts";
import { PageQuery, pageOf } from "../../api/common.ts";
import { route } from "../route.ts";

export const calibrationRoutes = [
  route.get("/v1/rubrics/{ref}/calibration", {
    summary: "Measure a rubric's judge against people's stored labels",
    scopes: ["read"],
    query: StoredCalibrationQuery,
    reply: StoredCalibration,
    handle: ({ ctx, params, query }) => storedCalibration(ctx, params.ref, query),
  }),
  route.get("/v1/rubrics/{ref}/labels", {
    summary: "List the labelled subjects, with each person's answers as this version reads them",
    scopes: ["read"],
    query: PageQuery,
    reply: pageOf(LabelledSubject),
    handle: ({ ctx, params, query }) => listLabels(ctx, params.ref, query),
  }),
  route.post("/v1/rubrics/{ref}/alignment", {
    summary: "Compare candidate judges, a batch each, on a rubric's labelled subjects",
    scopes: ["read"],
    body: AlignmentRequest,
    reply: Alignment,
    handle: ({ ctx, params, body }) => compareJudges(ctx, params.ref, body),
  }),
];
