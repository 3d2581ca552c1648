// The API keys card: create, list and revoke the keys that can access a model.

import { fetchCaller, fetchJson, getModelPath, sendJson } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { formatTimestamp } from "../lib/format.js";
import { confirmDeletion, showFormDialog } from "../ui/dialogs.js";
import { renderTable } from "../ui/table.js";
import {
  buildSelectOptions,
  createButton,
  createCard,
  createField,
  createHint,
  createNotice,
  createSelect,
  createTruncatedText,
} from "../ui/widgets.js";
import { createNumberInput, readNumberInput } from "./editors.js";

const ROLE_NAMES = { teach: "Predict and give feedback", predict: "Predict only", admin: "Admin" };

/** @param {ViewContext} context */
export async function createApiKeysCard({ modelName, signal }) {
  const keysContainer = createElement("div", { class: "stack" });
  const newKeyContainer = createElement("div");

  async function loadKeys() {
    /** @type {[ApiKeyList, Caller]} */
    const [{ keys }, { models }] = await Promise.all([fetchJson("GET", "/keys", { signal }), fetchCaller({ signal })]);
    const modelKeys = keys.filter((key) => key.models.includes(modelName) || key.models.includes("*"));
    const requiresKey = models.some((model) => model.name === modelName && model.closed);
    const canRemoveRequirement =
      requiresKey && !modelKeys.some((key) => key.role === "predict" && key.models.includes(modelName));
    setChildren(
      keysContainer,
      requiresKey &&
        createElement(
          "div",
          { class: "row" },
          createHint(`“${modelName}” requires an API key.`),
          canRemoveRequirement && createButton("Remove requirement…", removeKeyRequirement, "plain"),
        ),
      renderTable(
        modelKeys,
        [
          { header: "Name", renderCell: (key) => createTruncatedText(key.name) },
          { header: "Role", renderCell: (key) => [ROLE_NAMES[key.role], !key.explain && ", no explanations"] },
          {
            header: "Models",
            renderCell: (key) => createTruncatedText(key.models.includes("*") ? "All" : key.models.join(", ")),
          },
          { header: "Requests per second", type: "number", renderCell: (key) => key.rate_per_second ?? "Unlimited" },
          { header: "Created", renderCell: (key) => formatTimestamp(key.created_at) },
          { header: "Actions", renderCell: (key) => createButton("Revoke", () => revokeKey(key), "plain danger") },
        ],
        10,
        "This model has no API keys.",
      ),
    );
  }

  async function showCreateKeyDialog() {
    const nameInput = createElement("input", { required: true, placeholder: "Help desk" });
    const roleWarning = createHint();
    const roleSelect = createSelect("Role", buildSelectOptions(ROLE_NAMES), "teach", (role) =>
      setChildren(
        roleWarning,
        role === "predict" && `“${modelName}” will then require an API key. Requests without one will be rejected.`,
      ),
    );
    const explanationsSelect = createSelect(
      "Explanations",
      buildSelectOptions({ yes: "Show the terms", "": "Hide the terms" }),
      "yes",
    );
    const rateLimitInput = createNumberInput(undefined, { min: 0.001, placeholder: "Unlimited" });
    async function createKey() {
      /** @type {CreateKeyResponse} */
      const { key } = await sendJson("POST", "/keys", {
        name: nameInput.value,
        role: roleSelect.value,
        models: [modelName],
        explain: roleSelect.value === "admin" || Boolean(explanationsSelect.value),
        rate_per_second: readNumberInput(rateLimitInput),
      });
      setChildren(
        newKeyContainer,
        createNotice(
          "info",
          "Copy this key now. It will not be shown again: ",
          createElement("code", { class: "api-key" }, key),
        ),
      );
    }
    const content = [
      createField("Name", nameInput),
      createField("Role", roleSelect),
      roleWarning,
      createField("Explanations", explanationsSelect),
      createField("Requests per second", rateLimitInput),
    ];
    if (
      await showFormDialog(`Create an API key for “${modelName}”`, content, {
        submitLabel: "Create",
        onSubmit: createKey,
      })
    )
      await loadKeys();
  }

  /** @param {ApiKeyInfo} key */
  async function revokeKey(key) {
    const warning = "Within seconds, requests with this key will be rejected for all of its models.";
    if (
      !(await confirmDeletion(`Revoke “${key.name}”?`, warning, () => fetchJson("DELETE", `/keys/${key.id}`), "Revoke"))
    )
      return;
    setChildren(newKeyContainer);
    await loadKeys();
  }

  async function removeKeyRequirement() {
    const onSubmit = () => fetchJson("POST", `${getModelPath(modelName)}/open`);
    const title = `Remove the API key requirement from “${modelName}”?`;
    const hint = createHint("Clients will no longer need a key for this model.");
    if (await showFormDialog(title, hint, { submitLabel: "Remove", onSubmit })) await loadKeys();
  }

  await loadKeys();
  const description = "Create one key per team or application, so that each can be revoked separately.";
  return createCard(
    { title: "API keys", description, actions: createButton("Create key…", showCreateKeyDialog) },
    newKeyContainer,
    keysContainer,
  );
}
