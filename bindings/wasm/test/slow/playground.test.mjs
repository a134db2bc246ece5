// The playground in Mozilla's own build of Firefox, driven by WebDriver BiDi.

import { createRequire } from "node:module";
import { join } from "node:path";
import { after, describe } from "node:test";

import { testPlayground } from "../playground.mjs";

const { SUREFOOT_FIREFOX: executablePath, SUREFOOT_FIREFOX_DRIVER: driver } = process.env;
const { firefox } = createRequire(import.meta.url)(join(driver, "playwright-core"));

const launch = (preferences) =>
  firefox.launch({
    channel: "moz-firefox",
    executablePath,
    // With no DNS and no proxy, it can reach only the addresses that the tests give it.
    firefoxUserPrefs: { "network.dns.disabled": true, "network.proxy.type": 0, ...preferences },
    timeout: 180_000,
  });

const [usual, forced] = [await launch(), await launch({ "browser.display.document_color_use": 2 })];
after(() => Promise.all([usual.close(), forced.close()]));
describe("the playground in Firefox", () => testPlayground(usual, forced));
