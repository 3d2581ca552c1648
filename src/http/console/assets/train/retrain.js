// Retrains a model on its stored examples.

import { appendQuery, fetchJson } from "../lib/api.js";
import { navigateToView } from "../lib/route.js";
import { createButton } from "../ui/widgets.js";

/**
 * @param {string} modelName
 * @returns {Promise<Job>}
 */
export const startRetrainJob = (modelName) =>
  fetchJson("POST", appendQuery("/train", { model: modelName, source: "examples" }));

/** @param {ViewContext} context */
export const createRetrainButton = ({ modelName }) =>
  createButton(
    "Retrain",
    async () => navigateToView("train", { model: modelName, job: (await startRetrainJob(modelName)).id }),
    "primary",
  );
