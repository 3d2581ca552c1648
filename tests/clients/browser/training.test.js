// End-to-end tests of the training workflow, from the first visit to a rollback.

import assert from "node:assert/strict";
import test from "node:test";

import {
  buildCorpus,
  clickControl,
  downloadText,
  expectPrediction,
  getCard,
  getTrainButton,
  runWithPage,
  startServer,
  uploadCorpus,
} from "./support.js";

const XSS_LABEL = "<img src=x onerror=alert(1)>";
const TICKETS_CSV = buildCorpus({
  [XSS_LABEL]: "a broken screen",
  billing: "an unpaid invoice",
  shipping: "a late parcel",
});

test("predict, upload, view the report, promote and roll back, with an HTML label rendered as text", async (t) => {
  const server = await startServer(t);
  await runWithPage(server.signInUrl, async (page) => {
    /** @param {import("playwright-core").Locator} container */
    async function expectLabelRenderedAsText(container) {
      await container.getByText(XSS_LABEL, { exact: true }).first().waitFor();
      assert.equal(await page.locator("main img").count(), 0);
    }

    await page.getByText("built-in starter").waitFor();
    assert.equal(page.url(), `${server.url}/`);
    await expectPrediction(page, "I forgot the password for my login", "account");
    await page.locator(".backdrop mark.positive", { hasText: "password" }).waitFor();
    await getCard(page, "Prediction").getByRole("button", { name: /^spam/ }).press("Enter");
    await getCard(page, "Explanation").getByText("score of spam").waitFor();
    await page.locator(".backdrop mark.negative", { hasText: "password" }).waitFor();

    const mislabelledText = "=1+1 is about a late parcel today";
    await uploadCorpus(page, `${TICKETS_CSV}${mislabelledText},billing\n,billing\n`);
    await expectLabelRenderedAsText(getCard(page, "Labels"));
    await getCard(page, "Skipped rows").getByRole("cell", { name: "123" }).waitFor();
    await getTrainButton(page).click();
    await getCard(page, "Version 1 is active").waitFor();

    await clickControl(page, "See the report");
    await expectLabelRenderedAsText(getCard(page, "Confusion matrix"));
    await expectLabelRenderedAsText(getCard(page, "Results by label"));
    await getCard(page, "Top terms").getByLabel("Label").selectOption({ label: "billing" });
    await getCard(page, "Top terms")
      .locator("li:has(.positive)", { hasText: /invoice|unpaid/ })
      .first()
      .waitFor();
    /** @type {{report: ModelReport}} */
    const { report } = await server.fetchJson("/models/default/versions/1");
    assert.equal(await getCard(page, "Calibration").locator("circle").count(), report.calibration.length);
    await page.getByRole("slider").press("Home");
    await page.getByText('"min_confidence": 0', { exact: true }).waitFor();
    assert.equal(await page.locator(".stat", { hasText: "Coverage" }).locator("dd").first().textContent(), "100%");

    assert.ok(
      (await downloadText(page, "Download CSV")).includes(`122,122,"'${mislabelledText}","billing","shipping"`),
    );

    await clickControl(page, "Try it");
    await expectPrediction(page, "a broken screen", XSS_LABEL);
    await expectPrediction(page, `${XSS_LABEL} an unpaid invoice`, "billing");
    await expectLabelRenderedAsText(getCard(page, "Prediction"));

    await uploadCorpus(page, buildCorpus({ cats: "a broken screen", dogs: "an unpaid invoice" }));
    await getTrainButton(page).click();
    await getCard(page, "Version 2 is saved, but not active").getByText("shares no label with version 1").waitFor();

    await clickControl(page, "Versions");
    await page.getByLabel("Text for both versions").fill("a broken screen");
    await expectLabelRenderedAsText(getCard(page, "Comparison"));
    await getCard(page, "Comparison").getByText("cats").waitFor();
    const activations = [
      { version: 2, buttonName: "Promote", expectedLabel: "cats" },
      { version: 1, buttonName: "Roll back", expectedLabel: XSS_LABEL },
    ];
    for (const { version, buttonName, expectedLabel } of activations) {
      const versionItem = page.getByRole("listitem", { name: `Version ${version}` });
      await clickControl(versionItem, buttonName);
      await versionItem.getByText("Active", { exact: true }).waitFor();
      assert.equal((await server.fetchJson("/predict", '{"text": "a broken screen"}')).label, expectedLabel);
    }

    const secondVersionItem = page.getByRole("listitem", { name: "Version 2" });
    await clickControl(secondVersionItem, "Delete");
    await clickControl(page.getByRole("dialog"), "Delete");
    await secondVersionItem.waitFor({ state: "detached" });
    assert.equal((await server.fetchJson("/models/default")).versions.length, 1);
  });
});

