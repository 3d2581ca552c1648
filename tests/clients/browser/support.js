// Test fixtures: a termwise server on an ephemeral port, and a headless browser page that fails the test on any error.
// If FIREFOX is set to an executable's path, the tests run in Firefox, through a reverse proxy with a path prefix.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, mkdtempDisposable, readFile, writeFile } from "node:fs/promises";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";

import { chromium, firefox } from "playwright-core";

/** @typedef {import("node:test").TestContext} TestContext */
/** @typedef {import("playwright-core").Locator} Locator */
/** @typedef {import("playwright-core").Page} Page */

export const ADMIN_TOKEN = "test+admin/token";
/** Trains synchronously and without hyperparameter search. */
export const FAST_TRAIN_PATH = "/train?wait=true&search=false";
export const SPAM_WEIGHT_TABLE = JSON.stringify({
  labels: ["ham", "spam"],
  weights: { free: { spam: 3 }, café: { spam: -1 } },
});

export const isFirefox = Boolean(process.env.FIREFOX);
const browser = isFirefox
  ? await firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX })
  : await chromium.launch({ executablePath: process.env.CHROMIUM });
const tempRoot = await mkdtempDisposable(join(tmpdir(), "termwise-"));
after(async () => {
  await browser.close();
  await tempRoot.remove();
});

export const createTempDirectory = () => mkdtemp(join(tempRoot.path, "test-"));

/**
 * @param {TestContext} t
 * @param {Record<string, string>} environment Additional environment variables for the server.
 */
export async function startServer(t, environment = {}) {
  const serverProcess = spawn(process.env.TERMWISE ?? "termwise", ["serve", "--listen", "127.0.0.1:0"], {
    cwd: await createTempDirectory(),
    env: { TERMWISE_ADMIN_TOKEN: ADMIN_TOKEN, HF_HOME: "hub-cache", HF_HUB_OFFLINE: "1", ...environment },
  });
  const exitPromise = once(serverProcess, "exit");
  t.after(() => serverProcess.kill("SIGKILL") && exitPromise);

  let serverLog = "";
  for await (const line of createInterface(serverProcess.stderr)) {
    serverLog += `${line}\n`;
    const serverUrl = /listening on (http:\/\/[\d.:]+)/.exec(line)?.[1];
    if (!serverUrl) continue;
    serverProcess.stderr.resume();
    const url = isFirefox ? await startPrefixProxy(t, serverUrl) : serverUrl;
    /**
     * @param {string} path
     * @param {string} [body]
     * @returns {Promise<any>}
     */
    const fetchJson = async (path, body, method = body === undefined ? "GET" : "POST") => {
      const headers = { Authorization: `Bearer ${ADMIN_TOKEN}` };
      const response = await fetch(serverUrl + path, { method, body, headers });
      assert.ok(response.ok, await response.clone().text());
      return JSON.parse((await response.text()) || "null");
    };
    return { url, fetchJson, signInUrl: `${url}/#token=${encodeURIComponent(ADMIN_TOKEN)}` };
  }
  throw new Error(`the server exited before it logged its listen address:\n${serverLog}`);
}

/**
 * Starts a reverse proxy that serves `upstreamUrl` under a path prefix, and responds with 404 to all other paths.
 * @param {TestContext} t
 * @param {string} upstreamUrl
 */
