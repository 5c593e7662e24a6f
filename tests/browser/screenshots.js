// Pictures of every view, in both themes and at a phone's width. Usage: node tests/browser/screenshots.js FOLDER
import { join } from "node:path";
import { openPage, startBrowser, startSite } from "./site.js";

const site = await startSite({ minutes: 3 * 1440 });
const browser = await startBrowser();
const views = {
  fleet: "",
  host: "?host=db1",
  moment: `?host=db1&at=${site.spike}`,
  zoomed: `?host=db1&since=${site.spike - 15000}&until=${site.spike + 3000}`,
  stock: "?host=win1",
  users: `?host=db1&range=6h&per=user&by=io&at=${site.spike}`,
  failing: "?host=printer",
  name: "?host=db1&name=postgres&range=7d",
  compared: "?name=php-fpm",
};
const wide = { viewport: { width: 1280, height: 800 } };
const phone = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };
const looks = {
  light: { ...wide, colorScheme: "light" },
  dark: { ...wide, colorScheme: "dark" },
  "phone-light": { ...phone, colorScheme: "light" },
  "phone-dark": { ...phone, colorScheme: "dark" },
};
try {
  for (const [look, options] of Object.entries(looks)) {
    for (const [view, query] of Object.entries(views)) {
      const page = await openPage(browser, site.url + query, options);
      await page.screenshot({ path: join(process.argv[2], `${view}-${look}.png`), fullPage: true });
      if (page.complaints.length > 0) console.error(view, look, new Set(page.complaints));
      await page.close();
    }
  }
} finally {
  await browser.close();
  await site.stop();
}
