// The HTTP client. URLs are relative, so that the console works behind a reverse proxy's path prefix.

import { getToken } from "./session.js";

/**
 * @typedef {object} RequestOptions
 * @property {string | FormData} [body]
 * @property {string} [mediaType]
 * @property {string} [bearerToken] Overrides the session's token.
 * @property {AbortSignal} [signal]
 * @property {(fraction: number) => void} [onUploadProgress]
 */

/** @typedef {Record<string, string | number | null | undefined>} QueryParameters */

export class ApiError extends Error {
  /** @param {ApiErrorBody} errorBody */
  constructor({ code, message, option, parts, candidates = [] }) {
    super(message);
    this.code = code;
    this.option = option;
    this.parts = parts;
    this.candidates = candidates;
  }
}

/**
 * @param {unknown} error
 * @param {string} code
 */
export const hasErrorCode = (error, code) => error instanceof ApiError && error.code === code;

/** @param {unknown} error */
export const isAbortError = (error) => error instanceof DOMException && error.name === "AbortError";

/**
 * Resolves to the response for any status code. Uses XMLHttpRequest because `fetch` does not report upload progress.
 * @param {string} method
 * @param {string} path
 * @param {RequestOptions} options
 * @returns {Promise<{status: number, body: Blob}>}
 */
function sendRequest(method, path, { body, mediaType, bearerToken = getToken() ?? "", signal, onUploadProgress } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abortRequest = () => request.abort();
    request.open(method, `.${path}`);
    request.responseType = "blob";
    if (bearerToken) request.setRequestHeader("Authorization", `Bearer ${bearerToken}`);
    if (mediaType) request.setRequestHeader("Content-Type", mediaType);
    if (onUploadProgress) request.upload.onprogress = (event) => onUploadProgress(event.loaded / event.total);
    request.onload = () => resolve({ status: request.status, body: request.response });
    request.onabort = () => reject(signal?.reason);
    request.onerror = () => {
      const uploadHint =
        body instanceof FormData ? " The file may be too large, or may have been modified since you selected it." : "";
      reject(new ApiError({ code: "unreachable", message: `The server did not respond.${uploadHint}` }));
    };
    request.onloadend = () => signal?.removeEventListener("abort", abortRequest);
    signal?.addEventListener("abort", abortRequest);
    request.send(body);
  });
}

/**
 * Resolves to the body of a successful response, and throws an `ApiError` for any other status code.
 * @param {string} method
 * @param {string} path
 * @param {RequestOptions} [options]
 */
export async function fetchBlob(method, path, options) {
  const { status, body } = await sendRequest(method, path, options);
  if (status < 300) return body;
  // An error response from a reverse proxy does not have the API's JSON format.
  const errorBody = body.type === "application/json" && JSON.parse(await body.text()).error;
  throw new ApiError(
    errorBody?.message ? errorBody : { code: "http", message: `The server responded with status ${status}.` },
  );
}

/**
 * @param {string} method
 * @param {string} path
 * @param {RequestOptions} [options]
 * @returns {Promise<any>}
 */
export async function fetchJson(method, path, options) {
  const body = await fetchBlob(method, path, options);
  return JSON.parse((await body.text()) || "null");
}

/**
 * @param {string} method
 * @param {string} path
 * @param {unknown} payload
 * @param {AbortSignal} [signal]
 */
export const sendJson = (method, path, payload, signal) =>
  fetchJson(method, path, { body: JSON.stringify(payload), mediaType: "application/json", signal });

/**
 * Appends `parameters` to `path` as a query string, omitting null and empty values.
 * @param {string} path
 * @param {QueryParameters} parameters
 */
export function appendQuery(path, parameters) {
  const entries = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return entries.length ? `${path}?${new URLSearchParams(entries.map(([key, value]) => [key, String(value)]))}` : path;
}

/**
 * @param {RequestOptions} options
 * @returns {Promise<Caller>}
 */
export const fetchCaller = (options) => fetchJson("GET", "/console/caller.json", options);

/** @param {number} delayMs */
export const sleep = (delayMs) => new Promise((resolve) => setTimeout(resolve, delayMs));

/**
 * Calls `callback` after each delay of `intervalMs` until `signal` aborts. Skips the call while the tab is hidden.
 * @param {number} intervalMs
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} callback
 */
export async function pollUntilAborted(intervalMs, signal, callback) {
  while (!signal.aborted) {
    await sleep(intervalMs);
    if (!signal.aborted && !document.hidden) await callback();
  }
}

/**
 * Sets `watch: false`, because the console's predictions are not production traffic and would bias the monitoring
 * metrics.
 * @param {PredictRequest} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<Prediction>}
 */
export const fetchPrediction = (request, signal) => sendJson("POST", "/predict", { ...request, watch: false }, signal);

/** @param {string} modelName */
export const getModelPath = (modelName) => `/models/${encodeURIComponent(modelName)}`;

/**
 * @param {string} modelName
 * @param {number} version
 */
export const getVersionPath = (modelName, version) => `${getModelPath(modelName)}/versions/${version}`;

/**
 * @param {string} modelName
 * @param {number} version
 */
export const activateVersion = (modelName, version) =>
  sendJson("PUT", `${getModelPath(modelName)}/active`, { version });

/** @param {File} file */
export function createFileFormData(file) {
  const formData = new FormData();
  formData.append("file", file);
  return formData;
}

/**
 * Returns a function that creates an abort signal and aborts the previous one, so that only the latest request
 * completes.
 * @param {AbortSignal} parentSignal
 */
export function createSignalFactory(parentSignal) {
  let controller = new AbortController();
  return () => {
    controller.abort();
    controller = new AbortController();
    return AbortSignal.any([parentSignal, controller.signal]);
  };
}