async function startPrefixProxy(t, upstreamUrl) {
  const prefix = "/some/prefix";
  const proxy = createServer((clientRequest, clientResponse) => {
    const { url = "", method, headers } = clientRequest;
    if (!url.startsWith(`${prefix}/`)) return clientResponse.writeHead(404).end();
    const upstreamRequest = request(upstreamUrl + url.slice(prefix.length), { method, headers }, (upstreamResponse) =>
      upstreamResponse.pipe(clientResponse.writeHead(upstreamResponse.statusCode ?? 502, upstreamResponse.headers)),
    );
    clientRequest.pipe(upstreamRequest).on("error", () => clientResponse.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (proxy.address()).port}${prefix}`;
}

/**
 * Opens `url` in a new page and runs `callback`. Fails on an uncaught exception, a native dialog or a Content Security
 * Policy violation.
 * @param {string} url
 * @param {(page: Page) => Promise<void>} callback
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function runWithPage(url, callback, options) {
  const page = await browser.newPage(options);
  /** @type {string[]} */
  const pageErrors = [];
  // Firefox reports a request that CORS blocks as a page error, even if the page handles the rejection.
  page.on(
    "pageerror",
    (error) => String(error.stack).startsWith("Cross-Origin Request Blocked") || pageErrors.push(String(error.stack)),
  );
  page.on("dialog", (dialog) => pageErrors.push(`alert: ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && pageErrors.push(message.text()));
  try {
    await page.goto(url);
    await callback(page);
  } finally {
    await page.close();
    assert.deepEqual(pageErrors, []);
  }
}

/**
 * @param {Page} page
 * @param {string} name
 */
export const getCard = (page, name) => page.getByRole("region", { name, exact: true });

/**
 * Clicks the button or link in `scope` whose accessible name is `name`.
 * @param {Page | Locator} scope
 * @param {string} name
 */
export const clickControl = (scope, name) =>
  scope
    .getByRole("button", { name, exact: true })
    .or(scope.getByRole("link", { name, exact: true }))
    .click();

/**
 * @param {Page} page
 * @param {string} viewTitle
 */
export async function openView(page, viewTitle) {
  await clickControl(page.getByRole("navigation", { name: "Views" }), viewTitle);
  await page.locator("nav [aria-current]").getByText(viewTitle).waitFor();
}

/**
 * @param {Locator} fileInput
 * @param {string | Buffer} content
 */
export async function attachFile(fileInput, content, fileName = "rows.csv") {
  const path = join(await createTempDirectory(), fileName);
  await writeFile(path, content);
  await fileInput.setInputFiles(path);
}

/**
 * @param {Page} page
 * @param {string | Buffer} content
 * @param {string} [fileName]
 */
export async function uploadCorpus(page, content, fileName) {
  await openView(page, "Train");
  await attachFile(page.locator(".dropzone input"), content, fileName);
}

/**
 * Clicks the button named `buttonName`, and returns the content of the file that it downloads.
 * @param {Page} page
 * @param {string} buttonName
 */
export async function downloadText(page, buttonName) {
  if (!isFirefox) {
    const [download] = await Promise.all([page.waitForEvent("download"), clickControl(page, buttonName)]);
    return readFile(await download.path(), "utf8");
  }
  // Firefox's driver emits no download event, so the blob is captured by wrapping `URL.createObjectURL`.
  await page.evaluate(() => {
    const createObjectUrl = URL.createObjectURL;
    Reflect.set(
      window,
      "downloadedText",
      new Promise((resolve) => {
        URL.createObjectURL = (/** @type {Blob} */ blob) => (resolve(blob.text()), createObjectUrl(blob));
      }),
    );
  });
  await clickControl(page, buttonName);
  return String(await page.evaluate(() => Reflect.get(window, "downloadedText")));
}

/** @param {Page} page */
export const getTrainButton = (page) => page.getByRole("button", { name: "Train", exact: true });

/**
 * @param {Page} page
 * @param {string} token
 */
export async function submitToken(page, token) {
  await page.getByRole("dialog").locator("input").fill(token);
  await page.keyboard.press("Enter");
}

/**
 * @param {Page} page
 * @param {string} text
 * @param {string} expectedLabel
 */
export async function expectPrediction(page, text, expectedLabel) {
  await page.getByLabel("Text to classify").fill(text);
  await page.locator(".prediction-summary strong").getByText(expectedLabel, { exact: true }).waitFor();
}

/**
 * Returns a CSV corpus in which each text contains the keywords of its label and uninformative padding.
 * @param {Record<string, string>} keywordsByLabel
 */
export function buildCorpus(keywordsByLabel, rowsPerLabel = 40) {
  const rows = Object.entries(keywordsByLabel).flatMap(([label, keywords]) =>
    Array.from({ length: rowsPerLabel }, (_, index) => `"note ${index} is about ${keywords} today","${label}"\n`),
  );
  return `text,label\n${rows.join("")}`;
}
