// Tests of file selection, import options and upload errors.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import test from "node:test";
import { gzipSync } from "node:zlib";

import {
  FAST_TRAIN_PATH,
  buildCorpus,
  clickControl,
  getCard,
  getTrainButton,
  openView,
  runWithPage,
  startServer,
  uploadCorpus,
} from "./support.js";

const TICKETS_CSV = buildCorpus({ billing: "an unpaid invoice", shipping: "a late parcel" });

/** @param {string} name */
const readFixture = (name) => readFile(new URL(`../../fixtures/${name}`, import.meta.url));

test("Parquet and gzip files are parsed, a workbook prompts for a sheet, and invalid files show specific errors", async (t) => {
  const server = await startServer(t);
  await runWithPage(server.signInUrl, async (page) => {
    const testCases = [
      { fileName: "rows.parquet", content: await readFixture("tickets.parquet"), expectedText: "shipping" },
      { fileName: "rows.csv.gz", content: gzipSync(TICKETS_CSV), expectedText: "shipping" },
      { fileName: "empty.csv", content: "", expectedText: "“empty.csv” is empty." },
      { fileName: "photo.webp", content: Buffer.alloc(400), expectedText: "“photo.webp” is an image." },
      {
        fileName: "one.csv",
        content: buildCorpus({ billing: "an invoice" }),
        expectedText: "a model needs two or more",
      },
    ];
    for (const { fileName, content, expectedText } of testCases) {
      await uploadCorpus(page, content, fileName);
      await page.getByText(expectedText).first().waitFor();
      assert.equal(await getTrainButton(page).isEnabled(), expectedText === "shipping");
      await clickControl(page, "Choose another file");
    }
    await uploadCorpus(page, await readFixture("two_sheets.xlsx"), "book.xlsx");
    await page.getByText("Which sheet contains the rows?").waitFor();
    await clickControl(page, "April");
    await getCard(page, "Labels").getByText("login").waitFor();
  });
});

test("reverting a column selection restores the inferred roles, and duplicate column names are disambiguated", async (t) => {
  const server = await startServer(t);
  const rows = Array.from(
    { length: 60 },
    (_, index) =>
      `note ${index} is about ${index % 2 ? "a late parcel" : "an invoice"},seen by the desk on day ${index},second look ${index},${index % 2 ? "post" : "money"}\n`,
  );
  await runWithPage(server.signInUrl, async (page) => {
    await uploadCorpus(page, `text,remark,remark,label\n${rows.join("")}`);
    await getCard(page, "Labels").waitFor();
    await page.getByLabel("Use text as the label").check();
    await getCard(page, "Labels").getByText("money").waitFor({ state: "detached" });
    await page.getByLabel("Use label as the label").check();
    await getCard(page, "Labels").getByText("money").waitFor();
    assert.deepEqual(
      await page.locator("[name=text]:checked").evaluateAll((inputs) => inputs.map((input) => input.ariaLabel)),
      ["Use text as the text"],
    );
    await page.getByLabel("Use remark (2) as the text").check();
    await getCard(page, "First rows").getByText("second look 0").waitFor();
  });
});

test("the selected file persists across navigation and a failed upload, and the form is disabled during upload", async (t) => {
  const server = await startServer(t);
  for (const name of ["default", "other"]) await server.fetchJson(`${FAST_TRAIN_PATH}&model=${name}`, TICKETS_CSV);
  await runWithPage(server.signInUrl, async (page) => {
    await uploadCorpus(page, buildCorpus({ login: "a lost password" }), "more.csv");
    await page.getByText("“default” exists, and version 1 is active").waitFor();
    await page.getByLabel("Import mode").selectOption("add");
    await openView(page, "Report");
    await page.evaluate(() => history.back());
    await getCard(page, "more.csv").waitFor();
    await page.getByLabel("Model", { exact: true }).selectOption("other");
    await page.getByText("“other” exists, and version 1 is active").waitFor();

    await page.route("**/train?*", async (route) => {
      if (route.request().url().includes("dry_run")) return route.continue();
      await page.locator("[name=text]:disabled").first().waitFor();
      await route.abort();
    });
    await getTrainButton(page).click();
    await page.getByRole("alert").getByText("did not respond").waitFor();
    await page.unrouteAll();
    await getTrainButton(page).click();
    await getCard(page, "Version 2 is active").waitFor();
    assert.deepEqual((await server.fetchJson("/models/other/versions/2")).labels, ["billing", "login", "shipping"]);
  });
});

test("a full job queue and the cancellation of a finished job each show a message", async (t) => {
  // The wrapper script blocks training workers until the server exits, so that the job queue fills.
  const blockingScript =
    'for kind; do :; done; while [ "$kind" = job ]; do kill -0 $PPID || exit; /bin/sleep 0.1; done; exec "$@"';
  const server = await startServer(t, {
    TERMWISE_MAX_QUEUED_JOBS: "1",
    TERMWISE_WORKER_PREFIX: `/bin/sh,-c,${blockingScript},sh`,
  });
  const runningJob = await server.fetchJson("/train", TICKETS_CSV);
  await runWithPage(server.signInUrl, async (page) => {
    await uploadCorpus(page, TICKETS_CSV);
    await getCard(page, "Labels").waitFor();
    await server.fetchJson("/train", TICKETS_CSV);
    await getTrainButton(page).click();
    await page.getByRole("alert").getByText("queue is full").waitFor();
    await getCard(page, "rows.csv").waitFor();

    await page.goto(`${server.url}/#/train?job=${runningJob.id}`);
    const jobFinishedResponse = {
      status: 409,
      contentType: "application/json",
      body: '{"error": {"code": "job_finished", "message": "x"}}',
    };
    await page.route("**/jobs/*", (route) =>
      route.request().method() === "DELETE" ? route.fulfill(jobFinishedResponse) : route.continue(),
    );
    await clickControl(page, "Cancel");
    await page.getByText("could not be cancelled").waitFor();
  });
});
