// The Versions view: compare, promote, roll back, import, download and delete a model's versions.

import { createFileFormData, fetchBlob, fetchJson, getModelPath, getVersionPath } from "../lib/api.js";
import { createElement, downloadBlob, setChildren } from "../lib/dom.js";
import { formatQuantity, formatTimestamp } from "../lib/format.js";
import { formatPrimaryMetric } from "../lib/metrics.js";
import { buildViewUrl, navigateToView } from "../lib/route.js";
import { confirmDeletion, showFormDialog } from "../ui/dialogs.js";
import {
  createActivateButton,
  createRejectionNotice,
  createStatusBadge,
  createUntrainedState,
  describeModelStatus,
} from "../ui/versions.js";
import {
  createButton,
  createCard,
  createField,
  createHint,
  createLinkButton,
  createModelNameInput,
  createNotice,
  createPageHeader,
  showToast,
} from "../ui/widgets.js";
import { createComparisonCard } from "./compare.js";

/** @param {ViewContext} context */
export function renderVersionsView(context) {
  const { modelName, model, signal } = context;
  const importButton = createButton("Import a model file", () => showImportDialog(context));
  if (!model?.versions.length) return createUntrainedState(modelName, importButton);

  const deleteModelButton = createButton(
    "Delete model",
    async () => {
      const warning = `This permanently deletes the model's ${formatQuantity(model.versions.length, "version")} and its examples. Requests for the model will fail.`;
      if (await confirmDeletion(`Delete “${modelName}”?`, warning, () => fetchJson("DELETE", getModelPath(modelName))))
        navigateToView("try");
    },
    "plain danger",
  );

  return [
    createPageHeader(
      "Versions",
      "Each training job creates a version. Switching versions causes no downtime.",
      deleteModelButton,
      importButton,
    ),
    createElement(
      "div",
      { class: "card-grid top-aligned" },
      createCard(
        { title: "History", isWide: model.versions.length === 1 },
        createElement(
          "ol",
          { class: "history" },
          model.versions.toReversed().map((version) => renderHistoryItem(context, version)),
        ),
      ),
      model.versions.length > 1 && createComparisonCard(model, signal),
    ),
  ];
}

/**
 * @param {ViewContext} context
 * @param {Version} versionInfo
 */
function renderHistoryItem(context, versionInfo) {
  const { modelName, refreshView } = context;
  const { version, active: isActive } = versionInfo;
  const versionPath = getVersionPath(modelName, version);
  const summary = `${formatPrimaryMetric(versionInfo.task, versionInfo.metrics) || "Imported"} · ${formatTimestamp(versionInfo.created_at)}`;
  const downloadVersion = async () =>
    downloadBlob(`${modelName}-v${version}.safetensors`, await fetchBlob("GET", `${versionPath}/file`));
  const deleteVersion = async () => {
    const title = `Delete version ${version} of “${modelName}”?`;
    const warning = "The version's model file and report are permanently deleted.";
    if (await confirmDeletion(title, warning, () => fetchJson("DELETE", versionPath))) await refreshView();
  };

  return createElement(
    "li",
    { class: "stack", "aria-label": `Version ${version}` },
    createElement(
      "div",
      { class: "row space-between" },
      createElement(
        "div",
        {},
        createElement(
          "div",
          { class: "row" },
          createElement("h3", {}, `Version ${version}`),
          createStatusBadge(versionInfo),
        ),
        createHint(summary),
      ),
      createActivateButton(context, version),
    ),
    createRejectionNotice(versionInfo),
    createElement(
      "div",
      { class: "row links" },
      createLinkButton("Report", buildViewUrl("report", { model: modelName, version }), "plain"),
      createLinkButton("Try", buildViewUrl("try", { model: modelName, version }), "plain"),
      createButton("Download", downloadVersion, "plain"),
      !isActive && createButton("Delete", deleteVersion, "plain danger"),
    ),
  );
}

/** @param {ViewContext} context */
async function showImportDialog({ modelName, models, refreshView }) {
  const fileInput = createElement("input", { type: "file", required: true });
  const modelNameInput = createModelNameInput(modelName);
  const modelStatusHint = createHint(describeModelStatus(models, modelName));
  modelNameInput.addEventListener("input", () =>
    setChildren(modelStatusHint, describeModelStatus(models, modelNameInput.value)),
  );
  async function importFile() {
    const [file] = fileInput.files ?? [];
    if (file.size === 0) throw new Error(`“${file.name}” is empty.`);
    /** @type {ImportVersionResponse} */
    const { version, activated: isActive } = await fetchJson("POST", `${getModelPath(modelNameInput.value)}/versions`, {
      body: createFileFormData(file),
    });
    showToast(
      createNotice(
        "info",
        `Imported as version ${version} of “${modelNameInput.value}”, which is ${isActive ? "active" : "not active"}.`,
      ),
    );
  }
  const content = [createField("File", fileInput), createField("Model name", modelNameInput), modelStatusHint];
  if (!(await showFormDialog("Import a model file", content, { submitLabel: "Import", onSubmit: importFile }))) return;
  await (modelNameInput.value === modelName
    ? refreshView()
    : navigateToView("versions", { model: modelNameInput.value }));
}