test("training uses the label column that the user selects", async (t) => {
  const server = await startServer(t);
  const rows = Array.from(
    { length: 60 },
    (_, rowIndex) =>
      `note ${rowIndex} about ${rowIndex % 2 ? "a late parcel" : "an invoice"},${rowIndex % 3 ? "low" : "high"},${rowIndex % 2 ? "post" : "money"}`,
  );
  await runWithPage(server.signInUrl, async (page) => {
    await uploadCorpus(page, `text,label,"team, first"\n${rows.join("\n")}\n`);
    await getCard(page, "Labels").getByText("high").waitFor();
    await page.getByLabel("Use team, first as the label").check();
    await getCard(page, "Labels").getByText("money").waitFor();
    await page.getByLabel("Model name").fill("teams");
    await getTrainButton(page).click();
    await clickControl(page, "Try this version");
    await expectPrediction(page, "a late parcel", "post");
  });
});

test("a dropped file with two candidate label columns prompts for one", async (t) => {
  const server = await startServer(t);
  const rows = Array.from(
    { length: 60 },
    (_, rowIndex) =>
      `note ${rowIndex} is about a late parcel,${rowIndex % 3 ? "red" : "blue"},${rowIndex % 2 ? "north" : "south"}\n`,
  );
  await runWithPage(server.signInUrl, async (page) => {
    await clickControl(page, "Train");
    const dataTransfer = await page.evaluateHandle(
      (text) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], "rows.csv"));
        return transfer;
      },
      `text,first,second\n${rows.join("")}`,
    );
    await page.locator(".dropzone").dispatchEvent("drop", { dataTransfer });
    await page.getByText("Which column contains the labels?").waitFor();
    assert.equal(await page.getByRole("alert").count(), 0);
    await page.getByLabel("Use second as the label").check();
    await getCard(page, "Labels").getByText("north").waitFor();
  });
});

test("a file with no rows shows an error and disables training", async (t) => {
  const server = await startServer(t);
  await runWithPage(server.signInUrl, async (page) => {
    await uploadCorpus(page, "text,label\n");
    await page
      .getByRole("alert")
      .getByText(/no rows|empty/)
      .waitFor();
    assert.ok(await page.getByRole("button", { name: "Train", exact: true }).isDisabled());
  });
});

test("a running job can be cancelled", async (t) => {
  const server = await startServer(t);
  // Many labels that are uncorrelated with the words make the hyperparameter search slow enough to cancel.
  const generateWords = (/** @type {number} */ rowIndex) =>
    Array.from({ length: 30 }, (_, wordIndex) => `w${(rowIndex * (wordIndex + 7) ** 3) % 20_011}`);
  const rows = Array.from(
    { length: 20_000 },
    (_, rowIndex) => `${generateWords(rowIndex).join(" ")},kind ${rowIndex % 199}\n`,
  );
  await runWithPage(server.signInUrl, async (page) => {
    await uploadCorpus(page, `text,label\n${rows.join("")}`);
    await getTrainButton(page).click();
    await page.getByRole("progressbar", { name: "Training" }).waitFor();
    await clickControl(page, "Cancel");
    await getCard(page, "Training was cancelled").waitFor();
    assert.deepEqual((await server.fetchJson("/models")).models, []);
  });
});
