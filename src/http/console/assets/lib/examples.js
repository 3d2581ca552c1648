// API calls and accessors for a model's stored examples.

import { appendQuery, fetchJson, getModelPath, sendJson } from "./api.js";
import { formatDecimal } from "./format.js";
import { findActiveVersion } from "./models.js";

/** @param {string} modelName */
export const getExamplesPath = (modelName) => `${getModelPath(modelName)}/examples`;

/**
 * @param {string} modelName
 * @param {import("./api.js").QueryParameters} parameters
 * @param {AbortSignal} [signal]
 * @returns {Promise<ExamplePage>}
 */
export const listExamples = (modelName, parameters, signal) =>
  fetchJson("GET", appendQuery(getExamplesPath(modelName), parameters), { signal });

/**
 * @param {ViewContext} context
 * @returns {Promise<LabelCounts>}
 */
export const fetchLabelCounts = async ({ modelName, model, signal }) =>
  model
    ? fetchJson("GET", `${getModelPath(modelName)}/labels`, { signal })
    : { labels: {}, labelled: 0, unlabelled: 0, renamed: {} };

/**
 * Stores `example` with `target` as its new ground truth.
 * @param {string} modelName
 * @param {ExampleInput} example
 * @param {Target} target
 */
export function saveExample(modelName, example, target) {
  const { id, text, record, origin } = example;
  // Collected texts are a random sample of the traffic, but those that a user selects for labelling are a
  // biased sample.
  const isUserSelected = origin === "collected" && !formatTarget(example) && formatTarget(target);
  const isRandomSample = example.random_sample && !isUserSelected;
  return sendJson("POST", getExamplesPath(modelName), {
    examples: [{ id, text, record, origin, random_sample: isRandomSample, ...target }],
  });
}

/**
 * @param {string} modelName
 * @param {ExampleInput} example
 */
export const deleteExample = (modelName, { id }) =>
  fetchJson("DELETE", `${getExamplesPath(modelName)}/${encodeURIComponent(String(id))}`);

/** @param {ExampleInput} example */
export const getFieldValues = ({ text, record }) => /** @type {FieldValues} */ (record ?? { text });

/** @param {ExampleInput} example */
export const getExampleText = (example) => Object.values(getFieldValues(example)).join("\n");

/**
 * Formats `target` for display. Returns an empty string for an unlabelled example.
 * @param {Target} target
 */
export function formatTarget({ label, labels, value }) {
  if (value != null) return formatDecimal(value);
  return labels ? labels.join(", ") || "No label" : String(label ?? "");
}

/** @param {Target} target */
export const getTargetLabels = ({ label, labels }) => (labels ?? (label == null ? [] : [label])).map(String);

/**
 * Returns the current name of a label that may have been renamed since the active version was trained.
 * @param {Record<string, string>} labelRenames
 * @param {string} label
 */
export const resolveLabelName = (labelRenames, label) =>
  Object.hasOwn(labelRenames, label) ? labelRenames[label] : label;

/**
 * Returns the active version's task, and the union of `extraLabels`, the active version's labels and the examples'
 * labels.
 * @param {ViewContext} context
 * @param {LabelCounts} labelCounts
 * @param {string[]} extraLabels
 * @returns {OutputSchema}
 */
export function buildOutputSchema({ model }, labelCounts, extraLabels = []) {
  const activeVersion = findActiveVersion(model);
  const resolvedLabels = [...extraLabels, ...(activeVersion?.labels ?? [])].map((label) =>
    resolveLabelName(labelCounts.renamed, label),
  );
  return {
    task: activeVersion?.task ?? "classification",
    labels: [...new Set([...resolvedLabels, ...Object.keys(labelCounts.labels)])],
  };
}

/**
 * Returns the labels with their example counts, in descending order of count.
 * @param {Record<string, number>} countsByLabel
 */
export const sortLabelsByCount = (countsByLabel) =>
  Object.entries(countsByLabel)
    .map(([label, count]) => ({ label, count }))
    .sort((a, b) => b.count - a.count);
