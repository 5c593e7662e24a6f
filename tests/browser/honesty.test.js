// The page must never look healthier or fresher than it is.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { env, freePort, hostwalk, now, openPage, settled, withSite } from "./site.js";
import {
  browser,
  click,
  download,
  firstRow,
  go,
  legend,
  shows,
  site,
  texts,
  visit,
  window,
} from "./steps.js";

const freshness = (page, state) => page.locator(`body[data-freshness=${state}]`).waitFor();

/** Runs `steps` beside a server that logs `ready` once it listens. */
async function beside([program, ...options], ready, steps) {
  const server = spawn(program, options, {
    env: { ...process.env, MIBS: "", PATH: `${process.env.PATH}:/usr/sbin` },
  });
  const ended = once(server, "exit");
  try {
    let log = "";
    while (!log.includes(ready))
      log += (await Promise.race([once(server.stderr, "data"), ended.then(() => assert.fail(log))]))[0];
    server.stderr.resume();
    await steps();
  } finally {
    server.kill();
    await ended;
  }
}

test("a stalled answer shows waiting, times out, and is soon tried again", () =>
  withSite({ minutes: 15 }, async (own) => {
    const page = await openPage(browser, `${own.url}?range=1h`);
    await freshness(page, "fresh");
    own.signal("SIGSTOP");
    await freshness(page, "waiting");
    await shows(page, ".age", /Waiting for the server/);
    await shows(page, ".notices .trouble", /did not answer within 10 s/);
    assert.equal(await page.getAttribute("body", "class"), "dimmed");
    own.signal("SIGCONT");
    await freshness(page, "fresh");
    assert.equal(await page.innerText(".notices"), "");
    await page.close();
  }));

test("without the server the age runs on, and a chosen moment comes back with the server", () =>
  withSite({ minutes: 15 }, async (own) => {
    const live = await openPage(browser, `${own.url}?host=db1&range=10m`);
    await own.halt();
    await freshness(live, "old");
    assert.equal(await live.getAttribute("body", "class"), "dimmed");
    await shows(live, ".age", /No answer · polled ([1-9]|\d\d+) (s|min) ago/);
    await live.fill(
      "#at",
      new Date((now() - 300) * 1000).toLocaleTimeString("sv", { timeZone: "Europe/Berlin" }),
    );
    await live.keyboard.press("Enter");
    await shows(live, "#top .failed", /does not answer/);
    await own.start();
    await freshness(live, "fresh");
    assert.equal((await firstRow(live))[0], "postgres");
    assert.equal(await live.locator(".failed, .notices .trouble").count(), 0);
    await live.close();
  }));

test("when the poller has stopped, the figures are dimmed under their age", async () => {
  await withSite({ minutes: 15, minutesAgo: 6 }, async (own) => {
    const page = await openPage(browser, own.url);
    await shows(page, ".age", /polled [6-9] min ago/);
    assert.equal(await page.getAttribute("body", "data-freshness"), "old");
    assert.equal(await page.getAttribute("body", "class"), "dimmed");
    await shows(page, "#hosts", /Last read [6-9] min ago/);
    await page.close();
  });
});

visit(
  "a window inside an outage shows what was open, and a firing alert is at the top of its host",
  () => `?host=db1&${window(-12600, -12000)}`,
  async (page) => {
    await shows(page, "#events", /alert\s+reachable[^]*still open[^]*outage[^]*still open/);
    await shows(page, ".head", /down[^]*check that the agent runs/);
    await shows(page, "#why", /did not answer/);
    await go(page, "?host=printer&range=1h");
    await shows(page, ".grid > :first-child", /Alerts firing now[^]*reachable/);
  },
);

visit(
  "every view says when an expired hour stands for a moment",
  () => "",
  async (page) => {
    for (const view of ["", "host=db1", "name=pg_dump"]) {
      await go(page, `?${view}&at=${site.spike - 20 * 86400}`);
      await shows(page, ".notices", /expired[^]*whole hours/);
    }
  },
);

