// @ts-check
// Reloads the page once a file that the server has handed out has changed.
(() => {
  /** @type {string | undefined} */
  const loaded = document.currentScript?.dataset.version;

  /** @returns {Promise<void>} */
  async function poll() {
    const answer = await fetch(`${location.origin}/.ap/version`).catch(() => null);
    if (answer?.ok && (await answer.text()) !== loaded) {
      location.reload();
    } else {
      setTimeout(poll, answer ? 250 : 2000);
    }
  }

  void poll();
})();
