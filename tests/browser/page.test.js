import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { openPage, settled, startBrowser, startSite, ZONE } from "./site.js";

const MARKUP = "<img src=x onerror=alert(1)>";
let site, browser;

before(async () => {
  site = await startSite({ minutes: 1900 });
  browser = await startBrowser();
});

after(async () => {
  await browser?.close();
  assert.equal(await site.stop(), 0);
});

/** Every visit also shows that the page logs no error and asks nobody else. */
function visit(title, query, steps, options) {
  test(title, async () => {
    const page = await openPage(browser, site.url + query(), options);
    await steps(page);
    assert.deepEqual(page.complaints, []);
    await page.close();
  });
}

async function click(page, selector) {
  await page.locator(selector).first().click();
  await settled(page);
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}

async function chosen(page) {
  await page.waitForURL(/[?&]at=/);
  await settled(page);
}

const texts = (page, selector) => page.locator(selector).allInnerTexts();
const firstRow = async (page) =>
  (await texts(page, "#top tbody tr:first-child td")).map((text) => text.trim());
const query = (page, key) => new URL(page.url()).searchParams.get(key);
const window = (since, until) => `since=${site.spike + since}&until=${site.spike + until}`;

/** For each pixel column of the CPU chart, the height that is painted in full, and the column's place. */
const silhouette = (page) =>
  page
    .locator("#cpu canvas")
    .first()
    .evaluate((canvas) => {
      const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const { left, top } = canvas.getBoundingClientRect();
      return Array.from({ length: width }, (_, x) => {
        let painted = 0;
        for (let y = 0; y < height; ++y) painted += data[4 * (y * width + x) + 3] === 255;
        return { x: left + x, y: top + height / 2, painted };
      });
    });

// So that the spike is inside a day's range at any hour.
visit(
  "from the fleet to the process that ate the CPU at 3 am",
  () => "?range=26h",
  async (page) => {
    await click(page, "#hosts a:text-is('db1')");
    assert.equal((await firstRow(page))[0], "postgres");
    const tallest = (await silhouette(page)).reduce((a, b) => (b.painted > a.painted ? b : a));
    await page.mouse.click(tallest.x + 1, tallest.y);
    await chosen(page);
    assert.ok(Math.abs(query(page, "at") - site.spike) < 600);
    assert.deepEqual(await firstRow(page), ["pg_dump", "520.0%", "9.0 GiB", "6"]);
    const moment = new Date(query(page, "at") * 1000).toLocaleString("sv", { timeZone: ZONE });
    assert.equal(await page.inputValue("#at"), moment);

    const colleague = await openPage(browser, page.url(), { timezoneId: "Asia/Tokyo" });
    assert.deepEqual(await firstRow(colleague), await firstRow(page));
    await colleague.close();

    await click(page, "#top a:has-text('pg_dump')");
    assert.deepEqual(await texts(page, "h1, h2"), ["pg_dump", "CPU", "Hosts", "Memory", "Processes"]);
    await page.goBack();
    await settled(page);
    assert.equal((await firstRow(page))[0], "pg_dump");
  },
);

visit(
  "a typed time ranks the fleet at that moment",
  () => "",
  async (page) => {
    const day = new Date(site.spike * 1000).toLocaleDateString("sv", { timeZone: ZONE });
    await page.fill("#at", `${day} 3:00`);
    await press(page, "Enter");
    assert.equal(Number(query(page, "at")), site.spike);
    assert.match((await texts(page, "#hosts tbody tr"))[0], /^db1[^]*pg_dump\s*520.0%/);
    assert.match((await texts(page, "#names tbody tr"))[0], /pg_dump\s*520.0%/);
    await page.fill("#at", "2026-02-30 03:00");
    await press(page, "Enter");
    assert.match(await page.locator("#at").evaluate((input) => input.validationMessage), /past time/);
  },
);

