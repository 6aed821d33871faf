import { expect } from 'chai';
import { after, afterEach, before } from 'mocha';
import { launchBrowser } from '../../hack/browser.ts';
import { startGateway } from '../../proxy/testing/gateway.ts';
import { onTeardown, teardown } from '../../proxy/testing/teardown.ts';
import { eventually } from './eventually.ts';
import { openPlainTab } from './plain-tab.ts';

export const soon = (check) => eventually(check, { timeoutMs: 20_000, intervalMs: 50 });

/** Call it in a `describe`. Each test opens one page, which is then `tab.page`. */
export function useTab() {
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser?.close());
  afterEach(async () => {
    await tab.page?.close();
    await teardown();
  });

  const tab = {
    async open(adminPort, options) {
      const origin = `http://127.0.0.1:${adminPort}/`;
      const [page, complaints] = [await browser.newPage(options), []];
      Object.assign(tab, { page, complaints });
      page.on('pageerror', (error) => complaints.push(error.message));
      page.on('console', (message) => complaints.push(message.text()));
      page.on('request', (request) => request.url().startsWith(origin) || complaints.push(request.url()));
      await page.goto(origin);
      await page.getByText('Live', { exact: true }).waitFor();
      return page;
    },
    async openPlain(adminPort) {
      const plain = await openPlainTab(browser, `http://127.0.0.1:${adminPort}/`);
      onTeardown(() => plain.close());
      return plain;
    },
    visit: async (entries, options) => {
      const gateway = await startGateway(entries);
      return { gateway, page: await tab.open(gateway.proxy.adminPort, options) };
    },
    /** Each of `texts` is a string or a pattern. Hidden elements do not count. */
    shows: (selector, texts) =>
      soon(async () => {
        const found = (await tab.page.locator(selector).filter({ visible: true }).allTextContents()).map((text) =>
          text.replace(/\s+/g, ' ').trim(),
        );
        expect(found.map((text, at) => (texts[at]?.test?.(text) ? texts[at] : text))).to.eql(texts);
      }),
    /** How much of each bar is painted, in percent. */
    fills: (selector) =>
      tab.page.$$eval(`${selector} .bar`, (bars) =>
        bars.map((bar) => Math.round((100 * parseFloat(getComputedStyle(bar, '::before').width)) / bar.clientWidth)),
      ),
  };
  return tab;
}