visit(
  "a time outside the history, or a tag of no host, is said to be so",
  () => "?at=1000000",
  async (page) => {
    await shows(page, ".notices", /before the first poll. The history runs from/);
    await shows(page, ".summary a:has-text('Failing')", /–/);
    await shows(page, "#names", /No poll covers this time/);
    await go(page, `?at=${site.spike + 9 * 86400}`);
    await shows(page, ".notices", /in the future/);
    await go(page, "?tag=nope");
    await shows(page, "#names", /No host has the tag nope/);
    await shows(page, ".summary a:has-text('Failing')", /–/);
    await withSite({ minutes: 5, minutesAgo: 120 }, async (own) => {
      await page.goto(`${own.url}?range=10m`);
      page.complaints.length = 0;
      await settled(page);
      await shows(page, ".notices", /after the last poll/);
      await page.goto("about:blank");
      page.complaints.length = 0;
    });
  },
);

visit(
  "a host that hides its cache, or its memory, says so",
  () => "?host=win1",
  async (page) => {
    assert.deepEqual(await legend(page, "#memory"), ["used", "free"]);
    await shows(page, "#memory .about", /cache is unknown[^]*may include it/);
    for (const view of ["?host=switch", "?q=switch"]) {
      await go(page, view);
      await shows(page, "main", /tells no memory figures; in snmpd.conf: view systemonly included/);
    }
  },
);

test("a real host's trouble names the setting to change, as it was given", () =>
  withSite({ minutes: 1 }, async (own) => {
    const [port, silent] = [await freePort(), await freePort()];
    const file = (name, text) => (
      writeFileSync(join(own.dir, name), text, { mode: 0o600 }),
      join(own.dir, name)
    );
    const agent = file(
      "snmpd.conf",
      "rocommunity public 127.0.0.1\ncreateUser ann SHA right-password\nrouser ann auth\n",
    );
    const config = file(
      "poll.toml",
      "[poll]\nmax_processes = 1\ntimeout = '1s'\nretries = 0\n[auth.v3]\nuser = 'ann'\nauth_protocol = 'SHA'\nauth_password = 'wrong-password'\n",
    );
    const list = file(
      "hosts",
      `127.0.0.1:${port} name=many\n127.0.0.1:${port} name=refused auth=v3\n127.0.0.1:${silent} name=slow\n`,
    );
    const snmpd = [
      "snmpd",
      "-f",
      "-r",
      "-C",
      "-c",
      agent,
      "-I",
      "-smux",
      "-Le",
      `--persistentDir=${own.dir}/state`,
      `udp:127.0.0.1:${port}`,
    ];
    await beside(snmpd, "NET-SNMP version", () =>
      spawnSync(hostwalk, ["poll", "--once", "--db", own.db, "--config", config, "--hosts", list], { env }),
    );
    const page = await openPage(browser, `${own.url}?show=failing`);
    for (const mend of [
      /many[^]*?max_processes/,
      /refused[^]*?auth_password in \[auth.v3\]/,
      /slow[^]*?timeout in \[poll\]/,
    ])
      await shows(page, "#hosts", mend);
    await page.close();
  }));

test("behind a real nginx, the page works under a path, and gives advice on 401 and 502", () =>
  withSite({ minutes: 15 }, async (own) => {
    const port = await freePort();
    const passwords = join(own.dir, "passwords");
    chmodSync(own.dir, 0o755);
    writeFileSync(passwords, "me:{PLAIN}first\n");
    const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
      (kind) => `${kind}_temp_path ${own.dir}/${kind};`,
    );
    writeFileSync(
      join(own.dir, "nginx.conf"),
      `daemon off; master_process off; pid ${own.dir}/pid; error_log stderr notice; events {}
       http { access_log off; ${folders.join(" ")}
         server { listen 127.0.0.1:${port}; auth_basic on; auth_basic_user_file ${passwords};
           location /hostwalk/ { proxy_pass ${own.url}; } } }`,
    );
    await beside(["nginx", "-e", "stderr", "-c", join(own.dir, "nginx.conf")], "getrlimit", async () => {
      await sleep(200);
      const page = await openPage(browser, `http://127.0.0.1:${port}/hostwalk/?range=10m`, {
        httpCredentials: { username: "me", password: "first" },
      });
      await click(page, "#hosts a:text-is('db1')");
      assert.match(page.url(), /\/hostwalk\/\?/);
      assert.deepEqual(page.complaints, []);
      await own.halt();
      await shows(page, ".notices .trouble", /proxy cannot reach hostwalk[^]*502/);
      await own.start();
      writeFileSync(passwords, "me:{PLAIN}second\n");
      await page.locator(".notices :text('Reload the page to give it')").waitFor();
      assert.equal((await texts(page, ".notices p")).length, 1);
      await page.close();
    });
  }));

