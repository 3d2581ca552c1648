// The controls that override how the selected file is parsed. Every change triggers a dry run that updates the preview.

import { ApiError, hasErrorCode, isAbortError } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { TASK_NAMES } from "../lib/format.js";
import { createFileErrorNotice, getAmbiguousOption } from "../ui/file-errors.js";
import {
  buildSelectOptions,
  createButton,
  createField,
  createNotice,
  createSelect,
  renderErrorMessage,
} from "../ui/widgets.js";
import { EMPTY_COLUMN_ROLES, createColumnPicker, getColumnRoles } from "./columns.js";
import { renderCorpusOverview, renderCorpusPreview } from "./preview.js";

/** @type {Record<string, string>} */
const PROMPTS_BY_OPTION = {
  label_column: "Which column contains the labels? Select it under Label.",
  text_column: "Which columns contain the text? Select them under Text.",
  sheet: "Which sheet contains the rows?",
};
const RETRYABLE_ERROR_CODES = ["unreachable", "http", "overloaded"];

/**
 * @param {File} file
 * @param {(options: Record<string, string>) => Promise<CorpusSummary>} requestDryRun
 * @param {(isValid: boolean) => void} onValidityChange
 */
export function createImportOptionsEditor(file, requestDryRun, onValidityChange) {
  /**
   * The server infers any option whose value is empty.
   * @type {Record<string, string>}
   */
  const optionOverrides = {};
  /** @type {Column[]} */
  let columns = [];
  let inferredRoles = EMPTY_COLUMN_ROLES;
  let selectedRoles = EMPTY_COLUMN_ROLES;
  let isMultilabel = false;
  const overviewContainer = createElement("div", { class: "stack" });
  const pickerContainer = createElement("div", { class: "column-picker" });
  const previewContainer = createElement("div", { class: "card-grid" });
  const getOptions = () => ({
    ...optionOverrides,
    text_column: selectedRoles.text.join(","),
    field_columns: selectedRoles.category.join(","),
    label_column: selectedRoles.label.join(","),
  });

  async function refreshPreview() {
    onValidityChange(false);
    try {
      const corpus = await requestDryRun(getOptions());
      const labels = Object.keys(corpus.labels);
      const hasSingleLabel = corpus.task === "classification" && labels.length < 2;
      inferredRoles = getColumnRoles(corpus);
      columns = corpus.columns;
      isMultilabel = corpus.task === "multilabel";
      setChildren(
        overviewContainer,
        renderCorpusOverview(corpus),
        hasSingleLabel &&
          createNotice(
            "warning",
            `Every row has the label “${labels[0]}”, but a model needs two or more. Select another column under Label, unless you are adding these rows to a model's examples.`,
          ),
      );
      setChildren(previewContainer, renderCorpusPreview(corpus));
      onValidityChange(!hasSingleLabel || optionOverrides.mode === "add");
    } catch (error) {
      if (isAbortError(error)) return;
      addCandidateColumns(error);
      setChildren(overviewContainer, renderDryRunError(error));
      setChildren(previewContainer);
    }
    renderColumnPicker();
  }

  /**
   * Adds the candidates in `error` to the column picker, unless they are sheets.
   * @param {unknown} error
   */
  function addCandidateColumns(error) {
    if (!(error instanceof ApiError) || error.option === "sheet" || getAmbiguousOption(error) === "sheet") return;
    columns = [
      ...columns,
      ...error.candidates.filter((candidate) => !columns.some(({ name }) => name === candidate.name)),
    ];
  }

  /** @param {unknown} error */
  function renderDryRunError(error) {
    const ambiguousOption = getAmbiguousOption(error);
    const candidates = error instanceof ApiError ? error.candidates : [];
    if (ambiguousOption === "sheet") {
      const sheetButtons = candidates.map(({ name }) =>
        createButton(name, () => setOption("sheet", (sheetInput.value = name))),
      );
      return [createNotice("info", PROMPTS_BY_OPTION.sheet), createElement("div", { class: "row" }, sheetButtons)];
    }
    if (ambiguousOption)
      return createNotice(
        "info",
        (candidates.length > 0 && PROMPTS_BY_OPTION[ambiguousOption]) || renderErrorMessage(error),
      );
    const isRetryable = RETRYABLE_ERROR_CODES.some((code) => hasErrorCode(error, code));
    return [
      createFileErrorNotice(file, error),
      isRetryable && createElement("div", {}, createButton("Try again", refreshPreview)),
    ];
  }

  function renderColumnPicker() {
    const focusedIndex = [...pickerContainer.querySelectorAll("input")].findIndex(
      (input) => input === document.activeElement,
    );
    setChildren(
      pickerContainer,
      columns.length > 0 &&
        createColumnPicker({
          columns,
          inferredRoles,
          selectedRoles,
          allowsMultipleLabels: isMultilabel || optionOverrides.task === "multilabel",
          onChange(newRoles) {
            selectedRoles = newRoles;
            refreshPreview();
          },
        }),
    );
    pickerContainer.querySelectorAll("input")[focusedIndex]?.focus();
  }

  /**
   * @param {string} optionName
   * @param {string} value
   */
  function setOption(optionName, value) {
    optionOverrides[optionName] = value;
    // The `header` and `sheet` options change the column names, which invalidates the column roles.
    if (optionName === "header" || optionName === "sheet") {
      columns = [];
      inferredRoles = EMPTY_COLUMN_ROLES;
      selectedRoles = EMPTY_COLUMN_ROLES;
    }
    refreshPreview();
  }

  /**
   * @param {string} label
   * @param {string} optionName
   * @param {Record<string, string>} textsByValue
   */
  const createOptionField = (label, optionName, textsByValue) =>
    createField(
      label,
      createSelect(label, buildSelectOptions({ "": "Automatic", ...textsByValue }), "", (value) =>
        setOption(optionName, value),
      ),
    );
  /** @param {string} optionName */
  const createOptionInput = (optionName) =>
    createElement("input", {
      placeholder: "Automatic",
      onchange: (event) => setOption(optionName, event.target.value),
    });
  const sheetInput = createOptionInput("sheet");
  const optionFields = [
    createOptionField("Task", "task", TASK_NAMES),
    createOptionField("First row", "header", { true: "Column names", false: "Data" }),
    createField("Label separator", createOptionInput("label_separator")),
    createField("Sheet", sheetInput),
  ];
  return {
    element: [overviewContainer, pickerContainer],
    previewContainer,
    optionFields,
    getOptions,
    refreshPreview,
    setOption,
  };
}
