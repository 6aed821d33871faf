/** A tab that Playwright does not drive, since it keeps its own visible. Another tab in front hides this one. */
export async function openPlainTab(browser, url) {
  const session = await browser.newBrowserCDPSession();
  const { browserContextId } = await session.send('Target.createBrowserContext', { disposeOnDetach: true });
  const { targetId } = await session.send('Target.createTarget', { url, browserContextId });
  const { sessionId } = await session.send('Target.attachToTarget', { targetId, flatten: false });
  const awaited = new Map();
  session.on('Target.receivedMessageFromTarget', ({ message }) => {
    const { id, result } = JSON.parse(message);
    awaited.get(id)?.(result?.result.value);
  });
  return {
    /** Resolves to nothing if the expression fails, as it may before the page has loaded. */
    async evaluate(expression) {
      const id = awaited.size + 1;
      const value = new Promise((resolve) => awaited.set(id, resolve));
      const message = JSON.stringify({ id, method: 'Runtime.evaluate', params: { expression, returnByValue: true } });
      await session.send('Target.sendMessageToTarget', { sessionId, message });
      return value;
    },
    hide: () => session.send('Target.createTarget', { url: 'about:blank', browserContextId }),
    show: () => session.send('Target.activateTarget', { targetId }),
    close: () => session.detach(),
  };
}
