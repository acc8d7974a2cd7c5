import type { Route } from "../route.ts";
import { batchRoutes } from "./batches.ts";
import { evaluationRoutes } from "./evaluations.ts";
import { healthRoutes } from "./health.ts";
import { keyRoutes } from "./keys.ts";
import { rubricRoutes } from "./rubrics.ts";
import { subjectRoutes } from "./subjects.ts";

export const routes: Route[] = [
  ...healthRoutes,
  ...rubricRoutes,
  ...evaluationRoutes,
  ...subjectRoutes,
  ...batchRoutes,
  ...keyRoutes,
];
