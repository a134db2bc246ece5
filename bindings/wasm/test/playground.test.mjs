// The playground in Chromium. The slow tests run the same in Firefox.

import { after, describe } from "node:test";

import { testPlayground } from "./playground.mjs";
import { launch } from "./support.mjs";

const browser = await launch();
after(() => browser.close());
describe("the playground in Chromium", { concurrency: 3 }, () => testPlayground(browser));
