// The cards that display a training job's progress and result.

import { fetchJson, hasErrorCode, pollUntilAborted } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { formatTimestamp } from "../lib/format.js";
import { areVersionsComparable, getPrimaryMetric, isSignificantlyBetter } from "../lib/metrics.js";
import { findVersion } from "../lib/models.js";
import { buildViewUrl } from "../lib/route.js";
import { renderMetrics } from "../report/metrics.js";
import { createActivateButton, createRejectionNotice } from "../ui/versions.js";
import {
  createButton,
  createCard,
  createErrorNotice,
  createHint,
  createLinkButton,
  createNotice,
  createWarningNotices,
  showToast,
} from "../ui/widgets.js";

const POLL_INTERVAL_MS = 300;

/** @param {Job} job */
export const isJobInProgress = ({ state }) => state === "queued" || state === "running";

/** @param {string} jobId */
export const getJobPath = (jobId) => `/jobs/${encodeURIComponent(jobId)}`;

/**
 * Polls `job` and displays its progress. Calls `onFinish` when the job reaches a terminal state.
 * @param {Job} job
 * @param {AbortSignal} signal
 * @param {(job: Job) => unknown} onFinish
 */
export function createJobProgressCard(job, signal, onFinish) {
  const progressBar = createElement("progress", { "aria-label": "Training" });
  const stageHint = createHint();
  const errorContainer = createElement("div");
  /** @param {Job} latestJob */
  function renderProgress({ progress, stage }) {
    progressBar.value = progress;
    setChildren(stageHint, `${Math.floor(100 * progress)}% · ${stage}`);
  }
  renderProgress(job);

  const pollController = new AbortController();
  pollUntilAborted(POLL_INTERVAL_MS, AbortSignal.any([signal, pollController.signal]), async () => {
    try {
      const latestJob = await fetchJson("GET", getJobPath(job.id), { signal });
      setChildren(errorContainer);
      if (isJobInProgress(latestJob)) return renderProgress(latestJob);
      pollController.abort();
      await onFinish(latestJob);
    } catch (error) {
      // Polling continues after a network error, because the job may still be running on the server.
      setChildren(errorContainer, createErrorNotice(error));
    }
  });

  const cancelButton = createButton("Cancel", () => cancelJob(job.id));
  return createCard(
    {
      title: `Training ${job.model}`,
      description: "Training continues if you leave this page.",
      actions: cancelButton,
    },
    progressBar,
    stageHint,
    errorContainer,
  );
}

/** @param {string} jobId */
async function cancelJob(jobId) {
  /** @type {Job | undefined} */
  const updatedJob = await fetchJson("DELETE", getJobPath(jobId)).catch((error) => {
    if (!hasErrorCode(error, "job_finished")) throw error;
  });
  if (!updatedJob || updatedJob.state === "succeeded")
    showToast(createNotice("warning", "The job could not be cancelled, because it had already finished."));
}

/**
 * @param {ViewContext} staleContext
 * @param {Job} job
 * @param {Child} [actions]
 */
export async function createJobResultCard(staleContext, job, actions) {
  const { model: modelName, version, state, error, metrics } = job;
  const description = `${modelName} · ${formatTimestamp(job.updated_at)}`;
  if (version == null) {
    const title = state === "cancelled" ? "Training was cancelled" : "Training failed";
    return createCard(
      { title, description, actions },
      state === "failed" && createErrorNotice(error),
      createHint("No version was created, and the model is unchanged."),
    );
  }
  // The model list is fetched again, because the job may have finished after `staleContext` was loaded.
  /** @type {ModelList} */
  const { models } = await fetchJson("GET", "/models", { signal: staleContext.signal });
  const model = models.find(({ name }) => name === modelName);
  const newVersion = findVersion(model, version);
  const previousVersion = model?.versions.findLast((candidate) => candidate.version < version && candidate.metrics);
  const statusText = newVersion ? (newVersion.active ? "is active" : "is saved, but not active") : "was deleted";
  return createCard(
    { title: `Version ${version} ${statusText}`, description, actions },
    newVersion && createRejectionNotice(newVersion),
    newVersion && metrics && [renderMetrics(newVersion.task, metrics), renderMetricChange(previousVersion, newVersion)],
    job.pretrained && createHint(job.pretrained.note),
    createWarningNotices(
      job.warnings.filter((warning) => warning !== job.held_back),
      job.corpus,
    ),
    newVersion &&
      createElement(
        "div",
        { class: "row" },
        createLinkButton("See the report", buildViewUrl("report", { model: modelName, version }), "primary"),
        createLinkButton("Try this version", buildViewUrl("try", { model: modelName, version })),
        createActivateButton({ ...staleContext, modelName, model }, version),
      ),
  );
}

/**
 * @param {Version | undefined} previousVersion
 * @param {Version} newVersion
 */
function renderMetricChange(previousVersion, newVersion) {
  if (!previousVersion?.metrics || !newVersion.metrics) return null;
  if (!areVersionsComparable(previousVersion, newVersion))
    return createHint(`Version ${previousVersion.version} has different labels, so its metrics are not comparable.`);
  const { key, name, formatValue } = getPrimaryMetric(newVersion.task);
  const previousValue = formatValue(previousVersion.metrics[key] ?? 0);
  const newValue = formatValue(newVersion.metrics[key] ?? 0);
  const significanceMessage = isSignificantlyBetter(newVersion.metrics, previousVersion.metrics)
    ? "That is a significant improvement."
    : isSignificantlyBetter(previousVersion.metrics, newVersion.metrics)
      ? "That is significantly worse, although each version was evaluated on its own rows."
      : "The change is not statistically significant at this sample size.";
  return createNotice(
    "info",
    `${name} was ${previousValue} in version ${previousVersion.version}, and is ${newValue} now. `,
    previousValue !== newValue && significanceMessage,
  );
}
