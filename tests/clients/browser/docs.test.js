// Tests of Swagger UI at /docs.

import assert from "node:assert/strict";
import test from "node:test";

import { ADMIN_TOKEN, SPAM_WEIGHT_TABLE, runWithPage, startServer } from "./support.js";

/**
 * Sends the example request of `route`, and returns the response's status code.
 * @param {import("playwright-core").Page} page
 * @param {string} route
 */
async function sendExampleRequest(page, route) {
  const [method, path] = route.split(" ");
  const operationBlock = page
    .locator(`.opblock-${method.toLowerCase()}`)
    .filter({ has: page.locator(`[data-path="${path}"]`) });
  if (!(await operationBlock.locator(".execute").isVisible()))
    await operationBlock.locator(".opblock-summary-control").click();
  if (await operationBlock.locator(".btn-clear").isVisible()) await operationBlock.locator(".btn-clear").click();
  await operationBlock.locator(".execute").click();
  return operationBlock.locator(".live-responses-table tbody .response-col_status").innerText();
}

/**
 * Replaces `window.confirm` with a stub that returns `isConfirmed`. Returns a getter for the last confirmation message.
 * @param {import("playwright-core").Page} page
 * @param {boolean} isConfirmed
 */
async function stubConfirmDialog(page, isConfirmed) {
  await page.evaluate((isConfirmed) => {
    globalThis.confirm = (message) => Boolean((document.body.dataset.confirmMessage = message)) && isConfirmed;
  }, isConfirmed);
  return () => page.evaluate(() => document.body.dataset.confirmMessage);
}

const IMPORT_ROUTE = "POST /models/{name}/versions";
/** @param {{url: string}} server */
const getDocsUrl = (server) => `${server.url}/docs#token=${encodeURIComponent(ADMIN_TOKEN)}`;

/**
 * Swagger UI has no example value for a file parameter, so the file input must be set.
 * @param {import("playwright-core").Page} page
 */
async function attachWeightTable(page) {
  const operationBlock = page
    .locator(".opblock-post")
    .filter({ has: page.locator('[data-path="/models/{name}/versions"]') });
  await operationBlock.locator(".opblock-summary-control").click();
  await operationBlock
    .locator("input[type=file]")
    .setInputFiles({ name: "table.json", mimeType: "text/plain", buffer: Buffer.from(SPAM_WEIGHT_TABLE) });
}

test("Swagger UI queries the starter model, loads no external resources, and confirms before removing the starter", async (t) => {
  const server = await startServer(t);
  await runWithPage("about:blank", async (page) => {
    /** @type {string[]} */
    const requestedUrls = [];
    page.on("request", (request) => requestedUrls.push(request.url()));
    await page.goto(getDocsUrl(server));
    assert.equal(await sendExampleRequest(page, "POST /predict"), "200");
    assert.equal(await sendExampleRequest(page, "GET /models"), "200");

    const getConfirmMessage = await stubConfirmDialog(page, false);
    await attachWeightTable(page);
    await sendExampleRequest(page, IMPORT_ROUTE);
    assert.match((await getConfirmMessage()) ?? "", /removes the built-in starter/);
    assert.equal((await server.fetchJson("/models")).starter, true);
    await stubConfirmDialog(page, true);
    assert.equal(await sendExampleRequest(page, IMPORT_ROUTE), "201");
    assert.deepEqual(
      requestedUrls.filter((url) => !url.startsWith(server.url) && !url.startsWith("data:")),
      [],
    );
  });
});

test("example requests do not modify a non-sandbox model without confirmation", async (t) => {
  const server = await startServer(t);
  await server.fetchJson("/models/default/versions", SPAM_WEIGHT_TABLE);
  const initialModels = await server.fetchJson("/models");
  await runWithPage(getDocsUrl(server), async (page) => {
    const getConfirmMessage = await stubConfirmDialog(page, false);
    await attachWeightTable(page);
    assert.equal(await sendExampleRequest(page, IMPORT_ROUTE), "201");
    assert.equal(await sendExampleRequest(page, "POST /feedback"), "200");
    assert.equal(await sendExampleRequest(page, "DELETE /models/{name}"), "204");
    assert.equal(await getConfirmMessage(), undefined);

    const nameInput = page.locator(".opblock-delete.is-open").getByPlaceholder("name");
    await nameInput.selectText();
    await nameInput.pressSequentially("default");
    // Swagger UI debounces parameter inputs.
    await page.waitForTimeout(1000);
    await sendExampleRequest(page, "DELETE /models/{name}");
    assert.match((await getConfirmMessage()) ?? "", /modifies the model “default”/);
  });
  assert.deepEqual(await server.fetchJson("/models"), initialModels);
});
