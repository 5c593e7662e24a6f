// The real server on a generated history, and a browser to look at it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { chromium } from "playwright-core";

const build = process.env.HOSTWALK_BUILD ?? "build";
export const ZONE = "Europe/Berlin";

export const hostwalk = join(build, "bin/hostwalk");

// What a range holds depends on the time of day, so every run starts at the same time by the programs' clock. The
// browser keeps the machine's, which the page must not go by.
const shift = Math.round((Date.parse("2026-12-24T17:10:00Z") - Date.now()) / 1000);
/** Unix seconds, by the programs' clock. */
export const now = () => Date.now() / 1000 + shift;
/** For every program of ours. */
export const env = {
  ...process.env,
  TZ: ZONE,
  LD_PRELOAD: resolve(build, "tests/libwall_clock.so"),
  WALL_CLOCK_SHIFT: String(shift),
};

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function startSite({ minutes, moreHosts = 0, minutesAgo = 0, config = "" }) {
  const dir = mkdtempSync(join(tmpdir(), "hostwalk-page-"));
  const db = join(dir, "history.db");
  const spike = Number(
    execFileSync(join(build, "tests/make_history"), [db, minutes, moreHosts, minutesAgo], { env }),
  );
  writeFileSync(join(dir, "config"), config, { mode: 0o600 });
  const address = `127.0.0.1:${await freePort()}`;
  const options = ["serve", "--db", db, "--config", join(dir, "config"), "--listen", address];
  let server, ended;
  const start = async () => {
    server = spawn(hostwalk, options, { env });
    ended = once(server, "exit");
    const [said] = await once(server.stderr, "data");
    if (!said.includes("serving")) throw new Error(String(said));
  };
  /** Ends the server, and keeps the history for start(). */
  const halt = async () => {
    server.kill("SIGCONT");
    server.kill();
    return (await ended)[0];
  };
  const stop = async () => {
    const status = await halt();
    rmSync(dir, { recursive: true, force: true });
    return status;
  };
  await start();
  return {
    url: `http://${address}/`,
    dir,
    db,
    spike,
    start,
    halt,
    stop,
    signal: (name) => server.kill(name),
  };
}

/** Runs `steps` on a site of its own. */
export async function withSite(options, steps) {
  const site = await startSite(options);
  try {
    await steps(site);
  } finally {
    await site.stop();
  }
}

export function startBrowser() {
  const places = process.env.PATH.split(delimiter).map((dir) => join(dir, "chromium"));
  const executablePath = process.env.CHROMIUM ?? places.find(existsSync);
  // It can reach nothing but the server.
  const args = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath, args });
}

/** `page.complaints` collects console errors, exceptions, dialogs and requests to other places. */
export async function openPage(browser, url, { prepare, ...options } = {}) {
  const page = await browser.newPage({
    timezoneId: ZONE,
    viewport: { width: 1440, height: 900 },
    ...options,
  });
  page.setDefaultTimeout(60000);
  page.complaints = [];
  const complain = (text) => page.complaints.push(text);
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && complain(message.text()));
  page.on("pageerror", (error) => complain(error.message));
  page.on("dialog", (dialog) => complain(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    "request",
    (request) => new URL(request.url()).origin === new URL(url).origin || complain(request.url()),
  );
  await prepare?.(page);
  await page.goto(url);
  await settled(page);
  return page;
}

export const settled = (page) => page.locator("main[data-settled]").waitFor();
