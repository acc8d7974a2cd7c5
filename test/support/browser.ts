import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { describe } from "vitest";

const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
  ["chromium", "chromium-browser"].map((name) => join(folder, name)),
);
const executablePath = process.env.ASSAY_CHROMIUM || onPath.find(existsSync);
const MISSING = "Chromium is not on the PATH, and ASSAY_CHROMIUM does not name one";

/** `describe`, for tests that need a browser. */
export function describeInBrowser(name, tests) {
  if (executablePath) return describe(name, tests);
  if (process.env.ASSAY_REQUIRE_BROWSER) throw new Error(`${MISSING}.`);
  process.stderr.write(`Skipping the browser tests of ${name}: ${MISSING}.\n`);
  return describe.skip(name, tests);
}

export function launchBrowser() {
  return chromium.launch({ executablePath });
}

/** A page in a browser profile of its own. `page.faults` gathers script errors and CSP reports. */
export async function newPage(browser, baseURL) {
  const page = await browser.newPage({ baseURL });
  page.setDefaultTimeout(60_000);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("console", (message) => {
    if (/Content.Security.Policy/i.test(message.text())) page.faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(baseURL)) page.faults.push(`Fetched ${request.url()}`);
  });
  return page;
}

/** What axe rates serious or critical, each as its rule and the first element at fault. */
export async function seriousViolations(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(
    "axe.run({ resultTypes: ['violations'], preload: false })",
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes: [first] }) => `${id}: ${first.html.slice(0, 200)} ${first.failureSummary}`);
}
