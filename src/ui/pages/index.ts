import type { PageRoute } from "../page.tsx";
import { batchPages } from "./batches.tsx";
import { briefPage } from "./calibration/cards.tsx";
import { improvePages } from "./calibration/improve.tsx";
import { labelPages } from "./calibration/labels.tsx";
import { calibrationPage } from "./calibration/report.tsx";
import { referencePage } from "./docs.tsx";
import { editorPages } from "./editor/editor.tsx";
import { trialPages } from "./editor/trial.tsx";
import { listPages } from "./evaluations/list.tsx";
import { evaluatePages } from "./evaluations/new.tsx";
import { evaluationPages } from "./evaluations/one.tsx";
import { uploadPages } from "./judge-file.tsx";
import { overviewPage } from "./overview.tsx";
import { queuePages } from "./review/queue.tsx";
import { taskPage } from "./review/task.tsx";
import { changePage } from "./rubrics/change.tsx";
import { criteriaPage } from "./rubrics/frame.tsx";
import { rubricListPage } from "./rubrics/list.tsx";
import { trendPage } from "./rubrics/trend.tsx";
import { versionPages } from "./rubrics/versions.tsx";
import { runListPage } from "./runs/list.tsx";
import { runPages } from "./runs/one.tsx";
import { keyPages } from "./settings/keys.tsx";
import { modelPages } from "./settings/models.tsx";
import { sinkPages } from "./settings/sinks.tsx";
import { sourcePages } from "./settings/sources.tsx";
import { signInPages } from "./sign-in.tsx";
import { importPages } from "./start/import.tsx";
import { markingPages } from "./start/marking.tsx";
import { startPages } from "./start/start.tsx";
import { suitePages } from "./suites/suites.tsx";

/** The first match answers, so /evaluations/export and /batches/new come before their /{id}. */
export const pages: PageRoute[] = [
  [signInPages, overviewPage, referencePage],
  [listPages, evaluationPages, evaluatePages],
  [rubricListPage, criteriaPage, trendPage, changePage, versionPages],
  [editorPages, trialPages, startPages, markingPages, importPages],
  [queuePages, taskPage, calibrationPage, labelPages, briefPage, improvePages],
  [suitePages, runListPage, runPages, uploadPages, batchPages],
  [modelPages, keyPages, sourcePages, sinkPages],
].flat(2);
