// Installs the packaged extension into code-server, then mends and applies a.ap in Chromium as a user would.
// Usage: node vscode.mjs VSIX, in the project's folder, with ap, code-server and chromium on the PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const data = `${homedir()}/code-server`;
const folders = ["--user-data-dir", data, "--extensions-dir", `${data}/extensions`];
const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };

/** @param {string} program */
const which = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();

/** @param {string} program The value of `ap.path`. */
function writeSettings(program) {
  const settings = {
    "ap.path": program,
    "chat.disableAIFeatures": true,
    "files.autoSave": "off",
    "remote.autoForwardPorts": false,
    "workbench.startupEditor": "none",
  };
  writeFileSync(`${data}/Machine/settings.json`, JSON.stringify(settings));
}

mkdirSync(`${data}/Machine`, { recursive: true });
writeSettings("no-such-ap");
execFileSync("code-server", [...folders, "--install-extension", process.argv[2]], { env });
const flags = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-workspace-trust";
const server = spawn("code-server", [...folders, ...flags.split(" ")], {
  env,
  detached: true,
  stdio: ["ignore", "pipe", "inherit"],
});
process.on("exit", () => server.pid && process.kill(-server.pid));

async function serverAddress() {
  for await (const line of createInterface(server.stdout)) {
    const address = line.match(/listening on (http:\S+)/)?.[1];
    if (address) return address;
  }
  throw new Error("code-server did not start");
}

const address = await serverAddress();
server.stdout.resume();
const browser = await chromium.launch({
  executablePath: which("chromium"),
  args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
const page = await browser.newPage();
page.setDefaultTimeout(60_000);

/** @type {(selector: string, text: string | RegExp) => import("playwright-core").Locator} */
const showing = (selector, text) => page.locator(selector, { hasText: text }).filter({ visible: true }).first();

/** @param {string} name */
async function open(name) {
  await showing(".explorer-item", name).dblclick();
  await showing(".tab.active", name).waitFor();
}

/** Runs a code action on the first line that holds the text. @type {(text: RegExp, title: string) => Promise<void>} */
async function act(text, title) {
  await showing(".view-line", text).click();
  const row = showing(".action-widget .monaco-list-row", title);
  // VS Code drops the request if its own, for the light bulb, comes at the same time.
  for (let tries = 0; tries < 10 && !(await row.isVisible()); tries++) {
    await page.keyboard.press("Control+.");
    await row.waitFor({ timeout: 3000 }).catch(() => {});
  }
  // The menu ignores the pointer until it has moved.
  await row.hover({ force: true });
  await row.click();
}

/** @param {number} count */
const errors = (count) => showing("#status\\.problems", new RegExp(`^\\s*${count}\\s+0`)).waitFor();

try {
  await page.goto(`${address}?folder=${encodeURIComponent(process.cwd())}`);
  await open("a.ap");
  await showing(".notification-list-item", "Cannot run no-such-ap").waitFor();
  writeSettings(which("ap"));
  await errors(1);

  await act(/job\.kill/, "Take the nearest match");
  await errors(0);
  await showing(".view-line span span", /job\.end/).hover();
  await showing(".monaco-hover", /\+\s+job\.end/).waitFor();

  await open("jobs.py");
  await showing(".view-line", /job\.kill/).click();
  await page.keyboard.press("End");
  await page.keyboard.insertText("\njob.kill()");
  await errors(1);
  await page.keyboard.press("Home");
  await page.keyboard.press("Shift+End");
  await page.keyboard.insertText("done = not job");
  await errors(0);

  await open("a.ap");
  await act(/job\.end/, "Apply this edit");
  await showing(".notification-list-item", "jobs.py has unsaved changes").waitFor();
  assert.doesNotMatch(readFileSync("jobs.py", "utf8"), /job\.end/);
  await open("jobs.py");
  await page.keyboard.press("Control+s");
  await showing(".tab.active:not(.dirty)", "jobs.py").waitFor();
  await open("a.ap");
  await act(/job\.end/, "Apply this edit");
  await showing(".notification-list-item", "Applied 1 edit").waitFor();

  // A line of Ruby or Lua must not turn into the directive END.
  await showing(".view-line", /job\.end/).click();
  await page.keyboard.press("End");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Shift+Home");
  await page.keyboard.type("end");
  await showing(".suggest-widget .monaco-list-row", "Ends the patch").waitFor();
  await page.keyboard.press("Enter");
  await page.keyboard.insertText("next_line");
  await showing(".view-line", /^next_line$/).waitFor();
} finally {
  if (process.env.AP_TEST_SCREENSHOT) await page.screenshot({ path: process.env.AP_TEST_SCREENSHOT });
  await browser.close();
}
process.exit();
