import { launchChromium } from "../../../tools/lib/browser.mjs";

/** Gives a function that opens a page for one test, which an uncaught error on it fails. */
export async function startBrowser(flags) {
  const browser = await launchChromium(flags);
  afterAll(() => browser.close());

  const uncaught = [];
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(uncaught.splice(0)).toEqual([]);
  });

  return async function newPage(options) {
    const page = await browser.newPage(options);
    page.on("pageerror", (error) => uncaught.push(error.message));
    return page;
  };
}
