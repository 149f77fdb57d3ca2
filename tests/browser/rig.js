// Starting Fogline and a browser, and using the page as a player would.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { on } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";

const PATIENCE = 60_000;
/** The page's policy refuses the style that Playwright adds for a screenshot in Firefox. */
const SCREENSHOT_STYLE = "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE";
const OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

const installed = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)).find(existsSync);

/** Starts Chromium, or Firefox if BROWSER says so. */
export function launch({ hasWebGl = true, flags = [] } = {}) {
  if (process.env.BROWSER === "firefox") {
    const executablePath = process.env.FIREFOX ?? installed("firefox-esr");
    const firefoxUserPrefs = { "webgl.disabled": !hasWebGl, "webgl.force-enabled": hasWebGl };
    // Firefox has WebGL only with a display. Playwright after 1.64 sends commands that Debian's Firefox lacks.
    return firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs, headless: false });
  }
  const args = [...OFFLINE, hasWebGl ? "--enable-unsafe-swiftshader" : "--disable-3d-apis", ...flags];
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? installed("chromium"), args });
}

/** Returns a function that declares a test with a rig of its own, in which no page may meet a fault. */
export const testsIn = (browser) => (name, body, { viewport, ...options } = {}) =>
  test(name, { timeout: 300_000, ...options }, async () => {
    const rig = new Rig(browser, viewport);
    try {
      await body(rig);
      assert.deepEqual(rig.players.flatMap((player) => player.faults), []);
    } catch (error) {
      await Promise.allSettled(rig.players.map((player, index) => player.shoot(`failed-${name.split(/[:,]/)[0]}-${index}`)));
      throw error;
    } finally {
      await rig.close();
    }
  });

