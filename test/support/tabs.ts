import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest";
import { newPage } from "./browser.ts";
import { startJudgingServer } from "./server.ts";

/**
 * Gives the tests of a `describe` one server, and each test a tab that is signed in to it. `begin`
 * is handed both before each test. A script error in any tab fails the test that opened it.
 */
export function inSignedInTabs(browser, begin) {
  let server;
  let session = [];
  let page;
  let tabs = [];

  async function openTab(path?, cookies = session) {
    const tab = await newPage(browser(), server.url);
    tabs.push(tab);
    await tab.context().addCookies(cookies);
    if (path) expect((await tab.goto(path)).status(), path).toBe(200);
    return tab;
  }

  beforeAll(async () => {
    server = await startJudgingServer();
    const first = await openTab();
    await first.goto(server.signInUrl);
    session = await first.context().cookies();
    await first.close();
  });
  afterAll(() => server?.stop());
  beforeEach(async () => {
    tabs = [];
    page = await openTab();
    begin({ server, page });
  });
  afterEach(async () => {
    expect(tabs.flatMap(({ faults }) => faults)).toEqual([]);
    for (const tab of tabs) await tab.close();
  });

  const api = async (...call) => {
    const { status, body } = await server.api(...call);
    expect(status, JSON.stringify(body)).toBeLessThan(300);
    return body;
  };
  return {
    openTab,
    api,
    see: (text, tab = page) => tab.getByText(text).first().waitFor(),
    click: (name, tab = page) => tab.getByRole("button", { name }).first().click(),
    field: (name, tab = page) => tab.locator(`[name="${name}"]`).first(),
    publish: async (rubric) =>
      api("POST", `/v1/rubrics/${(await api("POST", "/v1/rubrics", rubric)).key}/publish`, {}),
  };
}
