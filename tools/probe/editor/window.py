"""The editor's window in Chromium, worked with the keyboard and the mouse as a person would."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from playwright.sync_api import Page, sync_playwright

from .settings import ASK_AGENT, LIST_MODELS, MODEL, NEW_TERMINAL

_TIMEOUT_MILLISECONDS = 120_000


@dataclass(frozen=True)
class Window:
    page: Page

    def type_in_terminal(self, line: str) -> None:
        self.page.keyboard.press(NEW_TERMINAL)
        terminal = self.page.locator(".terminal-wrapper.active .xterm")
        terminal.get_by_text(re.compile(r"project[#$]")).wait_for()  # The shell's prompt.
        terminal.click()
        self.page.keyboard.insert_text(line)
        self.page.keyboard.press("Enter")

    def ask_agent(self) -> None:
        self.page.keyboard.press(LIST_MODELS)  # The chat loads its models only when they are shown.
        self.page.get_by_text(MODEL).first.wait_for()
        self.page.keyboard.press("Escape")
        self.page.keyboard.press(ASK_AGENT)
        # No other button is safe to click: `Continue` would start a sign-in.
        self.page.locator(".monaco-button:visible", has_text=re.compile("^Allow")).first.click()


@contextlib.contextmanager
def open_window(chromium: str, url: str) -> Iterator[Window]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1400, "height": 850})
        page.set_default_timeout(_TIMEOUT_MILLISECONDS)
        try:
            page.goto(url)
            # The empty editor lists our key once it is bound, and Git shows once extensions run.
            page.locator(".monaco-keybinding-key", has_text=ASK_AGENT).first.wait_for()
            page.locator(".statusbar .codicon-git-branch").wait_for()
            yield Window(page)
        except Exception:
            print(f"The window showed: {page.inner_text('body')}")
            raise