/** Tries until the answer is truthy, and returns it. */
export async function until(what, attempt) {
  for (const end = Date.now() + PATIENCE; Date.now() < end; await sleep(50)) {
    const answer = await attempt();
    if (answer) return answer;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** A folder, the processes that run in it, and their pages. */
export class Rig {
  folder = mkdtempSync(join(tmpdir(), "fogline-"));
  children = [];
  players = [];

  constructor(browser, viewport = { width: 1280, height: 720 }) {
    Object.assign(this, { browser, viewport });
  }

  write(name, text) {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), text);
  }

  /** Starts Fogline, and returns a function that waits for one of the events that it prints. */
  run(...words) {
    // Each process is another person's installation.
    const home = join(this.folder, `home-${this.children.length}`);
    const env = { ...process.env, FOGLINE_HOME: home, FOGLINE_PASSWORD: "", RUST_LOG: "error" };
    const options = { cwd: this.folder, env, stdio: ["ignore", "pipe", "inherit"] };
    const child = spawn(process.env.FOGLINE, [...words, "--json"], options);
    const lines = on(createInterface(child.stdout), "line", { close: ["close"] });
    this.children.push(child);
    return async (name) => {
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        if (JSON.parse(line.value[0]).event === name) return JSON.parse(line.value[0]);
      }
      throw new Error(`fogline ${words.join(" ")} ended without ${name}`);
    };
  }

  /** Gives the first process's server a password. */
  setServerPassword(password) {
    const env = { ...process.env, FOGLINE_HOME: join(this.folder, "home-0"), FOGLINE_SERVER_PASSWORD: password };
    execFileSync(process.env.FOGLINE, ["admin", "password"], { env });
  }

  async open(url) {
    const player = new Player(await this.browser.newPage({ viewport: this.viewport }), url);
    this.players.push(player);
    await player.page.goto(url);
    return player;
  }

  /** Hosts, and opens the host's page. */
  async host(...flags) {
    const next = this.run("play", "--no-open", "--listen", "0", "--seed", "1", ...flags);
    const { invitation } = await next("listening");
    return Object.assign(await this.open((await next("map")).url), { invitation });
  }

  /** Starts another person's process, and joins from its page. */
  async guest({ invitation }, name, ...flags) {
    const guest = await this.open((await this.run("play", "--no-open", "--listen", "0", ...flags)("map")).url);
    await guest.press("Load, join or replay");
    await guest.part("Name to join under").fill(name);
    await guest.type("Address or invitation", invitation);
    await guest.sees("the other process's match", (state) => !state.isHost);
    return guest;
  }

  async close() {
    await Promise.all(this.players.map(({ page }) => page.close()));
    this.children.forEach((child) => child.kill("SIGKILL"));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

export class Player {
  /** The text of every answer that the page has had from the API. */
  messages = [];
  /** Uncaught errors, breaches of the page's policy, and requests to anywhere else. */
  faults = [];

  constructor(page, url) {
    this.page = page;
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", ({ message }) => message.includes(SCREENSHOT_STYLE) || this.faults.push(message));
    page.on("console", (line) => line.type() === "error" && this.faults.push(line.text()));
    page.on("request", (it) => new URL(it.url()).origin === new URL(url).origin || this.faults.push(it.url()));
    page.on("response", async (response) => {
      if (response.headers()["content-type"] !== "application/json") return;
      const text = await response.text().catch(() => "null");
      this.messages.push(text);
      const message = JSON.parse(text);
      if (message?.provinces) this.atlas = message;
      if (message?.epoch) this.state = message;
    });
  }

  part(name) {
    return this.page.getByLabel(name, { exact: true });
  }

  press(name, within = this.page) {
    return within.getByRole("button", { name }).first().click();
  }

  /** Presses a button that the match may take away at any moment, unless it does. */
  async tryPress(name, within = this.page) {
    await within.getByRole("button", { name }).first().click({ timeout: 2000 }).catch((error) => {
      if (error.name !== "TimeoutError") throw error;
    });
  }

  reads(name, text) {
    return this.part(name).getByText(text).first().waitFor();
  }

  async type(name, text) {
    await this.part(name).fill(text);
    await this.part(name).press("Enter");
  }

  /** Waits for a state that passes a test, and returns what the test does. */
  sees(what, test) {
    return until(what, () => this.state && test(this.state));
  }

  /** Flies to a place, which is then in the middle of the screen. */
  async find(name) {
    await this.sees("the map", () => true);
    await this.type("Find a place", name);
    await this.part("Details").getByRole("heading", { name, exact: true }).waitFor();
    await this.settle();
  }

  /** Waits until the names on the map have stopped moving. */
  async settle() {
    const labels = () => this.page.evaluate(async () => {
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
      return document.getElementById("labels").toDataURL();
    });
    let before;
    await until("the camera", async () => before === (before = await labels()));
  }

  async pick(nation) {
    await this.find(nation);
    await this.press(`Play as ${nation}`);
    await this.reads("Lobby", "Ready?");
  }

  async startPaused() {
    await this.press("Start the match");
    await this.press("Pause");
    await this.sees("a pause", (state) => state.isPaused);
  }

  /** A proposal may stop the clock first. The button is found and clicked at once, before it can become Resume. */
  async ensurePaused() {
    await this.page.evaluate(() => document.querySelector("[aria-label=Pause]")?.click());
    await this.sees("a pause", (state) => state.isPaused);
  }

  /** Waits for a banner, or a piece of news. */
  isTold(text) {
    return this.page.getByRole("status").getByText(text).first().waitFor();
  }

  /** Presses a button, and its like in the dialog that asks again. */
  async confirm(name, within) {
    await this.press(name, within);
    await this.press(name, this.page.getByRole("dialog"));
  }

  /** Pictures are kept only if FOGLINE_SHOTS names a folder for them. */
  async shoot(name) {
    if (!process.env.FOGLINE_SHOTS) return;
    await this.settle();
    await this.page.screenshot({ path: join(process.env.FOGLINE_SHOTS, `${name}.png`) });
  }
}
