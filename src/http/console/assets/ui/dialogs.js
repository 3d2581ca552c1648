// Modal dialogs: a generic form, a deletion confirmation and the sign-in form.

import { fetchCaller } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { isValidTokenFormat, serverInfo, setToken } from "../lib/session.js";
import { createButton, createErrorNotice, createField, createHint } from "./widgets.js";

/**
 * Resolves to true once the form is submitted and `onSubmit` succeeds, or to false if the dialog is dismissed.
 * If `onSubmit` throws, the dialog stays open and displays the error.
 * @param {string} title
 * @param {Child} content
 * @param {{submitLabel: string, isDestructive?: boolean, onSubmit?: () => unknown}} options
 * @returns {Promise<boolean>}
 */
export function showFormDialog(title, content, { submitLabel, isDestructive, onSubmit }) {
  const dialog = createElement("dialog", { "aria-label": title });
  const errorContainer = createElement("div");
  const submitButton = createElement(
    "button",
    { class: isDestructive ? "button danger" : "button primary" },
    submitLabel,
  );
  /** @param {SubmitEvent} event */
  const handleSubmit = async (event) => {
    event.preventDefault();
    if (submitButton.disabled) return;
    submitButton.disabled = true;
    try {
      await onSubmit?.();
      dialog.close("submitted");
    } catch (error) {
      setChildren(errorContainer, createErrorNotice(error));
    }
    submitButton.disabled = false;
  };
  const buttonRow = createElement(
    "div",
    { class: "row justify-end" },
    createButton("Cancel", () => dialog.close()),
    submitButton,
  );
  setChildren(
    dialog,
    createElement(
      "form",
      { class: "stack", onsubmit: handleSubmit },
      createElement("h2", {}, title),
      content,
      errorContainer,
      buttonRow,
    ),
  );
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "submitted");
    }),
  );
}

/** Closes all dialogs. Navigation calls this function, because a dialog acts on the view that opened it. */
export const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());

/**
 * @param {string} title
 * @param {string} warning
 * @param {() => unknown} onConfirm
 */
export const confirmDeletion = (title, warning, onConfirm, submitLabel = "Delete") =>
  showFormDialog(title, createHint(warning), { submitLabel, isDestructive: true, onSubmit: onConfirm });

export function showSignInDialog() {
  const tokenInput = createElement("input", { type: "password", required: true, autocomplete: "current-password" });
  const hint =
    serverInfo.has_admin_routes &&
    createHint(
      "Open the link that ",
      createElement("code", {}, "termwise serve"),
      " printed, or paste the token from the ",
      createElement("code", {}, "admin-token"),
      " file. The server log has the file's path.",
    );

  async function submitToken() {
    const bearerToken = tokenInput.value.trim();
    if (!isValidTokenFormat(bearerToken) || !(await fetchCaller({ bearerToken })).role)
      throw new Error("The token or key is invalid.");
    setToken(bearerToken);
  }
  const fieldLabel = serverInfo.has_admin_routes ? "Admin token or key" : "Prediction key";
  return showFormDialog("Sign in", [hint, createField(fieldLabel, tokenInput)], {
    submitLabel: "Sign in",
    onSubmit: submitToken,
  });
}
