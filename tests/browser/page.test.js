import assert from "node:assert/strict";
import { test } from "node:test";
import { openPage, settled, startSite, ZONE } from "./site.js";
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

const MARKUP = "<img src=x onerror=alert(1)>";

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
    await chosen(page);
    assert.equal(Number(query(page, "at")), site.spike);
    assert.match((await texts(page, "#hosts tbody tr"))[0], /^db1[^]*pg_dump\s*520.0%/);
    assert.match((await texts(page, "#names tbody tr"))[0], /pg_dump\s*520.0%/);
    await page.fill("#at", "2026-02-30 03:00");
    await press(page, "Enter");
    await page.waitForFunction(() => document.getElementById("at").validationMessage.includes("2026-02-30"));
  },
);

visit(
  "names with markup, globs or URL signs are text",
  () => "",
  async (page) => {
    assert.ok((await texts(page, "#hosts .busiest a")).includes(MARKUP));
    await click(page, "#hosts a:text-is('lab')");
    assert.deepEqual((await legend(page, "#cpu")).slice(0, 2), [MARKUP, "a*[b] &c+d"]);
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
    assert.deepEqual((await hosts(page)).slice(0, 2), ["nas", "printer"]);
    assert.match(await page.innerText("#hosts"), /check that the agent runs/);
    assert.match(await page.innerText("#alerts li"), /printer\s+reachable/);
    assert.equal(await page.locator("#hosts .cpu .mean[d^=M]").count(), 11);
    await press(page, "/", "w", "e", "b");
    await click(page, "th a:text-is('Host')");
    assert.deepEqual(await hosts(page), ["old-web", "web1", "web2", "web3", "web10"]);
    await page.selectOption("select", "us");
    await click(page, "th a:text-is('Host')");
    await page.reload();
    await settled(page);
    assert.deepEqual(await hosts(page), ["web10", "web3"]);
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
    assert.deepEqual(await legend(page, "#memory"), ["used", "cache", "free"]);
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
    // The first of the equal spikes is in an hour whose polls have expired: its average, and its peak.
    assert.deepEqual((await firstRow(page)).slice(0, 3), ["pg_dump", "52.0%", "520.0%"]);
    await press(page, "Escape");
    assert.equal(query(page, "at"), null);
  },
);

visit(
  "a name is compared across hosts, keeps its colour, and comes as CSV",
  () => "?name=php-fpm&range=1h",
  async (page) => {
    assert.deepEqual((await legend(page, "#cpu")).sort(), ["web1", "web10", "web2", "web3"]);
    await click(page, "[aria-label='Draw web2']");
    const [header, ...lines] = await download(page, "#cpu .csv");
    assert.deepEqual(header, ["since", "until", "series", "value", "unit"]);
    assert.deepEqual([...new Set(lines.map((line) => line[2]))].sort(), ["web1", "web10", "web3"]);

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
  "the fleet at a past moment has the status of then, with its reason",
  () => `?at=${site.spike - 12000}&show=failing`,
  async (page) => {
    assert.deepEqual((await hosts(page)).sort(), ["db1", "nas", "printer"]);
    await shows(page, "#hosts", /db1[^]*?down[^]*?check that the agent runs/);
    await shows(page, "#hosts", /nas[^]*?partial[^]*?raise --timeout/);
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
    assert.deepEqual(await legend(page, "#cpu"), ["db1", "db2"]);
  },
);

visit(
  "the command and the user behind last night's spike are on the first screen, and one click away in full",
  () => "?range=26h",
  async (page) => {
    await shows(page, "#why", /pg_dump used 5.2 of 8 cores[^]*User backup/);
    await click(page, "#why li:has-text('pg_dump used') a");
    await shows(page, "#top .commands", /pg_dump\s+user backup, in cron.service, started by cron > sh/);
    await shows(page, "#why", /pg_dump read and wrote 180.0 MiB a second/);
    await click(page, "#top [aria-label='The commands of postgres']");
    await shows(page, "#top .commands", /user postgres/);
  },
);

visit(
  "a host's chart switches between names, users and services, and between CPU, I/O and memory",
  () => `?host=db1&${window(-3600, 3600)}&at=${site.spike}`,
  async (page) => {
    await click(page, "#cpu a:text-is('user')");
    assert.deepEqual((await firstRow(page)).slice(0, 2), ["backup", "520.0%"]);
    await click(page, "#cpu a:text-is('service')");
    await click(page, "#cpu a:text-is('I/O')");
    await shows(page, "#cpu", /I\/O by service[^]*cron.service\s*180.0 MiB\/s/);
    await click(page, "#cpu a:text-is('Memory')");
    await shows(page, "#cpu .legend", /cron.service\s*9.0 GiB/);
    await shows(page, "#waits .legend", /I\/O wait\s*22.0%/);
    await click(page, "#top a:has-text('cron.service')");
    await shows(page, "#cpu .legend", /db1\s*520.0%/);
  },
);

visit(
  "what a host cannot fill is left out, and disks, silences and retired hosts are marked",
  () => "?host=mail",
  async (page) => {
    await shows(page, "#disks", /\/var\s+500.0 GiB\s+93.4%\s+3 days/);
    await go(page, "?host=win1");
    assert.deepEqual(await texts(page, "h2:visible"), [
      "Unusual",
      "CPU by name",
      "Top",
      "File systems",
      "Memory",
      "Events",
    ]);
    await shows(page, ".lacking", /hostwalk-agent would add/);
    await go(page, "?show=disk");
    await shows(page, "#hosts tbody", /^mail[^]*\/var\s*93.4%/);
    await shows(page, "#alerts", /silenced[^]*waits for toner/);
    await go(page, "");
    await shows(page, "#hosts tr:has-text('printer')", /down\s*silenced/);
    assert.ok(!(await hosts(page)).includes("old-web"));
    await click(page, ".summary a:has-text('Retired')");
    await click(page, "#hosts a:text-is('old-web')");
    await shows(page, ".head .badge", /retired/);
  },
);

test("a large fleet is paged, a young history gets a short range, and a comparison can grow", async () => {
  const large = await startSite({ minutes: 2, moreHosts: 310 });
  try {
    const page = await openPage(browser, `${large.url}?sort=host&page=2&live=off`);
    assert.match(await page.innerText("#hosts .pager"), /26–50 of 324/);
    await shows(page, "#names [aria-current]", /Range/);
    await click(page, "#names a:has-text('php-fpm')");
    assert.equal(await rangeAsked(page), 600);
    for (let i = 0; i < 2; ++i) await click(page, "#top input:not(:checked)");
    assert.equal((await legend(page, "#cpu")).length, 8);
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
    // The pause before a refresh is up to a minute.
    page.setDefaultTimeout(120000);
    await page.focus("#hosts a:text-is('db1')");
    await page.waitForResponse(/api\/v1\/overview/);
    await settled(page);
    assert.equal(await page.innerText(":focus"), "db1");
    assert.deepEqual(page.complaints, []);
  } finally {
    await locked.stop();
  }
  await shows(page, ".notices .trouble", /does not answer/);
});
