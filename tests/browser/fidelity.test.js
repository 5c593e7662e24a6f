// What is on the screen is what the link and the CSV give.
import assert from "node:assert/strict";
import { now, openPage, settled } from "./site.js";
import {
  browser,
  chosen,
  click,
  download,
  firstRow,
  go,
  hosts,
  legend,
  press,
  query,
  rangeAsked,
  shows,
  site,
  texts,
  visit,
  window,
} from "./steps.js";

visit(
  "the CSV of the hosts has the rows on the screen, in their order, with their CPU",
  () => "?q=web&sort=-host",
  async (page) => {
    const [header, ...lines] = await download(page, "#hosts .csv");
    assert.deepEqual(
      lines.map(([host]) => host),
      await hosts(page),
    );
    const cpu = Number(lines[0][header.indexOf("cpu_host_percent")]);
    assert.equal(`${cpu.toFixed(1)}%`, (await texts(page, "#hosts td.cpu"))[0].trim());
    await go(page, "?show=failing");
    assert.deepEqual(
      (await download(page, "#hosts .csv")).slice(1).map(([host]) => host),
      ["nas", "printer"],
    );
  },
);

visit(
  "a paused or zoomed view has a link that will show the same later",
  () => "?host=db1&range=1h",
  async (page) => {
    for (const control of [".live a", "[aria-label='Zoom out']"]) {
      await click(page, control);
      assert.ok(query(page, "until") < now() - 60, "every host's poll for its end has come");
      const later = await openPage(browser, page.url());
      assert.equal(await later.innerText(".grid"), await page.innerText(".grid"));
      assert.deepEqual(await download(later, "#cpu .csv"), await download(page, "#cpu .csv"));
      await later.close();
    }
    await go(page, "?live=off");
    assert.ok(query(page, "since") && query(page, "until"));
  },
);

visit(
  "Back after a search returns to the view before it",
  () => "?host=db1&range=1h",
  async (page) => {
    await click(page, ".trail a");
    await press(page, "/", "w", "e", "b");
    await page.goBack();
    await settled(page);
    assert.deepEqual(
      [query(page, "q"), query(page, "host"), await page.inputValue("#search")],
      [null, null, ""],
    );
  },
);

visit(
  "the URL and At take the commands' times, or say what is wrong",
  () => "?host=db1&at=03:00&range=2w",
  async (page) => {
    assert.equal((Number(query(page, "at")) - site.spike) % 86400, 0);
    await go(page, "?host=db1&range=2w");
    assert.equal(await rangeAsked(page), 14 * 86400);
    await go(page, "?host=db1&range=1440m");
    assert.equal(await rangeAsked(page), 86400);
    const iso = new Date(site.spike * 1000).toISOString().replace(".000", "");
    for (const [text, time] of [
      ["2h", now() - 7200],
      [`@${site.spike}`, site.spike],
      [iso, site.spike],
    ]) {
      await go(page, "?host=mail&range=1h");
      await page.fill("#at", text);
      await page.keyboard.press("Enter");
      await chosen(page);
      assert.ok(Math.abs(query(page, "at") - time) < 60, text);
    }
    await go(page, "?at=soon&range=often");
    await shows(page, ".notices", /"at" is left out[^]*soon[^]*"range" is left out/);
  },
);

visit(
  "a time of day is the latest past one in the browser's zone, also where the server's has another date",
  () => "?host=db1&at=1:30am",
  async (page) => {
    assert.equal(Number(query(page, "at")), Date.parse("2026-12-25T01:30+09:00") / 1000);
    await go(page, "?host=db1&at=3pm");
    assert.equal(Number(query(page, "at")), Date.parse("2026-12-24T15:00+09:00") / 1000);
  },
  { timezoneId: "Asia/Tokyo" },
);

visit(
  "zooming by keyboard keeps the chosen moment in the middle",
  () => "?host=db1&range=7d",
  async (page) => {
    await page.focus("#cpu .plot");
    await press(page, "p", "Enter");
    await chosen(page);
    await shows(page, "#cpu .keys", /P peak/);
    await press(page, "+");
    for (let i = 0; i < 4; ++i) await press(page, "+");
    const [since, until, at] = ["since", "until", "at"].map((key) => Number(query(page, key)));
    assert.ok(Math.abs((since + until) / 2 - at) <= 2 && until - since < 700);
    assert.equal((await firstRow(page))[0], "pg_dump");
  },
);