visit(
  "names with markup, globs or URL signs are text",
  () => "",
  async (page) => {
    assert.ok((await texts(page, "#hosts .busiest a")).includes(MARKUP));
    await click(page, "#hosts a:text-is('lab')");
    assert.deepEqual((await texts(page, "#cpu .legend li")).slice(0, 2), [MARKUP, "a*[b] &c+d"]);
    await page.hover("#cpu .plot");
    assert.ok((await page.innerText("#cpu .tip")).includes(MARKUP));
    for (const name of [MARKUP, "a*[b] &c+d"]) {
      await page.locator("#top").getByText(name).click();
      await settled(page);
      assert.deepEqual([await page.innerText("h1"), (await firstRow(page))[1]], [name, "lab"]);
      assert.equal(await page.locator("main img").count(), 0);
      await page.goBack();
      await settled(page);
    }
  },
);

visit(
  "the fleet is searched, filtered and sorted by its URL, and says why a host fails",
  () => "",
  async (page) => {
    const hosts = () => texts(page, "#hosts td.host > a");
    assert.equal((await hosts())[0], "printer");
    assert.match(await page.innerText("#hosts .reason"), /check that the agent runs/);
    assert.match(await page.innerText("#alerts li"), /printer\s+reachable/);
    assert.equal(await page.locator("#hosts .cpu .mean[d^=M]").count(), 9);
    await press(page, "/", "w", "e", "b");
    await click(page, "th a:text-is('Host')");
    assert.deepEqual(await hosts(), ["web1", "web2", "web3", "web10"]);
    await page.selectOption("select", "us");
    await click(page, "th a:text-is('Host')");
    await page.reload();
    await settled(page);
    assert.deepEqual(await hosts(), ["web10", "web3"]);
    await click(page, ".summary a:has-text('Failing')");
    assert.match(await page.innerText("#hosts"), /No host matches/);
  },
);

visit(
  "an outage is a gap, its reboot is marked, and a drag zooms",
  () => `?host=db1&${window(-18000, -7200)}`,
  async (page) => {
    // Of these three hours, 40 minutes failed and the poll after them had nothing to measure from.
    const drawn = (await silhouette(page)).map(({ painted }) => painted > 30);
    const inside = drawn.slice(drawn.indexOf(true), drawn.lastIndexOf(true));
    const minutes = (180 * inside.filter((each) => !each).length) / inside.length;
    assert.ok(Math.abs(minutes - 41) < 1, `${minutes} minutes are empty`);
    for (const kind of ["reboot", "alert"])
      assert.equal(await page.locator(`#cpu .mark[data-kind=${kind}]`).count(), 1);
    assert.deepEqual(await texts(page, "#memory .legend li"), ["used", "cache", "free"]);
    assert.equal(await page.locator("#pools:visible, #nodes:visible, #pressure:visible").count(), 3);

    const { x, y, width } = await page.locator("#cpu .plot").boundingBox();
    await page.mouse.move(x + width * 0.1, y + 50);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.3, y + 50);
    await page.mouse.up();
    await settled(page);
    assert.ok(Math.abs((query(page, "until") - query(page, "since")) / 10800 - 0.21) < 0.02);
  },
);

visit(
  "the keyboard alone finds the spike in a year",
  () => "?host=db1&range=1y",
  async (page) => {
    await page.focus("#cpu .plot");
    await press(page, "p", "Enter");
    await chosen(page);
    assert.deepEqual((await firstRow(page)).slice(0, 2), ["pg_dump", "520.0%"]);
    await press(page, "Escape");
    assert.equal(query(page, "at"), null);
  },
);

visit(
  "a name is compared across hosts, keeps its colour, and comes as CSV",
  () => "?name=php-fpm&range=1h",
  async (page) => {
    assert.deepEqual((await texts(page, "#cpu .legend li")).sort(), ["web1", "web10", "web2", "web3"]);
    await click(page, "[aria-label='Draw web2']");
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#cpu a[download]")]);
    const [header, ...lines] = readFileSync(await download.path(), "utf8")
      .trim()
      .split("\n");
    assert.match(header, /^time,host,name,cpu_percent,/);
    assert.deepEqual([...new Set(lines.map((line) => line.split(",")[1]))], ["web1", "web10", "web3"]);

    const colours = [];
    for (const other of ["?host=db1", "?host=db2", "?host=db2&name=postgres"]) {
      await page.goto(site.url + other);
      await settled(page);
      colours.push(await page.locator("#cpu .legend .swatch").first().getAttribute("style"));
    }
    assert.equal(new Set(colours).size, 1);
  },
);

