// Tables of possibly mislabelled rows and of conflicting labels, with inline correction.

import { createCsvBlob } from "../lib/csv.js";
import { createElement, downloadBlob, setChildren } from "../lib/dom.js";
import {
  buildOutputSchema,
  fetchLabelCounts,
  formatTarget,
  getExampleText,
  listExamples,
  resolveLabelName,
  saveExample,
} from "../lib/examples.js";
import { formatCount, formatDecimal, formatQuantity } from "../lib/format.js";
import { createRetrainButton } from "../train/retrain.js";
import { createPositionColumns, renderTable } from "../ui/table.js";
import { promptForTarget } from "../ui/target-picker.js";
import { createBadge, createButton, createCard, createExcerpt, createLabelName } from "../ui/widgets.js";

/**
 * @param {ViewContext} context
 * @param {VersionDetail} version
 * @param {ModelReport} report
 */
export function createLabelIssuesCard(
  context,
  version,
  { suspects: issues, suspects_unlisted: omittedCount = 0, task },
) {
  if (issues.length === 0) return null;
  const downloadButton = createButton("Download CSV", () => {
    const csvRows = issues.map(({ row, line, text, label, suggested }) => [row ?? line, line, text, label, suggested]);
    const blob = createCsvBlob([["row", "line", "text", "label", "suggested"], ...csvRows]);
    downloadBlob(`${context.modelName}-v${version.version}-label-issues.csv`, blob);
  });
  const retrainButton = createRetrainButton(context);
  retrainButton.hidden = true;
  /**
   * @param {string} header
   * @param {string} target
   */
  const renderTargetCell = (header, target) => [
    createElement("span", { class: "text-muted stacked-label" }, header),
    task === "regression" ? formatDecimal(Number(target)) : createLabelName(target || "No label"),
  ];

  /** @param {LabelIssue} issue */
  function renderCorrectionActions({ id, suggested: suggestedLabel }) {
    const container = createElement("div", { class: "row actions" });
    /** @param {Target | undefined} target */
    const showCorrection = (target) => {
      if (!target) return;
      setChildren(container, createBadge("Corrected", "success"), createLabelName(formatTarget(target)));
      retrainButton.hidden = false;
    };
    const acceptPrediction = async () => {
      const label = resolveLabelName((await fetchLabelCounts(context)).renamed, suggestedLabel);
      await saveExample(context.modelName, await fetchExample(context, id), { label });
      showCorrection({ label });
    };
    setChildren(
      container,
      version.active && task === "classification" && createButton("Accept prediction", acceptPrediction, "plain"),
      createButton("Change…", async () => showCorrection(await relabelExample(context, version, id)), "plain"),
    );
    return container;
  }

  const description = [
    `${formatQuantity(issues.length + omittedCount, "row")} where a confident prediction differs from your label, most confident first.`,
    omittedCount > 0 && ` These are the first ${formatCount(issues.length)}.`,
  ];
  const actions = createElement("div", { class: "row" }, retrainButton, downloadButton);
  return createCard(
    { title: "Possible label errors", description, actions, isWide: true },
    renderTable(
      issues,
      [
        ...createPositionColumns(issues),
        { header: "Text", type: "text", renderCell: ({ text }) => createExcerpt(text) },
        { header: "Your label", renderCell: (issue) => renderTargetCell("Your label", issue.label) },
        { header: "Prediction", renderCell: (issue) => renderTargetCell("Prediction", issue.suggested) },
        {
          header: "Actions",
          renderCell: (issue) => issue.id && version.trained_on?.kept && renderCorrectionActions(issue),
        },
      ],
      6,
    ),
  );
}

/**
 * @param {ViewContext} context
 * @param {VersionDetail} version
 * @param {ModelReport} report
 */
export function createLabelConflictsCard(context, version, { conflicts }) {
  /** @param {LabelConflict} conflict */
  const formatConflict = ({ labels, lines, rows = lines }) =>
    labels
      .map((label, index) => `${label || "No label"} (${rows[index] ? `row ${rows[index]}` : "added later"})`)
      .join(", ");
  /** @param {string} exampleId */
  function createResolveButton(exampleId) {
    const button = createButton(
      "Resolve…",
      async () => {
        const target = await relabelExample(context, version, exampleId);
        if (target) button.replaceWith(createBadge("Corrected", "success"));
      },
      "plain",
    );
    return button;
  }
  return (
    conflicts.length > 0 &&
    createCard(
      { title: "Same text, different labels", isWide: true },
      renderTable(
        conflicts,
        [
          { header: "Text", type: "text", renderCell: ({ text }) => createExcerpt(text) },
          { header: "Labels", type: "text", renderCell: (conflict) => createExcerpt(formatConflict(conflict)) },
          {
            header: "Actions",
            renderCell: ({ ids }) => ids?.[0] && version.trained_on?.kept && createResolveButton(ids[0]),
          },
        ],
        5,
      ),
    )
  );
}

/**
 * Fetches the complete example, because a report contains only a prefix of each text.
 * @param {ViewContext} context
 * @param {string | null | undefined} exampleId
 */
async function fetchExample({ modelName, signal }, exampleId) {
  const { examples } = await listExamples(modelName, { id: exampleId }, signal);
  if (examples.length === 0) throw new Error(`The example ${exampleId} no longer exists in “${modelName}”.`);
  return examples[0];
}

/**
 * @param {ViewContext} context
 * @param {VersionDetail} version
 * @param {string | null | undefined} exampleId
 */
async function relabelExample(context, { task }, exampleId) {
  const schema = { ...buildOutputSchema(context, await fetchLabelCounts(context)), task };
  const example = await fetchExample(context, exampleId);
  return promptForTarget(getExampleText(example), schema, example, (target) =>
    saveExample(context.modelName, example, target),
  );
}
