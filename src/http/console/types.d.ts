// Types shared by the modules in assets/. `.ci/clients` generates the API's types from openapi.yaml.

type Schemas = import("../../../target/tools/clients/openapi").components["schemas"];

// The modules refer to API schemas only through these aliases.
type AddExamplesResponse = Schemas["AddExamplesResponse"];
type ApiErrorBody = Schemas["ApiError"];
type ApiKeyInfo = Schemas["KeyInfo"];
type ApiKeyList = Schemas["KeyList"];
type Column = Schemas["Column"];
type CorpusSummary = Schemas["Summary"];
type CreateKeyResponse = Schemas["CreateKeyResponse"];
type DriftAlert = Schemas["DriftAlert"];
type DriftSignal = Schemas["DriftSignal"];
type EraseResponse = Schemas["EraseResponse"];
type ExampleInput = Schemas["ExampleInput"];
type ExampleOrigin = Schemas["Origin"];
type ExamplePage = Schemas["ExamplePage"];
type ImportVersionResponse = Schemas["PublishResponse"];
type Job = Schemas["Job"];
type JobList = Schemas["JobList"];
type LabelConflict = Schemas["LabelConflict"];
type LabelCounts = Schemas["LabelCounts"];
type LabelIssue = Schemas["SuspectedLabelError"];
type LabelRule = Schemas["LabelRule"];
type LabelTerms = Schemas["LabelTerms"];
type MessageParts = Schemas["Message"];
type Metrics = Schemas["Metrics"];
type ModelList = Schemas["ModelList"];
type ModelReport = Schemas["Report"];
type ModelSettings = Schemas["ModelSettings"];
type ModelSummary = Schemas["ModelSummary"];
type MonitoringReport = Schemas["MonitoringResponse"];
type OperatingPoint = Schemas["OperatingPoint"];
type Prediction = Schemas["PredictResponse"];
type PredictRequest = Schemas["PredictRequest"];
type SampleSelectionResponse = Schemas["SelectionResponse"];
type ShadowComparison = Schemas["ShadowStats"];
type Task = Schemas["Task"];
type Term = Schemas["Term"];
type ThresholdSetting = Schemas["ThresholdKind"];
type TopTermsResponse = Schemas["TopTermsResponse"];
type TrafficStatistics = Schemas["TrafficSummary"];
type Version = Schemas["VersionListItem"];
type VersionDetail = Schemas["VersionDetail"];

/** The content of an element. A string is always inserted as a text node. */
type Child = Node | string | number | false | null | undefined | Child[];

/** The ground truth of a text: one label, several labels or a numeric value. */
type Target = Pick<ExampleInput, "label" | "labels" | "value">;

/** The values of a record by column name. A single-text model has one column, named `text`. */
type FieldValues = Record<string, string>;

type LabelPredicate = (label: string) => boolean;

/** A model's task and the labels that it can predict. */
interface OutputSchema {
  task: Task;
  labels: string[];
}

/** The role of the session's token, and the active models that the token may query. */
interface Caller {
  role: Schemas["KeyRole"] | null;
  models: { name: string; version: number; closed: boolean; columns: string[]; field_columns: string[] }[];
}

/** The state that is passed to each view's render function. */
interface ViewContext {
  /** The name of the selected model. */
  modelName: string;
  /** The selected model. It is undefined if the model does not exist or the caller is not an admin. */
  model: ModelSummary | undefined;
  /** All models. The list is empty unless the caller is an admin. */
  models: ModelSummary[];
  caller: Caller;
  query: URLSearchParams;
  /** Aborts when the user navigates away from the view. */
  signal: AbortSignal;
  /** Fetches the server's current state and renders the view again. */
  refreshView: () => Promise<void>;
}

/** An HTTP request from which code snippets are generated. */
interface SnippetRequest {
  method: string;
  path: string;
  /** The environment variable that holds the bearer token, if the request requires one. */
  tokenVariable?: string;
  body?: string;
  mediaType?: string;
  /** The file to which a binary response is written. */
  outputFile?: string;
}

/** The subset of an OpenAPI document that docs.js reads. */
declare namespace OpenApi {
  interface Operation {
    security?: Record<string, unknown>[];
    parameters?: { name: string; example?: unknown }[];
    requestBody?: { content: Record<string, { example?: { model?: string; models?: string[] } }> };
  }

  interface Document {
    paths: Record<string, Record<string, Operation>>;
  }
}

declare namespace Swagger {
  interface Request {
    method: string;
    url: string;
    headers: Record<string, string | undefined>;
    body?: unknown;
  }
}

declare function SwaggerUIBundle(options: object): { preauthorizeApiKey(scheme: string, token: string): void };
