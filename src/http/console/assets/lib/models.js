// Lookups in a model's version list.

/**
 * @param {ModelSummary | undefined} model
 * @param {number | undefined} versionNumber
 */
export const findVersion = (model, versionNumber) => model?.versions.find(({ version }) => version === versionNumber);

/** @param {ModelSummary | undefined} model */
export const findActiveVersion = (model) => model?.versions.find(({ active }) => active);
