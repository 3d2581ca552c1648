// Starts Swagger UI. Admin examples target a sandbox model, and requests that modify another model need confirmation.

import { fetchJson } from "./lib/api.js";
import { getToken, signInFromLink } from "./lib/session.js";

const SANDBOX_MODEL = "example";

signInFromLink();

const baseUrl = new URL(".", location.href);
/** @type {OpenApi.Document} */
const spec = await fetchJson("GET", "/console/openapi.json");
const adminOperations = Object.values(spec.paths)
  .flatMap(Object.values)
  .filter((operation) => operation.security?.[0].adminToken);
for (const operation of adminOperations) {
  for (const parameter of operation.parameters ?? []) {
    if (["name", "model"].includes(parameter.name)) parameter.example = SANDBOX_MODEL;
  }
  const exampleBody = operation.requestBody?.content["application/json"]?.example;
  if (exampleBody?.model) exampleBody.model = SANDBOX_MODEL;
  if (exampleBody?.models) exampleBody.models = [SANDBOX_MODEL];
}

/**
 * Returns the name of the model that `request` would modify, or null if it modifies none.
 * @param {Swagger.Request} request
 */
function getModifiedModel({ method, url, body }) {
  const { pathname, searchParams } = new URL(url, baseUrl);
  const [resource, modelName] = pathname.slice(baseUrl.pathname.length).split("/");
  /** @param {string} name */
  const getParameter = (name) => searchParams.get(name) ?? (body instanceof FormData ? body.get(name) : null);
  if (method === "GET") return null;
  if (resource === "models") return modelName;
  if (resource === "keys" && method === "POST")
    return /"models"\s*:\s*\[([^\]]*)/.exec(String(body))?.[1].replace(/["\s]/g, "") ?? null;
  if (resource === "train")
    return getParameter("dry_run") === "true" ? null : String(getParameter("model") || "default");
  return resource === "feedback" ? (/"model"\s*:\s*"([^"]*)"/.exec(String(body))?.[1] ?? "default") : null;
}

/** @param {Swagger.Request} request */
async function confirmModification(request) {
  const modelName = getModifiedModel(request);
  if (modelName === null) return request;
  const createsVersion = /\/(train|versions)$/.test(new URL(request.url, baseUrl).pathname);
  const modelList =
    createsVersion &&
    (await fetchJson("GET", "/models", { bearerToken: request.headers.Authorization?.split(" ")[1] }).catch(
      () => null,
    ));
  const warnings = [
    modelName !== SANDBOX_MODEL && `This request modifies the model “${modelName}” on this server.`,
    modelList?.starter && "Creating the first version of any model permanently removes the built-in starter model.",
  ].filter(Boolean);
  const isDeclined = warnings.length > 0 && !confirm(`${warnings.join(" ")} Send the request?`);
  // An exception in the interceptor would break Swagger UI, whereas an aborted request is displayed correctly.
  if (isDeclined) Object.assign(request, { signal: AbortSignal.abort(new Error("The request was cancelled.")) });
  return request;
}

const swaggerUi = SwaggerUIBundle({
  domNode: document.querySelector("main"),
  spec: { ...spec, servers: [{ url: baseUrl.href.slice(0, -1) }] },
  validatorUrl: null,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  requestInterceptor: confirmModification,
  onComplete() {
    const token = getToken();
    if (token) ["adminToken", "predictionKey"].forEach((scheme) => swaggerUi.preauthorizeApiKey(scheme, token));
  },
});
