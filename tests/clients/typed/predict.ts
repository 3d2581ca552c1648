// The TypeScript example from docs/api.md. It is type-checked against the types from openapi.yaml, but not run.
import createClient from "openapi-fetch";

import type { paths } from "../../../target/tools/clients/openapi.d.ts";

const client = createClient<paths>({ baseUrl: "http://127.0.0.1:8080" });
const { data } = await client.POST("/predict", { body: { text: "Where is my parcel?" } });
export const label: string | undefined = data?.label;

const batchResponse = await client.POST("/predict", { body: { texts: ["one", "two"] } });
export const labels: (string | undefined)[] | undefined = batchResponse.data?.results?.map((result) => result.label);
