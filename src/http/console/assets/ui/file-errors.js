// Error messages for uploaded files that the server could not parse.

import { ApiError } from "../lib/api.js";
import { createErrorNotice, createNotice } from "./widgets.js";

/** @type {Record<string, string>} */
const MEDIA_TYPE_DESCRIPTIONS = { image: "an image", audio: "an audio file", video: "a video" };

/**
 * @param {File} file
 * @param {unknown} error
 */
export function createFileErrorNotice(file, error) {
  const mediaDescription = MEDIA_TYPE_DESCRIPTIONS[file.type.split("/")[0]];
  const hint = "Choose a file with a text in each row, such as a spreadsheet saved as CSV.";
  if (file.size === 0) return createNotice("error", `“${file.name}” is empty. `, hint);
  if (mediaDescription && error instanceof ApiError && error.code !== "unreachable") {
    return createNotice("error", `“${file.name}” is ${mediaDescription}. `, hint);
  }
  return createErrorNotice(error);
}

/**
 * Returns the name of the option that the user must set to resolve an `ambiguous_corpus` error.
 * @param {unknown} error
 */
export function getAmbiguousOption(error) {
  if (!(error instanceof ApiError) || error.code !== "ambiguous_corpus") return;
  return error.parts?.flatMap((part) => ("option" in part ? [part.option] : []))[0];
}
