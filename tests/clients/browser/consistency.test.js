// Tests that the displayed metrics are consistent, and that views follow changes of the server's state.

import assert from "node:assert/strict";
import test from "node:test";

import {
  FAST_TRAIN_PATH,
  SPAM_WEIGHT_TABLE,
  attachFile,
  buildCorpus,
  clickControl,
  expectPrediction,
  getCard,
  openView,
  runWithPage,
  startServer,
} from "./support.js";

const KEYWORDS_BY_LABEL = { billing: "an unpaid invoice", shipping: "a late parcel", login: "a lost password" };
const TICKETS_CSV = buildCorpus(KEYWORDS_BY_LABEL);
const REGRESSION_WEIGHT_TABLE = '{"task": "regression", "bias": 3, "weights": {"x": 1}}';

/**
 * Blocks the requests that match `pattern` until the returned function is called.
 * @param {import("./support.js").Page} page
 * @param {string} pattern
 */
async function blockRequests(page, pattern) {
  let unblockRequests = () => {};
  const unblockPromise = new Promise((resolve) => (unblockRequests = () => resolve(null)));
  await page.route(pattern, (route) => unblockPromise.then(() => route.continue()).catch(() => {}));
  return unblockRequests;
}

test("displayed contributions sum to the score, and the explanation updates with the text", async (t) => {
  const server = await startServer(t);
  await runWithPage(server.signInUrl, async (page) => {
    await getCard(page, "Explanation").waitFor();
    for (const chip of await page.locator(".chips .chip").all()) {
      await chip.click();
      await page.locator(".async-content:not([aria-busy])").waitFor();
      const cellTexts = await page.locator(".contributions td:last-child").allTextContents();
      const hundredths = cellTexts.map((text) => Math.round(100 * Number(text.replace("−", "-"))));
      assert.equal(
        hundredths.slice(0, -1).reduce((sum, value) => sum + value),
        hundredths.at(-1),
      );
      assert.ok(!cellTexts.includes("−0.00"));
    }
    await getCard(page, "Prediction")
      .getByRole("button", { name: /^account/ })
      .click();
    await expectPrediction(page, "Win a free prize now", "spam");
    await getCard(page, "Explanation").getByText("score of spam").waitFor();

    await page.reload();
    assert.equal(await page.getByLabel("Text to classify").inputValue(), "Win a free prize now");
    await page.getByLabel("Text to classify").fill("word ".repeat(5000));
    await page.getByText("first 20,000 characters are highlighted").waitFor();
    const unblockRequests = await blockRequests(page, "**/predict");
    await page.getByLabel("Text to classify").fill("another");
    await page.getByText("Waiting for the server…").waitFor();
    unblockRequests();
    await page.getByText("Waiting for the server…").waitFor({ state: "hidden" });
  });
});

test("versions with different labels are not ranked, and an external rollback updates the view", async (t) => {
  const server = await startServer(t);
  await server.fetchJson(FAST_TRAIN_PATH, buildCorpus({ ...KEYWORDS_BY_LABEL, twin: KEYWORDS_BY_LABEL.login }));
  await server.fetchJson(`${FAST_TRAIN_PATH}&activate=always`, TICKETS_CSV);
  await runWithPage(server.signInUrl, async (page) => {
    await page.getByText("Predicted by version 2").waitFor();
    await server.fetchJson("/models/default/rollback", "");
    await page.locator("option:checked", { hasText: "Version 1 (active)" }).waitFor({ state: "attached" });
    await openView(page, "Versions");
    await getCard(page, "Comparison").getByText("metrics are not comparable").waitFor();
    assert.equal(await page.getByText("Better", { exact: true }).count(), 0);

    await openView(page, "Train");
    await server.fetchJson(`${FAST_TRAIN_PATH}&model=later`, TICKETS_CSV);
    await getCard(page, "Recent jobs")
      .getByRole("row", { name: /later succeeded|later active/ })
      .waitFor();
    await page.goto(`${server.url}/#/report?version=9`);
    await clickControl(page, "Go to the active version");
    await getCard(page, "Results by label").waitFor();
  });
});

