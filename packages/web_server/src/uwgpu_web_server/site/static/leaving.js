// A run lives only in its tab, so leaving the page would lose it.
import { $ } from "./dom.js";
import { refresh } from "./live.js";

const LEAVE = "Your results are neither shared nor downloaded. Leave this page and lose them?";

/** Shows this page at other filters without leaving it, and asks before going to another. */
export function guardResults(wouldBeLost) {
  let allowed = false;

  async function stay(url) {
    if ((await refresh(url).catch(() => 0)) !== 200) return location.assign(url);
    history.replaceState(null, "", url);
    $(url.hash.slice(1))?.scrollIntoView();
  }

  function go(event, url) {
    const samePage = url.pathname === location.pathname;
    if ($("output").hidden || (samePage && url.hash && url.search === location.search)) return;
    if (samePage) {
      event.preventDefault();
      stay(url);
    } else if (wouldBeLost()) {
      // Safari on iOS never asks for `beforeunload`.
      allowed = confirm(LEAVE);
      if (!allowed) event.preventDefault();
    }
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]:not([download], [target])");
    const elsewhere = event.ctrlKey || event.metaKey || event.shiftKey;
    if (link && !elsewhere && !event.defaultPrevented) go(event, new URL(link.href));
  });
  document.addEventListener("submit", (event) => {
    if (event.defaultPrevented) return;
    const url = new URL(event.target.action);
    url.search = new URLSearchParams(new FormData(event.target));
    go(event, url);
  });
  addEventListener("beforeunload", (event) => {
    if (wouldBeLost() && !allowed) event.preventDefault();
    allowed = false;
  });
}
