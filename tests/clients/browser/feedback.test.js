// End-to-end tests of labelling, corrections, settings and monitoring.

import assert from "node:assert/strict";
import test from "node:test";

import {
  FAST_TRAIN_PATH,
  attachFile,
  buildCorpus,
  clickControl,
  downloadText,
  expectPrediction,
  getCard,
  openView,
  runWithPage,
  startServer,
  submitToken,
} from "./support.js";

const KEYWORDS_BY_LABEL = { billing: "an unpaid invoice", shipping: "a late parcel", login: "a lost password" };
const TICKETS_CSV = buildCorpus(KEYWORDS_BY_LABEL);

/** @param {import("./support.js").Page} page */
const getDialog = (page) => page.getByRole("dialog");

test("an unlabelled file is labelled, trained on, corrected and retrained", async (t) => {
  const server = await startServer(t);
  await runWithPage(server.signInUrl, async (page) => {
    await openView(page, "Label");
    const texts = Object.values(KEYWORDS_BY_LABEL).flatMap((keywords) =>
      Array.from({ length: 40 }, (_, index) => `note ${index} is about ${keywords} today`),
    );
    await attachFile(page.getByLabel("File of texts"), texts.join("\n"), "inbox.txt");
    await page.getByLabel("Label names").fill(Object.keys(KEYWORDS_BY_LABEL).join("\n"));
    await page.getByLabel("Model name").fill("tickets");
    await clickControl(page, "Start labelling");

    const currentText = page.locator(".current-text");
    const getCorrectShortcut = async () => {
      const text = String(await currentText.textContent());
      return String(Object.values(KEYWORDS_BY_LABEL).findIndex((keywords) => text.includes(keywords)) + 1);
    };
    const firstText = await currentText.textContent();
    await page.keyboard.press((await getCorrectShortcut()) === "1" ? "2" : "1");
    await page.keyboard.press("u");
    assert.equal(await currentText.textContent(), firstText);
    for (let index = 0; index < 30; index += 1) await page.keyboard.press(await getCorrectShortcut());
    await clickControl(page, "Retrain");
    await getCard(page, "Version 1 is active").waitFor();
    const { labels, labelled, unlabelled } = await server.fetchJson("/models/tickets/labels");
    assert.deepEqual([Object.keys(labels), labelled, unlabelled], [["billing", "login", "shipping"], 30, 90]);

    await currentText.locator("mark.positive").first().waitFor();
    await page.locator("main").focus();
    for (let index = 0; index < 5; index += 1) await page.keyboard.press("Enter");
    await page.getByText("5 of 5").waitFor();
    await clickControl(page, "Random sample");
    await page.getByText("sampled at random").waitFor();
    for (let index = 0; index < 10; index += 1) await page.keyboard.press(await getCorrectShortcut());

    await openView(page, "Try it");
    await page.getByLabel("Text to classify").fill("my voucher bounced");
    await getCard(page, "Explanation").waitFor();
    await clickControl(page, "Correct…");
    await getDialog(page).getByRole("button", { name: /login/ }).click();
    await page.getByText("Saved as “login”").waitFor();
    await openView(page, "Live");
    await page.getByText("On a random sample of 10 texts").waitFor();
    assert.equal(
      (await server.fetchJson("/models/tickets/live")).texts,
      0,
      "console predictions must not be counted as traffic",
    );

    await openView(page, "Examples");
    await clickControl(page, "Retrain");
    await getCard(page, "Version 2 is active").getByText("in version 1").waitFor();
    await clickControl(page, "Try this version");
    await expectPrediction(page, "my voucher bounced", "login");
  });
});

test("examples can be searched, relabelled, deleted, erased and exported, and labels can be merged", async (t) => {
  const server = await startServer(t);
  await server.fetchJson(FAST_TRAIN_PATH, `${TICKETS_CSV}write to ann@example.com,login\n`);
  await runWithPage(server.signInUrl, async (page) => {
    await openView(page, "Examples");
    await clickControl(page, "Next");
    await page.getByText("26 to 50 of 121").waitFor();
    await page.getByLabel("Search the texts").fill("NOTE 17 is about a late");
    await page.getByText("1 to 1 of 1").waitFor();
    await clickControl(page, "Relabel");
    await getDialog(page).getByLabel("Find a label").fill("returns");
    await page.keyboard.press("Enter");
    await getCard(page, "Texts").getByRole("cell", { name: "returns" }).waitFor();
    assert.match(
      await downloadText(page, "Export CSV"),
      /^id,text,label,.*\n.*note 17 is about a late parcel today,returns,.*\n$/,
    );
    await clickControl(page, "Delete");
    await clickControl(getDialog(page), "Delete");
    await page.getByText("No example matches.").waitFor();

    await clickControl(page, "Erase texts…");
    await getDialog(page).getByLabel("Search text").fill("ann@example.com");
    await clickControl(getDialog(page), "Find matches");
    await clickControl(page.getByRole("dialog", { name: "Erase 1 example from “default”?" }), "Erase");
    await page.getByText("delete the versions that were trained on them: 1").waitFor();

    await clickControl(getCard(page, "Labels").getByRole("row", { name: /login/ }), "Rename…");
    await getDialog(page).getByLabel("New name").fill("billing");
    await getDialog(page).getByText("This merges its 40 examples").waitFor();
    await clickControl(getDialog(page), "Rename");
    await getCard(page, "Labels").getByRole("cell", { name: "80" }).waitFor();
    assert.deepEqual((await server.fetchJson("/models/default/labels")).labels, { billing: 80, shipping: 39 });
  });
});

