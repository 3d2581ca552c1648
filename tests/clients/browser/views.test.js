// Tests of the views with each task, many labels, different server configurations and a mobile viewport.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import test from "node:test";

import { createCsvBlob } from "../../../src/http/console/assets/lib/csv.js";
import {
  ADMIN_TOKEN,
  FAST_TRAIN_PATH,
  SPAM_WEIGHT_TABLE,
  buildCorpus,
  clickControl,
  createTempDirectory,
  expectPrediction,
  getCard,
  isFirefox,
  runWithPage,
  startServer,
  submitToken,
} from "./support.js";

test("multi-label and regression models have task-specific views", async (t) => {
  const server = await startServer(t);
  await server.fetchJson(
    `${FAST_TRAIN_PATH}&model=topics&task=multilabel&label_separator=;`,
    buildCorpus({ "oil;ships": "crude tankers", oil: "crude wells", ships: "steel tankers", grain: "wheat fields" }),
  );
  await server.fetchJson(
    `${FAST_TRAIN_PATH}&model=stars&task=regression`,
    buildCorpus({ 1.5: "awful", 3: "fair", 4.5: "superb" }),
  );
  await runWithPage(server.signInUrl, async (page) => {
    await page.getByLabel("Model").selectOption("topics");
    await getCard(page, "Prediction")
      .getByRole("button", { name: /^grain/ })
      .waitFor();
    await page.getByLabel("Text to classify").fill("note 3 is about crude tankers today");
    await page
      .locator(".prediction-summary strong")
      .getByText(/^(oil, ships|ships, oil)$/)
      .waitFor();
    await clickControl(page, "Report");
    await page.getByText("Micro F1").first().waitFor();
    await page.getByRole("slider", { name: "Threshold" }).waitFor();
    assert.equal(await getCard(page, "Confusion matrix").count(), 0);

    await page.getByLabel("Model").selectOption("stars");
    await getCard(page, "Predicted against actual").locator("circle").first().waitFor();
    await getCard(page, "Top terms").locator("li:has(.positive)", { hasText: "superb" }).first().waitFor();
    await clickControl(page, "Try it");
    await page.getByLabel("Text to classify").fill("note 3 is about superb today");
    await page
      .locator(".prediction-summary strong")
      .getByText(/^4\.\d+$/)
      .waitFor();
  });
});

test("1,000 long labels are searchable, and no view overflows a mobile viewport", async (t) => {
  const server = await startServer(t);
  const getLabel = (/** @type {number} */ index) => `${"very_long_".repeat(8)}${index}_end`;
  const keywordEntries = Array.from({ length: 1000 }, (_, index) => [getLabel(index), `item${index}`]);
  await server.fetchJson(
    `${FAST_TRAIN_PATH}&algorithm=naive_bayes&activate=always`,
    buildCorpus(Object.fromEntries(keywordEntries), 3),
  );
  await server.fetchJson("/models/default/versions", SPAM_WEIGHT_TABLE);
  await server.fetchJson("/predict", '{"text": "item7"}');
  await runWithPage(
    server.signInUrl,
    async (page) => {
      const expectNoHorizontalOverflow = async () =>
        assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360);
      await expectPrediction(page, "item512", getLabel(512));
      await page.getByLabel("Find a label").fill("no such");
      await page.getByText("No label matches.").waitFor();
      await page.getByLabel("Find a label").fill("long 77_end");
      await getCard(page, "Prediction").getByText(getLabel(77)).click();
      await getCard(page, "Explanation").getByText(getLabel(77)).waitFor();
      await expectNoHorizontalOverflow();
      const expectedTextByView = {
        Report: "of 1,000 labels",
        Versions: "Comparison",
        Train: "Recent jobs",
        Examples: "of 3,000",
        Live: "Label distribution",
        Settings: "This model has no API keys",
        API: "Operations",
      };
      for (const [view, expectedText] of Object.entries(expectedTextByView)) {
        await clickControl(page.getByRole("navigation", { name: "Views" }), view);
        await page.getByText(expectedText).first().waitFor();
        await expectNoHorizontalOverflow();
      }
    },
    { viewport: { width: 360, height: 740 }, isMobile: !isFirefox, colorScheme: "dark" },
  );
});