visit(
  "empty views say why",
  () => "?host=nobody",
  async (page) => {
    assert.match(await page.innerText("main"), /No host of this name/);
    for (const [other, why] of [
      ["?host=printer", /check that the agent runs[^]*No CPU was measured/],
      ["?host=web1&since=1000&until=2000", /No CPU was measured/],
      ["?name=nothing&range=x&at=y&page=99&sort=constructor", /No process of this name ran/],
    ]) {
      await page.goto(site.url + other);
      await settled(page);
      assert.match(await page.innerText("main"), why);
    }
  },
);

visit(
  "no view is wider than a phone, and the theme follows the system and the button",
  () => "",
  async (page) => {
    for (const other of [
      "",
      "?host=lab",
      `?host=db1&at=${site.spike}&${window(-3600, 3600)}`,
      "?name=postgres",
    ]) {
      await page.goto(site.url + other);
      await settled(page);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, other);
    }
    assert.equal(await page.getAttribute("html", "data-theme"), "dark");
    await click(page, "[aria-label='Light or dark']");
    await page.reload();
    assert.equal(await page.getAttribute("html", "data-theme"), "light");
  },
  { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
);

visit(
  "leaving a past moment returns to the present",
  () => `?host=db1&range=10m&at=${site.spike}`,
  async (page) => {
    await click(page, "#top a:text-is('Clear')");
    assert.ok(!(await page.innerText("#top")).includes("pg_dump"));
  },
);

visit(
  "the fleet at a past moment has the status of then",
  () => `?at=${site.spike - 12000}&show=failing`,
  async (page) => {
    assert.deepEqual(await texts(page, "#hosts td.host > a"), ["db1", "printer"]);
  },
);

visit(
  "a window between two polls shows the poll that covers it",
  () => `?host=db1&${window(5, 45)}`,
  async (page) => {
    assert.equal((await firstRow(page))[0], "pg_dump");
    assert.ok((await silhouette(page)).slice(70, -10).every(({ painted }) => painted > 200));
  },
);

visit(
  "a moment does not change which hosts are compared",
  () => `?name=postgres&range=30h&at=${site.spike - 12000}`,
  async (page) => {
    assert.deepEqual(await texts(page, "#cpu .legend li"), ["db1", "db2"]);
  },
);

test("a large fleet is paged, a young history gets a short range, and a comparison can grow", async () => {
  const large = await startSite({ minutes: 2, moreHosts: 310 });
  try {
    const page = await openPage(browser, `${large.url}?sort=host&page=2&live=off`);
    assert.match(await page.innerText("#hosts .pager"), /26–50 of 320/);
    assert.match(await page.getAttribute("#names a[download]", "href"), /^(?!.*since)/);
    await click(page, "#names a:has-text('php-fpm')");
    const range = new URL(await page.getAttribute("#cpu a[download]", "href"), large.url).searchParams;
    assert.equal(range.get("until").slice(1) - range.get("since").slice(1), 600);
    for (let i = 0; i < 2; ++i) await click(page, "#top input:not(:checked)");
    assert.equal((await texts(page, "#cpu .legend li")).length, 8);
    assert.deepEqual(page.complaints, []);
    await page.close();
  } finally {
    await large.stop();
  }
});

test("behind a password, the page refreshes by itself, and tells when the server has gone", async () => {
  const locked = await startSite({ minutes: 30, config: "[serve]\npassword = 'sésame'" });
  let page;
  try {
    page = await openPage(browser, `${locked.url}?range=1h`, {
      httpCredentials: { username: "me", password: "sésame" },
    });
    await page.focus("#hosts a:text-is('db1')");
    await page.waitForResponse(/api\/v1\/overview/);
    await settled(page);
    assert.equal(await page.innerText(":focus"), "db1");
    assert.deepEqual(page.complaints, []);
  } finally {
    await locked.stop();
  }
  assert.match(await page.innerText("#hosts .failed"), /does not answer/);
});
