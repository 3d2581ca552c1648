// The Train view: file selection and recent jobs, or the status of one job.

import { fetchJson, pollUntilAborted } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { formatCount, formatTimestamp } from "../lib/format.js";
import { formatPrimaryMetric } from "../lib/metrics.js";
import { buildViewUrl } from "../lib/route.js";
import { renderTable } from "../ui/table.js";
import {
  createBadge,
  createCard,
  createHint,
  createLinkButton,
  createPageHeader,
  createTruncatedText,
} from "../ui/widgets.js";
import { createTrainingForm } from "./form.js";
import { createJobProgressCard, createJobResultCard, getJobPath, isJobInProgress } from "./job.js";

const BADGE_VARIANTS_BY_STATE = /** @type {const} */ ({
  queued: "",
  running: "info",
  succeeded: "success",
  failed: "error",
  cancelled: "",
});
const POLL_INTERVAL_MS = 2000;

/**
 * The form for the selected file. It is retained until its training job succeeds.
 * @type {ReturnType<typeof createTrainingForm> | undefined}
 */
let pendingForm;

/** @param {ViewContext} context */
export async function renderTrainView(context) {
  const header = createPageHeader(
    "Train",
    "Upload labelled texts. The columns, task and hyperparameters are selected automatically.",
  );
  const jobId = context.query.get("job");
  return [header, jobId ? await renderJobStatus(context, jobId) : await renderFileSelection(context)];
}

/**
 * @param {ViewContext} context
 * @param {string} jobId
 */
async function renderJobStatus(context, jobId) {
  const { signal, refreshView } = context;
  /** @type {Job} */
  const job = await fetchJson("GET", getJobPath(jobId), { signal });
  if (isJobInProgress(job)) return createJobProgressCard(job, signal, refreshView);
  const backButtonLabel =
    pendingForm?.getLastJobId() === jobId && job.state !== "succeeded" ? "Back to the file" : "Train on a file";
  return createJobResultCard(
    context,
    job,
    createLinkButton(backButtonLabel, buildViewUrl("train", { model: job.model }), "plain"),
  );
}

/** @param {ViewContext} context */
async function renderFileSelection(context) {
  const { modelName, signal, refreshView } = context;
  const container = createElement("div", { class: "stack" });
  const dropzone = createDropzone(signal, (files) => {
    if (!files?.length || container.querySelector("fieldset:disabled")) return;
    pendingForm = createTrainingForm(context, files[0], () => {
      pendingForm = undefined;
      return refreshView();
    });
    setChildren(container, pendingForm.renderForm(context));
    container.querySelector("button")?.focus();
  });

  const jobsContainer = createElement("div");
  let renderedJobsKey = "";
  async function loadRecentJobs() {
    /** @type {JobList} */
    const { jobs } = await fetchJson("GET", "/jobs?limit=20", { signal });
    const jobsKey = jobs.map((job) => job.id + job.state).join();
    if (jobsKey !== renderedJobsKey) setChildren(jobsContainer, createRecentJobsCard(jobs, context.models));
    renderedJobsKey = jobsKey;
    return jobs;
  }
  const submittedJob = (await loadRecentJobs()).find((job) => job.id === pendingForm?.getLastJobId());
  if (submittedJob?.state === "succeeded") pendingForm = undefined;
  pollUntilAborted(POLL_INTERVAL_MS, signal, async () => jobsContainer.isConnected && loadRecentJobs().catch(() => {}));
  const labellingHint = createHint(
    "No labels yet? ",
    createElement("a", { href: buildViewUrl("label", { model: modelName }) }, "Label your texts here"),
    ".",
  );
  const isTraining = submittedJob && isJobInProgress(submittedJob);
  setChildren(
    container,
    pendingForm && !isTraining ? pendingForm.renderForm(context) : [dropzone, labellingHint, jobsContainer],
  );
  return container;
}

/**
 * @param {AbortSignal} signal
 * @param {(files: FileList | null | undefined) => void} onSelectFiles
 */
function createDropzone(signal, onSelectFiles) {
  const dropzone = createElement(
    "label",
    { class: "dropzone" },
    createElement("input", { type: "file", onchange: (event) => onSelectFiles(event.target.files) }),
    createElement("strong", {}, "Drop a file here"),
    createElement("span", { class: "button" }, "Choose a file"),
    createElement(
      "span",
      { class: "text-muted" },
      "CSV, Excel, JSON, Parquet, email or a labelling tool's export, optionally compressed",
    ),
  );

  // The listeners are on the window, because the browser navigates to a file that is dropped outside the drop zone.
  for (const eventType of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(
      eventType,
      (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        dropzone.classList.toggle("drag-over", eventType === "dragover");
        if (eventType === "drop") onSelectFiles(event.dataTransfer.files);
      },
      { signal },
    );
  }
  return dropzone;
}

/**
 * The active version is checked first, because a version that the promotion gate rejected may have been promoted
 * manually.
 * @param {Job} job
 * @param {ModelSummary[]} models
 */
function createJobStateBadge({ state, model: modelName, version, held_back: rejectionReason }, models) {
  if (version != null && models.some(({ name, active }) => name === modelName && active === version))
    return createBadge("active", "success");
  return rejectionReason ? createBadge("not promoted", "warning") : createBadge(state, BADGE_VARIANTS_BY_STATE[state]);
}

/**
 * @param {Job[]} jobs
 * @param {ModelSummary[]} models
 */
const createRecentJobsCard = (jobs, models) =>
  createCard(
    { title: "Recent jobs" },
    renderTable(
      jobs,
      [
        {
          header: "Started",
          renderCell: (job) =>
            createElement(
              "a",
              { href: buildViewUrl("train", { model: job.model, job: job.id }) },
              formatTimestamp(job.created_at),
            ),
        },
        { header: "Model", renderCell: (job) => createTruncatedText(job.model) },
        { header: "State", renderCell: (job) => createJobStateBadge(job, models) },
        { header: "Version", type: "number", renderCell: (job) => job.version },
        { header: "Rows", type: "number", renderCell: (job) => job.corpus && formatCount(job.corpus.rows_used) },
        { header: "Result", type: "number", renderCell: (job) => formatPrimaryMetric(job.corpus?.task, job.metrics) },
      ],
      6,
    ),
  );
