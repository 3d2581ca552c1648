// Version-related components that several views share.

import { activateVersion } from "../lib/api.js";
import { TASK_NAMES, formatQuantity } from "../lib/format.js";
import { findVersion } from "../lib/models.js";
import { buildViewUrl } from "../lib/route.js";
import { showFormDialog } from "./dialogs.js";
import {
  createBadge,
  createButton,
  createEmptyState,
  createHint,
  createLinkButton,
  createNotice,
  createSelect,
  showToast,
} from "./widgets.js";

/**
 * @param {string} modelName
 * @param {Child} [extraAction]
 */
export const createUntrainedState = (modelName, extraAction) =>
  createEmptyState(
    "No trained version",
    `The model “${modelName}” has no versions. Upload a file of texts to train the first one.`,
    createLinkButton("Train a model", buildViewUrl("train", { model: modelName }), "primary"),
    createLinkButton("Label texts", buildViewUrl("label", { model: modelName })),
    extraAction,
  );

/**
 * @param {string} ariaLabel
 * @param {ModelSummary} model
 * @param {number | undefined} selectedVersion
 * @param {(version: number) => unknown} onChange
 */
export function createVersionPicker(ariaLabel, model, selectedVersion, onChange) {
  const options = model.versions
    .toReversed()
    .map(({ version, active }) => ({ value: version, text: `Version ${version}${active ? " (active)" : ""}` }));
  return createSelect(ariaLabel, options, selectedVersion, (value) => onChange(Number(value)));
}

/** @param {Version} version */
export const createStatusBadge = ({ active, held_back: rejectionReason }) =>
  active ? createBadge("Active", "success") : rejectionReason && createBadge("Not promoted", "warning");

/**
 * Displays why the promotion gate rejected `version`, unless the version has since been activated.
 * @param {Version} version
 */
export const createRejectionNotice = ({ active, held_back: rejectionReason }) =>
  !active && rejectionReason && createNotice("warning", "Not promoted: ", rejectionReason, ".");

/**
 * Describes a breaking change for API clients that the promotion gate has not already reported.
 * @param {Version} activeVersion
 * @param {Version} candidateVersion
 */
function describeBreakingChange(activeVersion, candidateVersion) {
  if (activeVersion.task !== candidateVersion.task) {
    return `This version's task is ${TASK_NAMES[candidateVersion.task]}, but the active version's is ${TASK_NAMES[activeVersion.task]}. Clients will receive a different type of prediction.`;
  }
  const candidateLabels = new Set(candidateVersion.labels);
  const missingLabels = activeVersion.labels.filter((label) => !candidateLabels.has(label));
  return (
    candidateVersion.source === "imported" &&
    missingLabels.length > 0 &&
    `This version is missing ${formatQuantity(missingLabels.length, "label")} that the active version predicts, such as “${missingLabels[0]}”.`
  );
}

/**
 * Describes whether `modelName` is a new model, an existing model, or a model with an active version.
 * @param {ModelSummary[]} models
 * @param {string} modelName
 */
export function describeModelStatus(models, modelName) {
  const model = models.find(({ name }) => name === modelName);
  if (model?.active)
    return `“${modelName}” exists, and version ${model.active} is active. To create a separate model, enter another name.`;
  return model ? `“${modelName}” has no active version yet.` : `“${modelName}” will be a new model.`;
}

/**
 * @param {ViewContext} context
 * @param {number} version
 */
export function createActivateButton({ modelName, model, refreshView }, version) {
  if (version === model?.active) return null;
  return createButton(version < (model?.active ?? 0) ? "Roll back" : "Promote", async () => {
    const activeVersion = findVersion(model, model?.active ?? undefined);
    const candidateVersion = findVersion(model, version);
    const breakingChange = activeVersion && candidateVersion && describeBreakingChange(activeVersion, candidateVersion);
    const title = `Activate version ${version} of “${modelName}”?`;
    if (breakingChange && !(await showFormDialog(title, createHint(breakingChange), { submitLabel: "Activate" })))
      return;
    await activateVersion(modelName, version);
    showToast(createNotice("info", `Version ${version} of “${modelName}” is active.`));
    await refreshView();
  });
}
