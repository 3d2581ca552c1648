// The queue of texts to label. Labels are saved sequentially in the background, so that keyboard input is never
// blocked.

import { createSignalFactory, fetchPrediction, sendJson, sleep } from "../lib/api.js";
import { deleteExample, getExampleText, listExamples, resolveLabelName, saveExample } from "../lib/examples.js";

/**
 * @typedef {{example: ExampleInput, suggestion?: Prediction, origin: ExampleOrigin, isRandomSample: boolean}} QueueItem
 */

/** Active learning selects each batch from a random sample of this many unlabelled examples. */
const CANDIDATE_POOL_SIZE = 2000;
const MAX_CANDIDATE_LENGTH = 2000;
const BATCH_SIZE = 20;
const RETRY_DELAYS_MS = [500, 2000, 8000];

/**
 * @param {ViewContext} context
 * @param {(error: unknown) => void} onSaveError Called after a save fails and its item returns to the front of the queue.
 */
export function createLabellingQueue({ modelName, signal }, onSaveError) {
  /** @type {QueueItem[]} */
  let pendingItems = [];
  /**
   * The entry of a skipped item has no `target`.
   * @type {{item: QueueItem, target?: Target}[]}
   */
  const undoStack = [];
  /** @type {Promise<unknown>} */
  let lastWrite = Promise.resolve();
  let pendingWriteCount = 0;
  const createRequestSignal = createSignalFactory(signal);
  addEventListener("beforeunload", (event) => pendingWriteCount > 0 && event.preventDefault(), { signal });

  /**
   * @param {() => Promise<unknown>} performWrite
   * @param {() => void} [revertState] Called if the write fails.
   */
  function enqueueWrite(performWrite, revertState) {
    pendingWriteCount += 1;
    lastWrite = lastWrite
      .then(performWrite)
      .catch((error) => {
        revertState?.();
        onSaveError(error);
      })
      .finally(() => (pendingWriteCount -= 1));
  }

  return {
    undoStack,
    getCurrentItem: () => pendingItems.at(0),
    waitForWrites: () => lastWrite,

    /**
     * @param {{isRandomSample: boolean, activeVersion: Version | undefined, labelRenames: Record<string, string>}} options
     */
    async loadBatch({ isRandomSample, activeVersion, labelRenames }) {
      const requestSignal = createRequestSignal();
      // The queue is cleared first, so that items requeued by an undo or a failed save precede the new batch.
      pendingItems = [];
      await lastWrite;
      const excludedIds = new Set(
        [...pendingItems, ...undoStack.map(({ item }) => item)].map(({ example }) => example.id),
      );
      const page = await listExamples(
        modelName,
        { labelled: "false", sample: "true", limit: CANDIDATE_POOL_SIZE },
        requestSignal,
      );
      const candidates = page.examples.filter(({ id }) => !excludedIds.has(id));
      let batch = candidates.slice(0, BATCH_SIZE);
      /** @type {Prediction[]} */
      let suggestions = [];
      if (!isRandomSample && candidates.length > 0) {
        batch = await selectInformativeExamples(modelName, candidates, requestSignal);
        if (activeVersion) {
          suggestions = await Promise.all(
            batch.map((example) => fetchSuggestion(modelName, activeVersion, labelRenames, example, requestSignal)),
          );
        }
      }
      // The origin `picked` records selection bias, which arises only from uncertainty sampling by an active version.
      const origin = activeVersion && !isRandomSample ? "picked" : "upload";
      requestSignal.throwIfAborted();
      pendingItems.push(
        ...batch.map(
          (example, index) =>
            /** @type {QueueItem} */ ({ example, suggestion: suggestions[index], origin, isRandomSample }),
        ),
      );
    },

    /**
     * Dequeues the current item and saves `target` as its ground truth. Skips the item if `target` is undefined.
     * @param {Target} [target]
     */
    completeItem(target) {
      const item = pendingItems.shift();
      if (!item) return;
      const undoEntry = { item, target };
      undoStack.push(undoEntry);
      if (!target) return;
      const requeueItem = () => {
        if (undoStack.includes(undoEntry))
          pendingItems.unshift(undoStack.splice(undoStack.indexOf(undoEntry), 1)[0].item);
      };
      enqueueWrite(
        () =>
          saveExample(modelName, { ...item.example, origin: item.origin, random_sample: item.isRandomSample }, target),
        requeueItem,
      );
    },

    undoLastItem() {
      const undoEntry = undoStack.pop();
      if (!undoEntry) return;
      const { example } = undoEntry.item;
      pendingItems.unshift(undoEntry.item);
      // Saving an example without a label does not clear its stored label, so the example is deleted first.
      if (undoEntry.target)
        enqueueWrite(() => deleteExample(modelName, example).then(() => restoreUnlabelledExample(modelName, example)));
    },
  };
}

/**
 * Returns the batch of `candidates` that the server's active learning selects.
 * @param {string} modelName
 * @param {ExampleInput[]} candidates
 * @param {AbortSignal} signal
 */
async function selectInformativeExamples(modelName, candidates, signal) {
  const texts = candidates.map((example) => getExampleText(example).slice(0, MAX_CANDIDATE_LENGTH).toWellFormed());
  /** @type {SampleSelectionResponse} */
  const { results } = await sendJson(
    "POST",
    "/worth-labelling",
    { model: modelName, texts, count: BATCH_SIZE },
    signal,
  );
  return results.map(({ index }) => candidates[index]);
}

/**
 * Saves a deleted example without a label. Retries with backoff, because the page holds the only copy of the text.
 * @param {string} modelName
 * @param {ExampleInput} example
 */
async function restoreUnlabelledExample(modelName, example) {
  for (const delayMs of RETRY_DELAYS_MS) {
    if (await saveExample(modelName, example, {}).catch(() => false)) return;
    await sleep(delayMs);
  }
  await saveExample(modelName, example, {});
}

/**
 * Returns the active version's prediction for `example`, with `labelRenames` applied.
 * @param {string} modelName
 * @param {Version} activeVersion
 * @param {Record<string, string>} labelRenames
 * @param {ExampleInput} example
 * @param {AbortSignal} signal
 * @returns {Promise<Prediction>}
 */
async function fetchSuggestion(modelName, { version, labels, columns = [] }, labelRenames, example, signal) {
  const { record } = example;
  const modelInput =
    record && columns.some((column) => Object.hasOwn(record, column)) ? { record } : { text: getExampleText(example) };
  const prediction = await fetchPrediction(
    { model: modelName, version, ...modelInput, top_terms: 30, offsets: "utf16" },
    signal,
  );
  /** @param {string} label */
  const renameLabel = (label) => resolveLabelName(labelRenames, label);
  // The order is ascending, so that a merged label retains the highest probability among its source labels.
  const probabilityEntries = Object.entries(prediction.probabilities ?? {}).sort(
    ([, left], [, right]) => left - right,
  );
  // The fallback label is not a valid training label, so it is never suggested.
  return {
    ...prediction,
    label: prediction.label && renameLabel(prediction.explained ?? prediction.label),
    labels: prediction.labels?.filter((label) => labels.includes(label)).map(renameLabel),
    probabilities: Object.fromEntries(
      probabilityEntries.map(([label, probability]) => [renameLabel(label), probability]),
    ),
  };
}