test("a server with a single model file needs no sign-in, and highlight offsets are correct after emoji", async (t) => {
  const modelPath = join(await createTempDirectory(), "table.json");
  await writeFile(modelPath, SPAM_WEIGHT_TABLE);
  const server = await startServer(t, { TERMWISE_MODEL: modelPath });
  await runWithPage(`${server.url}/#/train`, async (page) => {
    await expectPrediction(page, "😀👩‍👩‍👧 café 😀 FREE!", "spam");
    assert.deepEqual(await page.locator(".backdrop mark.positive").allTextContents(), ["FREE"]);
    assert.deepEqual(await page.locator(".backdrop mark.negative").allTextContents(), ["café"]);
    assert.deepEqual(await page.locator(".navbar nav a, .navbar button").allTextContents(), ["Try it", "API"]);
  });
});

test(
  "the prediction key grants access to Try it, and the copied snippets run unmodified",
  { skip: isFirefox && "Firefox's driver has no clipboard access" },
  async (t) => {
    const key = "test-prediction-key";
    const server = await startServer(t, { TERMWISE_PREDICTION_KEY: key });
    await server.fetchJson("/models/default/versions", SPAM_WEIGHT_TABLE);
    await runWithPage(
      server.url,
      async (page) => {
        await clickControl(page.getByRole("main"), "Sign in");
        await submitToken(page, "wrong");
        await page.getByRole("dialog").getByRole("alert").waitFor();
        await submitToken(page, key);

        const text = 'it\'s "$HOME" `id` \\n\n😀 free';
        await expectPrediction(page, text, "spam");
        const expected = await server.fetchJson("/predict", JSON.stringify({ text }));
        const commandsByLanguage = {
          curl: ["bash", "-c"],
          JavaScript: ["node", "--input-type=module", "-e"],
          Python: ["python3", "-c"],
        };
        for (const [language, [program, ...flags]] of Object.entries(commandsByLanguage)) {
          await clickControl(page, language);
          await clickControl(page, "Copy");
          await page.getByText("Copied").waitFor();
          const code = await page.evaluate(() => navigator.clipboard.readText());
          assert.ok(!code.includes(key));
          const env = { ...process.env, TERMWISE_PREDICTION_KEY: key };
          assert.deepEqual(
            JSON.parse(execFileSync(program, [...flags, code], { env, encoding: "utf8", stdio: "pipe" })),
            expected,
          );
        }

        await clickControl(page, "Versions");
        await clickControl(page.getByRole("main"), "Sign in");
        await submitToken(page, ADMIN_TOKEN);
        await getCard(page, "History").waitFor();
      },
      { permissions: ["clipboard-read", "clipboard-write"] },
    );
  },
);

test("a sign-in link with an invalid token shows a warning, and the starter model still predicts", async (t) => {
  const server = await startServer(t);
  await runWithPage(`${server.url}/#token=stale`, async (page) => {
    await page.getByText("token is invalid").waitFor();
    await expectPrediction(page, "Win a free prize now", "spam");
  });
});

test("the CSV export escapes formulas", async () => {
  const cells = ["=A1", "+1+1", "-A1", "@SUM(A1)", "\t=A1", " =A1", "-0.5", 'say "hi", then', 7];
  const expected = `"'=A1","'+1+1","'-A1","'@SUM(A1)","'\t=A1","' =A1","-0.5","say ""hi"", then",7\r\n`;
  assert.equal(await createCsvBlob([cells]).text(), expected);
});

test("a multi-column model has one input per column", async (t) => {
  const server = await startServer(t);
  const formatRow = (/** @type {number} */ index) =>
    `note ${index},about the ${index % 2 ? "invoice" : "parcel"} today,${index % 3 ? "pro" : "free"}`;
  const getLabel = (/** @type {number} */ index) => (index % 3 ? ["shipping", "billing"][index % 2] : "forum");
  const rows = Array.from({ length: 120 }, (_, index) => `${formatRow(index)},${getLabel(index)}\n`);
  await server.fetchJson(
    `${FAST_TRAIN_PATH}&text_column=subject,body&field_columns=plan`,
    `subject,body,plan,label\n${rows.join("")}`,
  );
  await runWithPage(server.signInUrl, async (page) => {
    await page.getByLabel("body", { exact: true }).fill("the invoice");
    await page.getByLabel("plan", { exact: true }).fill("pro");
    await page.locator(".prediction-summary strong").getByText("billing").waitFor();
    await getCard(page, "Explanation").getByText("body: invoice", { exact: true }).waitFor();
    await page.getByLabel("plan", { exact: true }).fill("free");
    await page.locator(".backdrop mark", { hasText: "free" }).waitFor();
  });
});