visit(
  "a window that ends inside a spike's first poll names the culprit",
  () => `?host=db1&${window(-1200, -150)}`,
  async (page) => {
    assert.ok((await legend(page, "#cpu")).includes("pg_dump"));
  },
);

visit(
  "a comparison draws the host that one came from",
  () => "?host=mail&name=kworker&range=1h",
  async (page) => {
    await click(page, "a:text-is('Compare across hosts')");
    const drawn = await legend(page, "#cpu");
    assert.ok(drawn[0] === "mail" && drawn.length > 5);
  },
);

visit(
  "the CSV of a short chart has a row for each poll and name",
  () => `?host=mail&${window(-7200, -6540)}`,
  async (page) => {
    const lines = (await download(page, "#cpu .csv")).slice(1);
    assert.equal(lines.length, 12 * new Set(lines.map((line) => line[2])).size);
    assert.ok(lines.every((line) => line[3] !== ""));
    assert.deepEqual([...new Set(lines.map((line) => line[2]))], await legend(page, "#cpu"));
  },
);

visit(
  "a tap on a phone puts the poll's figures into the legend",
  () => "?host=db1&range=1h",
  async (page) => {
    await page.tap("#memory .plot");
    await chosen(page);
    await shows(page, "#memory .legend", /used\s*[\d.]+ GiB\s*cache\s*[\d.]+ GiB/);
  },
  { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true },
);

visit(
  "the footer's units are right, the busiest name's figure is whole, and a search finds addresses and statuses",
  () => "?range=1h",
  async (page) => {
    await shows(page, "footer", /process, user or service is in percent of one core. That of a host/);
    const isWhole = (figure) =>
      figure.getBoundingClientRect().right <= figure.closest("td").getBoundingClientRect().right + 0.5;
    for (const figure of await page.locator("#hosts td.busiest small").all())
      assert.ok(await figure.evaluate(isWhole));
    for (const [text, found] of [
      ["mail.example", "mail"],
      ["partial", "nas"],
    ]) {
      await page.fill("#search", text);
      await settled(page);
      assert.deepEqual(await hosts(page), [found]);
    }
    await go(page, "?tag=db&range=1h");
    await shows(page, "#alerts", /No alert is firing.$/);
  },
  { viewport: { width: 1180, height: 800 } },
);

visit(
  "the focus survives a zoom into a gap, and stays clear of the toolbar",
  () => `?host=db1&${window(-13500, -10500)}&at=${site.spike - 12000}`,
  async (page) => {
    await page.focus("#cpu .plot");
    await press(page, "+");
    await shows(page, "#cpu", /No CPU was measured/);
    await press(page, "-");
    await press(page, "-");
    assert.equal(await page.getAttribute(":focus", "class"), "plot");
    await page.evaluate(() => scrollTo(0, 9999));
    await press(page, "Shift+Tab");
    const [focused, toolbar] = [
      await page.locator(":focus").boundingBox(),
      await page.locator(".toolbar").boundingBox(),
    ];
    assert.ok(focused.y >= toolbar.height);
  },
  { viewport: { width: 1280, height: 600 } },
);

visit(
  "a refresh waits while text is selected",
  () => "?host=mail&range=10m",
  async (page) => {
    await page.locator("#top tbody tr").first().selectText();
    await page.waitForTimeout(7000);
    assert.match(await page.evaluate(() => String(getSelection())), /clamd/);
  },
);

visit(
  "Next and Back keep the scroll position",
  () => "?host=db1&range=1h",
  async (page) => {
    await page.evaluate(() => scrollTo(0, 200));
    await click(page, "#top a:has-text('Next')");
    const position = await page.evaluate(() => scrollY);
    assert.ok(position >= 200);
    await page.locator("#top td.label a").first().dispatchEvent("click");
    await settled(page);
    await page.goBack();
    await settled(page);
    assert.equal(await page.evaluate(() => scrollY), position);
  },
  { viewport: { width: 1280, height: 600 } },
);

visit(
  "a CSV keeps a name from being run as a formula",
  () => "?host=db1&range=1h",
  async (page) => {
    await page.route("**/api/v1/top?*", async (route) => {
      const json = await (await route.fetch()).json();
      await route.fulfill({ json: json.map((row) => ({ ...row, name: `=${row.name}` })) });
    });
    await go(page, "?host=db1&range=1h");
    assert.equal((await download(page, "#top .csv"))[1][1], "'=postgres");
  },
);
