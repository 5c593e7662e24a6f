// How long each step takes in the browser on 10,000 hosts. It prints a JSON row for each.
import { now, openPage, settled, startBrowser, startSite } from "./site.js";

const site = await startSite({ minutes: 70, moreHosts: 9987 });
const browser = await startBrowser();
const rows = [];
try {
  const page = await openPage(browser, `${site.url}?host=db1`);
  const time = async (what, step) => {
    const started = performance.now();
    await step();
    rows.push({ what, ms: performance.now() - started });
    await settled(page);
  };
  const click = async (selector) => {
    await page.click(selector);
    await settled(page);
  };
  await time("the fleet, until its hosts show", async () => {
    await page.goto(site.url);
    await page.waitForSelector(".summary :text('10,000')");
  });
  await time("  with sparklines and top names", () => page.reload().then(() => settled(page)));
  await time("sorting, with new sparklines", () => click("th a:text-is('Host')"));
  await time("a search", async () => {
    await page.fill("#search", "node777");
    await page.waitForSelector("#hosts a:text-is('node7770')");
  });
  await time("one host", () => click("#hosts a:text-is('node777')"));
  const at = Math.floor(now()) - 1800;
  await time("the fleet at a past moment", () => page.goto(`${site.url}?at=${at}`).then(() => settled(page)));
  await time("top names over the whole range", () => click("#names a:text-is('Range')"));
  if (page.complaints.length > 0) throw new Error(page.complaints.join("\n"));
} finally {
  await browser.close();
  await site.stop();
}
console.log(JSON.stringify(rows));
