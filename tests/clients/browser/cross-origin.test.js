// Tests of the server's CORS policy and of the console's Content Security Policy.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import test from "node:test";

import { runWithPage, startServer } from "./support.js";

/**
 * Serves an empty page on an ephemeral port, and returns its origin.
 * @param {import("./support.js").TestContext} t
 */
async function startPageServer(t) {
  const pageServer = createServer((_, response) =>
    response.setHeader("Content-Type", "text/html").end("<!doctype html>"),
  );
  await once(pageServer.listen(0, "127.0.0.1"), "listening");
  t.after(() => pageServer.close());
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (pageServer.address()).port}`;
}

/**
 * Calls /predict from a page at `origin`, with and without a preflight request, and returns the two labels.
 * @param {string} origin
 * @param {string} url
 */
async function predictFromOrigin(origin, url) {
  /** @type {string[]} */
  let labels = [];
  await runWithPage(origin, async (page) => {
    labels = await page.evaluate(
      (targetUrl) =>
        Promise.all(
          ["application/json", "text/plain"].map((mediaType) =>
            fetch(targetUrl, {
              method: "POST",
              headers: { "Content-Type": mediaType },
              body: '{"text": "Refund my invoice"}',
            }).then(
              async (response) => (await response.json()).label,
              () => "blocked",
            ),
          ),
        ),
      `${url}/predict`,
    );
  });
  return labels;
}

test("a cross-origin page can call /predict only if its origin is allowed", async (t) => {
  const allowedOrigin = await startPageServer(t);
  const otherOrigin = await startPageServer(t);
  const corsServer = await startServer(t, { TERMWISE_CORS_ORIGINS: allowedOrigin });
  const defaultServer = await startServer(t);

  assert.deepEqual(await predictFromOrigin(allowedOrigin, corsServer.url), ["billing", "billing"]);
  assert.deepEqual(await predictFromOrigin(otherOrigin, corsServer.url), ["blocked", "blocked"]);
  assert.deepEqual(await predictFromOrigin(allowedOrigin, defaultServer.url), ["blocked", "blocked"]);
});

test("the Content Security Policy blocks HTML injection in the console, and cross-origin requests on both pages", async (t) => {
  const server = await startServer(t);
  const otherOrigin = await startPageServer(t);
  for (const path of ["/", "/docs"]) {
    let wasSent;
    const pageResult = runWithPage(server.url + path, async (page) => {
      // Swagger UI sets `innerHTML`, so /docs does not enforce Trusted Types.
      if (path === "/")
        await assert.rejects(
          page.evaluate(() => (document.body.innerHTML = "<b>bold</b>")),
          /Trusted ?HTML|CSP/i,
        );
      wasSent = await page.evaluate(
        (targetUrl) =>
          fetch(targetUrl, { mode: "no-cors" }).then(
            () => true,
            () => false,
          ),
        otherOrigin,
      );
    });
    // `runWithPage` rejects if the browser reports a policy violation before the page closes.
    await pageResult.catch((error) => assert.match(error.message, /Content.Security.Policy/));
    assert.equal(wasSent, false);
  }
});
