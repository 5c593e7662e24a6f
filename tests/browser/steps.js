// What the tests do on a page, on one site and browser that they share.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { openPage, settled, startBrowser, startSite } from "./site.js";

export let site, browser;

before(async () => {
  site = await startSite({ minutes: 1900 });
  browser = await startBrowser();
});

after(async () => {
  await browser?.close();
  assert.equal(await site.stop(), 0);
});

/** Every visit also shows that the page logs no error and asks nobody else. */
export function visit(title, query, steps, options) {
  test(title, async () => {
    const page = await openPage(browser, site.url + query(), options);
    await steps(page);
    // The browser itself logs each answer that refuses a question.
    assert.deepEqual(
      page.complaints.filter((text) => !text.includes("status of 400")),
      [],
    );
    await page.close();
  });
}

export async function go(page, query) {
  await page.goto(site.url + query);
  await settled(page);
}

export async function click(page, selector) {
  await page.locator(selector).first().click();
  await settled(page);
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}

export async function chosen(page) {
  await page.waitForURL(/[?&]at=/);
  await settled(page);
}

/** The lines of the file that a click downloads, as cells. */
export async function download(page, selector) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click(selector)]);
  return readFileSync(await file.path(), "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
}

/** The seconds that a view's questions about a range cover. */
export const rangeAsked = (page) =>
  page.evaluate(() => {
    const urls = performance.getEntriesByType("resource").map(({ name }) => new URL(name));
    const { searchParams } = urls.findLast(
      (url) => url.pathname.endsWith("/history") && url.searchParams.has("since"),
    );
    return searchParams.get("until").slice(1) - searchParams.get("since").slice(1);
  });

export const texts = (page, selector) => page.locator(selector).allInnerTexts();
export const firstRow = async (page) =>
  (await texts(page, "#top tbody tr:first-child td:not(.opener)")).map((text) => text.trim());
export const legend = (page, panel) => texts(page, `${panel} .legend li > :nth-child(2)`);
export const hosts = (page) => texts(page, "#hosts td.host > a");
export const query = (page, key) => new URL(page.url()).searchParams.get(key);
export const window = (since, until) => `since=${site.spike + since}&until=${site.spike + until}`;
export const shows = async (page, selector, pattern) => assert.match(await page.innerText(selector), pattern);
