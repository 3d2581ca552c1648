// The dialogs that permanently erase the examples that contain a search string.

import { getModelPath, sendJson } from "../lib/api.js";
import { createElement } from "../lib/dom.js";
import { listExamples } from "../lib/examples.js";
import { formatQuantity } from "../lib/format.js";
import { confirmDeletion, showFormDialog } from "../ui/dialogs.js";
import { createField, createHint, createNotice, showToast } from "../ui/widgets.js";

/**
 * Prompts for a search string, and then for confirmation with the number of matches. Resolves to whether the user
 * confirmed.
 * @param {string} modelName
 */
export async function showEraseDialog(modelName) {
  const queryInput = createElement("input", { required: true, placeholder: "someone@example.com" });
  let matchCount = 0;
  const countMatches = async () => {
    if (!queryInput.value.trim()) throw new Error("Enter the text to search for.");
    matchCount = (await listExamples(modelName, { q: queryInput.value, limit: 1 })).total;
  };
  const content = [
    createHint("This erases every stored example that contains the search text, and its excerpts in reports."),
    createField("Search text", queryInput),
  ];
  if (
    !(await showFormDialog(`Erase texts from “${modelName}”`, content, {
      submitLabel: "Find matches",
      onSubmit: countMatches,
    }))
  )
    return false;
  const title = `Erase ${formatQuantity(matchCount, "example")} from “${modelName}”?`;
  const warning = `The examples are permanently erased, with any older copies that contain “${queryInput.value}”. Running jobs are cancelled.`;
  return confirmDeletion(title, warning, () => eraseExamples(modelName, queryInput.value), "Erase");
}

/**
 * @param {string} modelName
 * @param {string} searchText
 */
async function eraseExamples(modelName, searchText) {
  /** @type {EraseResponse} */
  const {
    erased: erasedCount,
    versions: affectedVersions,
    unchecked_versions: uncheckedVersions = [],
  } = await sendJson("POST", `${getModelPath(modelName)}/erase`, { contains: searchText });
  const affectedMessage =
    affectedVersions.length > 0 &&
    ` To complete the erasure, retrain and delete the versions that were trained on them: ${affectedVersions.join(", ")}.`;
  const uncheckedMessage =
    uncheckedVersions.length > 0 &&
    ` These versions may also be affected, but their training rows are not stored: ${uncheckedVersions.join(", ")}.`;
  showToast(
    createNotice("info", `Erased ${formatQuantity(erasedCount, "example")}.`, affectedMessage, uncheckedMessage),
  );
}
