"""The browser process and its pool of tabs."""

import asyncio
import os
from contextlib import suppress
from tempfile import TemporaryDirectory

from playwright.async_api import Browser, Error, Playwright, async_playwright

from crawler.fetch.base import Response
from crawler.fetch.browser.install import NoBrowserError
from crawler.fetch.browser.relay import Relay
from crawler.fetch.browser.tab import Rendering, StaleTabError, Tab
from policies import urls
from policies.errors import Fault, PageError

MAX_TABS = 4
PAGES_PER_TAB = 100  # then it is replaced, and whatever it has gathered is freed

_CLOSING_SECONDS = 10.0
# Whatever a tab does not intercept leads to a proxy whose name cannot be resolved, and so nowhere.
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://forage.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# Chromium heeds only one such list, so this one also has what Playwright's would have turned off.
_FEATURES_OFF = (
    # A window's own user interface, and a new frame or spare process for each page: two thirds of the work.
    "InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIReloadButton,"
    "RenderDocument,SpareRendererForSitePerProcess,BackForwardCache,PaintHolding,"
    # Changes to a page's address, and services that would try to call home.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,AimEnabled,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,Translate"
)
_FRUGAL = ("--disable-gpu", "--js-flags=--max-old-space-size=512", f"--disable-features={_FEATURES_OFF}")


class Chromium:
    """Starts the browser on first use, and again if it dies. It ends when this process does."""

    def __init__(self, executable: str | None, user_agent: str) -> None:
        self._executable, self._user_agent = executable, user_agent
        self._playwright: Playwright | None = None
        self._launch: asyncio.Task[Browser] | None = None
        self._idle: list[Tab] = []
        self._in_use = 0
        self._turns = asyncio.Semaphore(MAX_TABS)

    async def start(self) -> Browser:
        """Return the running browser, or raise `NoBrowserError`."""
        launch = self._launch
        if launch is None or (launch.done() and not launch.result().is_connected()):
            self._idle.clear()
            launch = self._launch = asyncio.create_task(self._start_process())
        return await asyncio.shield(launch)

    async def close(self) -> None:
        with suppress(NoBrowserError, Error, TimeoutError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                if self._launch:
                    await (await self._launch).close()
        if self._playwright:
            await self._playwright.stop()

    async def render(self, document: Response, relay: Relay, *, expects_text: bool) -> Rendering:
        """Run a document's scripts. Raises `PageError` if the page hangs or crashes its tab."""
        async with self._turns:
            for _ in range(2):
                browser = await self.start()
                try:
                    return await self._render_in_tab(browser, document, relay, expects_text)
                except StaleTabError:
                    continue
                except TimeoutError:
                    raise PageError(Fault.UNFIT, "its scripts hung the browser's tab") from None
                except Error:
                    if browser.is_connected():
                        break
        raise PageError(Fault.UNFIT, "its scripts crashed the browser's tab")

    async def _render_in_tab(
        self, browser: Browser, document: Response, relay: Relay, expects_text: bool
    ) -> Rendering:
        self._in_use += 1
        try:
            tab = await self._tab_for(browser, urls.key(document.url).origin)
            try:
                rendering = await tab.render(document, relay, expects_text=expects_text)
            except BaseException:
                await tab.close()
                raise
            if tab.pages_shown < PAGES_PER_TAB:
                self._idle.append(tab)
            else:
                await tab.close()
            return rendering
        finally:
            self._in_use -= 1

    async def _tab_for(self, browser: Browser, origin: str) -> Tab:
        """Take an idle tab of this origin, or open one. No two origins share cookies, storage or a cache."""
        if tab := next((each for each in reversed(self._idle) if each.origin == origin), None):
            self._idle.remove(tab)
            return tab
        if len(self._idle) + self._in_use > MAX_TABS:
            await self._idle.pop(0).close()
        return await Tab.open(browser, origin, self._user_agent)

    async def _start_process(self) -> Browser:
        try:
            self._playwright = self._playwright or await async_playwright().start()
            # Chromium would keep crash dumps in the user's home. It gets a folder that is gone at once.
            with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                return await self._playwright.chromium.launch(
                    executable_path=self._executable,
                    args=[*_NO_NETWORK, *_FRUGAL],
                    chromium_sandbox=not _is_root(),  # for root, Chromium starts only without
                    env={**os.environ, "CHROME_CONFIG_HOME": folder, "GSETTINGS_BACKEND": "memory"},
                    handle_sigint=False,
                )
        except (Error, OSError) as error:
            cause = str(error).strip().partition("\n")[0].removeprefix("BrowserType.launch: ")
            raise NoBrowserError(f"{self._executable or 'Chromium'} did not start: {cause}") from None


def _is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0