test("a possibly mislabelled row shows its row and line numbers, and can be corrected inline", async (t) => {
  const server = await startServer(t);
  const mislabelledText = `note 77 is about a late parcel today${" ".repeat(300)}today`;
  await server.fetchJson(
    FAST_TRAIN_PATH,
    `${TICKETS_CSV.replaceAll(" is about", "\nis about")}${mislabelledText},billing\n`,
  );
  await runWithPage(server.signInUrl, async (page) => {
    await openView(page, "Report");
    const row = getCard(page, "Possible label errors").getByRole("row", { name: /note 77/ });
    await row.waitFor();
    assert.deepEqual((await row.getByRole("cell").allTextContents()).slice(0, 2), ["122", "242"]);
    await clickControl(row, "Accept prediction");
    await row.getByText("Corrected").waitFor();
    const { examples } = await server.fetchJson("/models/default/examples?q=note+77");
    assert.deepEqual(
      examples.map((/** @type {ExampleInput} */ { text, label }) => [text, label]),
      [[mislabelledText, "shipping"]],
    );
  });
});

test("rules and a shadow version take effect, and revoking a key signs its user out", async (t) => {
  const server = await startServer(t);
  await server.fetchJson(FAST_TRAIN_PATH, TICKETS_CSV);
  await server.fetchJson(
    `${FAST_TRAIN_PATH}&activate=never`,
    buildCorpus({ ...KEYWORDS_BY_LABEL, billing: KEYWORDS_BY_LABEL.login, login: KEYWORDS_BY_LABEL.billing }),
  );
  await runWithPage(server.signInUrl, async (page) => {
    await openView(page, "Settings");
    await clickControl(page, "Add a rule");
    const rulesCard = getCard(page, "Rules");
    await rulesCard.getByLabel("Name").fill("legal");
    await rulesCard.getByLabel("Words or expression").fill("lawyer, small claims");
    await rulesCard.getByLabel("Label").fill("lawsuits");
    await page.getByLabel("Shadow").selectOption("2");
    await page.getByLabel("Collection rate (% of texts)").fill("7");
    await clickControl(page, "Save settings");
    await page.getByRole("alert").getByText("no such label").waitFor();
    await rulesCard.getByLabel("Label").fill("billing");
    await clickControl(page, "Save settings");
    await page.getByText("Saved.").waitFor();
    assert.deepEqual(await server.fetchJson("/models/default/settings"), {
      rules: [{ name: "legal", words: ["lawyer", "small claims"], label: "billing" }],
      collect: 0.07,
      shadow: { version: 2 },
    });

    await clickControl(page, "Create key…");
    await getDialog(page).getByLabel("Name").fill("desk");
    await clickControl(getDialog(page), "Create");
    const key = String(await page.locator(".api-key").textContent());
    await server.fetchJson("/predict", JSON.stringify({ texts: Array(300).fill("an unpaid invoice") }));
    await openView(page, "Live");
    await page.getByText("The traffic has drifted.").waitFor();
    await getCard(page, "Shadow: version 2").getByRole("row", { name: "billing login 300" }).waitFor();

    await clickControl(page, "Sign out");
    await clickControl(page.getByRole("main"), "Sign in");
    await submitToken(page, key);
    await openView(page, "Try it");
    await expectPrediction(page, "my lawyer has a late parcel", "billing");
    await page.getByText("The rule “legal” set this label.").waitFor();
    await page.getByRole("button", { name: "Correct…" }).waitFor();
    await server.fetchJson(`/keys/${(await server.fetchJson("/keys")).keys[0].id}`, undefined, "DELETE");
    await page.getByText("has been revoked").waitFor();
  });
});
