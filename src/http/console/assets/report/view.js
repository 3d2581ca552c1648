// The Report view: the evaluation metrics, charts and tables of one version.

import { fetchJson, getModelPath, getVersionPath } from "../lib/api.js";
import { createElement } from "../lib/dom.js";
import { TASK_NAMES, formatQuantity } from "../lib/format.js";
import { getSelectedVersion, navigateToView } from "../lib/route.js";
import {
  createActivateButton,
  createRejectionNotice,
  createUntrainedState,
  createVersionPicker,
} from "../ui/versions.js";
import { createNotice, createPageHeader, createWarningNotices } from "../ui/widgets.js";
import { createConfusedPairsCard, createConfusionMatrixCard } from "./confusion.js";
import { createLabelConflictsCard, createLabelIssuesCard } from "./label-issues.js";
import { renderMetrics } from "./metrics.js";
import { createCalibrationCard, createScatterPlotCard } from "./plots.js";
import { createHyperparametersCard, createLabelMetricsCard } from "./tables.js";
import { createTopTermsCard } from "./terms.js";
import { createThresholdCard } from "./threshold.js";
import { createLearningCurveCard, createTrainingDataCard } from "./training-data.js";

const EVALUATION_METHOD_DESCRIPTIONS = {
  held_out: "held out from training",
  cross_validation: "by cross-validation",
  test_file: "of the test file",
};

/** @param {ViewContext} context */
export async function renderReportView(context) {
  const { modelName, model, signal } = context;
  const version = getSelectedVersion(context);
  if (!model || !version) return createUntrainedState(modelName);

  const versionPath = getVersionPath(modelName, version);
  /** @type {[VersionDetail, TopTermsResponse, ModelSettings]} */
  const [versionDetail, topTerms, settings] = await Promise.all([
    fetchJson("GET", versionPath, { signal }),
    fetchJson("GET", `${versionPath}/terms?count=10`, { signal }),
    fetchJson("GET", `${getModelPath(modelName)}/settings`, { signal }),
  ]);
  const { report, task } = versionDetail;
  const evaluationSummary =
    report && `, evaluated on ${formatQuantity(report.rows, "row")} ${EVALUATION_METHOD_DESCRIPTIONS[report.method]}`;

  return [
    createPageHeader(
      "Report",
      [TASK_NAMES[task], evaluationSummary, "."],
      createActivateButton(context, version),
      createVersionPicker("Version", model, version, (selectedVersion) =>
        navigateToView("report", { model: modelName, version: selectedVersion }),
      ),
    ),
    createRejectionNotice(versionDetail),
    report
      ? [
          createElement("div", { class: "card" }, renderMetrics(task, report.metrics)),
          createWarningNotices(report.warnings),
          createElement(
            "div",
            { class: "card-grid" },
            createConfusionMatrixCard(report),
            createConfusedPairsCard(report),
            createCalibrationCard(report),
            createScatterPlotCard(report),
            createLabelMetricsCard(report),
            createLearningCurveCard(report),
            createTrainingDataCard(versionDetail, report),
            createThresholdCard(context, versionDetail, report, settings),
            createTopTermsCard(topTerms.labels),
            createLabelIssuesCard(context, versionDetail, report),
            createLabelConflictsCard(context, versionDetail, report),
            createHyperparametersCard(report),
          ),
        ]
      : [
          createNotice("info", "This version was imported, so it has term weights but no evaluation metrics."),
          createTopTermsCard(topTerms.labels),
        ],
  ];
}
