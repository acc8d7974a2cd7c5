import type { PageRoute } from "../page.ts";
import { batchPages } from "./batches.tsx";
import { briefPage } from "./calibration/cards.tsx";
import { calibrationPage } from "./calibration/report.tsx";
import { referencePage } from "./docs.tsx";
import { editorPages } from "./editor/editor.tsx";
import { trialPages } from "./editor/trial.tsx";
import { listPages } from "./evaluations/list.tsx";
import { evaluatePages } from "./evaluations/new.tsx";
import { callsPage, evaluationPages } from "./evaluations/one.tsx";
import { overviewPage } from "./overview.tsx";
import { queuePages, stepPages } from "./review/queue.tsx";
import { taskPage } from "./review/task.tsx";
import { changePage } from "./rubrics/change.tsx";
import { criteriaPage } from "./rubrics/frame.tsx";
import { rubricListPage } from "./rubrics/list.tsx";
import { trendPage } from "./rubrics/trend.tsx";
import { publishPages, versionPages } from "./rubrics/versions.tsx";
import { runListPage } from "./runs/list.tsx";
import { runPages } from "./runs/one.tsx";
import { keyPages } from "./settings/keys.tsx";
import { modelPages } from "./settings/models.tsx";
import { sinkDetailPages, sinkPages } from "./settings/sinks.tsx";
import { sourceDetailPages, sourcePages } from "./settings/sources.tsx";
import { signInPages } from "./sign-in.tsx";

/** The first match answers, so /evaluations/export comes before /evaluations/{id}. */
export const pages: PageRoute[] = [
  [signInPages, overviewPage, referencePage],
  [listPages, evaluationPages, callsPage, evaluatePages],
  [rubricListPage, criteriaPage, trendPage, changePage, versionPages, publishPages],
  [editorPages, trialPages],
  [queuePages, taskPage, stepPages, calibrationPage, briefPage],
  [runListPage, runPages, batchPages],
  [modelPages, keyPages, sourcePages, sourceDetailPages, sinkPages, sinkDetailPages],
].flat(2);