visit(
  "a tile is unknown where no host has its figure, and findings say whom they leave out",
  () => "?q=printer",
  async (page) => {
    assert.deepEqual(await texts(page, ".summary b"), ["1", "1", "–", "–", "–"]);
    await go(page, `?at=${site.spike - 20 * 86400 + 7200}`);
    await shows(page, "#why", /no poll covers that time/);
    await go(page, "?tag=nope");
    await shows(page, "#alerts", /No host has the tag nope/);
    await go(page, "?host=printer&name=sshd");
    await shows(page, ".head", /down: no answer/);
  },
);

visit(
  "a week's load keeps its spike",
  () => "?host=db1&range=7d",
  async (page) => {
    const peaks = (await download(page, "#waits .csv")).filter((line) => line[2] === "highest poll");
    assert.equal(Math.max(...peaks.map((line) => line[3])), 22);
  },
);

visit(
  "a week's memory pressure keeps its spike, and memory by name says that it stacks peaks",
  () => "?host=db2&range=7d&by=mem",
  async (page) => {
    const some = (await download(page, "#pressure .csv")).filter((line) => line[2] === "some tasks");
    assert.equal(Math.max(...some.map((line) => line[3])), 23);
    await shows(page, "#cpu .about", /Each band is its own peak/);
  },
);

visit(
  "a user on hosts that tell of no users is unknown, and not said to have been absent",
  () => "?tag=web&per=user&name=root",
  async (page) => {
    await shows(page, "#top", /not known whether it ran/);
    await go(page, "?tag=web&name=absent");
    await shows(page, "#top", /No process of this name ran/);
  },
);

visit(
  "a question that the page drops is no outage, and one that fails leaves no old verdict",
  () => "?host=win1&range=1h",
  async (page) => {
    const held = [];
    await page.route("**/api/v1/history?*", (route) => held.push(route));
    await Promise.all([page.waitForRequest("**/api/v1/history?*"), page.click(".times nav a:text-is('6h')")]);
    await page.route("**/api/v1/overview?*", (route) => held.push(route));
    await Promise.all([
      page.waitForRequest("**/api/v1/overview?*"),
      page.click(".times nav a:text-is('24h')"),
    ]);
    assert.equal(await page.locator(".failed").count(), 0);
    await page.unroute("**/api/v1/history?*");
    await page.unroute("**/api/v1/overview?*");
    await page.route("**/api/v1/overview?*", (route) =>
      route.fulfill({ status: 400, json: { error: "refused" } }),
    );
    await go(page, "?host=win1&range=2h");
    await shows(page, ".head", /^win1\s*unknown$/);
  },
);

test("after a slow answer the pause is a minute at most, and a fixed view still asks for alerts", async () => {
  const page = await openPage(browser, `${site.url}?range=1h`, { prepare: (each) => each.clock.install() });
  let release;
  const held = new Promise((resume) => (release = resume));
  await page.route("**/api/v1/overview?*", (route) => held.then(() => route.continue()));
  await Promise.all([page.waitForRequest("**/api/v1/overview?*"), page.click(".times nav a:text-is('6h')")]);
  await page.clock.fastForward(20000);
  release();
  await settled(page);
  await Promise.all([page.waitForRequest("**/api/v1/overview?*"), page.clock.fastForward(61000)]);
  await go(page, `?at=${site.spike}`);
  await Promise.all([page.waitForRequest("**/api/v1/alerts?*"), page.clock.fastForward(61000)]);
  await page.close();
});