test("the report shows the current threshold and confused label pairs, and regression shows its MAE", async (t) => {
  const server = await startServer(t);
  const mislabelledRows = buildCorpus({ ham: "free cash", spam: "team lunch" }, 6).replace("text,label\n", "");
  await server.fetchJson(FAST_TRAIN_PATH, buildCorpus({ ham: "team lunch", spam: "free cash" }, 200) + mislabelledRows);
  await server.fetchJson(
    `${FAST_TRAIN_PATH}&model=stars&task=regression`,
    buildCorpus({ 1.5: "awful", 3: "fair", 4.5: "superb" }),
  );
  await server.fetchJson(
    `${FAST_TRAIN_PATH}&model=twins`,
    buildCorpus({ ...KEYWORDS_BY_LABEL, a: "apples", b: "pears", twin: KEYWORDS_BY_LABEL.login }),
  );
  await runWithPage(server.signInUrl, async (page) => {
    await openView(page, "Report");
    const thresholdCard = getCard(page, "Threshold tuning");
    await thresholdCard.getByText('"threshold": 0.5', { exact: true }).waitFor();
    await thresholdCard.locator(".badge", { hasText: "Current setting" }).waitFor();
    await thresholdCard.getByText(/Of \d+ texts predicted as “spam”/).waitFor();
    await page.getByRole("slider").press("ArrowLeft");
    await clickControl(thresholdCard, "Apply to all clients");
    await thresholdCard.locator(".badge", { hasText: "Current setting" }).waitFor();
    assert.equal((await server.fetchJson("/models/default/settings")).threshold, 0.49);

    await page.getByLabel("Model").selectOption("twins");
    await getCard(page, "Most confused labels").waitFor();
    assert.equal(await getCard(page, "Most confused labels").getByRole("row", { name: /twin/ }).count(), 1);
    await page.getByLabel("Model").selectOption("stars");
    await getCard(page, "Predicted against actual").waitFor();
    await openView(page, "Try it");
    await page.getByText(/Mean absolute error: \d/).waitFor();
  });
});

test("a stale view is disabled during navigation, and a model import prompts for the model name", async (t) => {
  const server = await startServer(t);
  for (const name of ["default", "default", "other"])
    await server.fetchJson(`/models/${name}/versions?activate=always`, SPAM_WEIGHT_TABLE);
  await runWithPage(server.signInUrl, async (page) => {
    await openView(page, "Versions");
    await clickControl(page, "Delete");
    await page.getByRole("dialog", { name: "Delete version 1 of “default”?" }).waitFor();
    await page.evaluate(() => history.back());
    await page.getByRole("dialog").waitFor({ state: "detached" });

    await openView(page, "Versions");
    const unblockRequests = await blockRequests(page, "**/models");
    await page.getByLabel("Model").selectOption("other");
    await page.locator("main[inert]").waitFor();
    unblockRequests();
    await page.locator("main:not([inert])").waitFor();

    await clickControl(page, "Import a model file");
    await attachFile(page.getByLabel("File", { exact: true }), REGRESSION_WEIGHT_TABLE, "table.json");
    await page.getByLabel("Model name").fill("default");
    await page.getByText("“default” exists, and version 2 is active").waitFor();
    await clickControl(page.getByRole("dialog"), "Import");
    await clickControl(page.getByRole("listitem", { name: "Version 3" }), "Promote");
    await page.getByRole("dialog").getByText("This version's task is Regression").waitFor();
    assert.equal((await server.fetchJson("/models/default")).active, 2);
  });
});

test("an anonymous user can query a public model, and a model that requires a key is not listed", async (t) => {
  const server = await startServer(t);
  for (const name of ["hidden", "public"]) await server.fetchJson(`/models/${name}/versions`, SPAM_WEIGHT_TABLE);
  await server.fetchJson("/keys", '{"name": "a", "role": "predict", "models": ["hidden"]}');
  await runWithPage(`${server.url}/`, async (page) => {
    await expectPrediction(page, "free", "spam");
    assert.ok(!(await page.evaluate(async () => (await fetch("console/caller.json")).text())).includes("hidden"));
  });
});
