// Starting Frontier's programs, and where the client's buttons are at 1280 by 720.

import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

export const BUTTONS = {
  playJade: [838, 365], narrower: [784, 434], start: [640, 538], next: [1168, 631], found: [196, 674], endTurn: [1168, 674],
};

/** A software renderer may draw only a few frames a second, so a click can come too soon. This repeats it. */
export async function until(what, isDone, attempt = () => sleep(100)) {
  for (const end = Date.now() + 120_000; !(await isDone()); await attempt()) {
    if (Date.now() > end) throw new Error(`gave up waiting for ${what}`);
  }
}

/** Where to keep a screenshot. */
export function picture(name) {
  mkdirSync(process.env.PICTURES, { recursive: true });
  return join(process.env.PICTURES, `${name}.png`);
}

export class Rig {
  folder = mkdtempSync(join(tmpdir(), "frontier-"));
  children = [];

  /** Starts a program, and returns it with the `lines` that it has printed so far. */
  run(program, words, env = {}) {
    const home = join(this.folder, `home-${this.children.length}`);
    const options = { cwd: this.folder, env: { ...process.env, FOGLINE_HOME: home, RUST_LOG: "error", ...env } };
    const child = Object.assign(spawn(program, words, { ...options, stdio: ["ignore", "pipe", "inherit"] }), { lines: [] });
    createInterface(child.stdout).on("line", (line) => child.lines.push(line));
    this.children.push(child);
    return child;
  }

  /** Runs a command of `frontier`, and returns a function that waits for one of its events. */
  frontier(line) {
    const { lines } = this.run(process.env.FRONTIER, [...line.split(" "), "--json"]);
    const all = (name) => lines.map((it) => JSON.parse(it)).filter((it) => it.event === name);
    const next = async (name) => (await until(name, () => all(name).length), all(name)[0]);
    return Object.assign(next, { all });
  }

  /** Gives an order to the first program, which is a server. */
  admin(...words) {
    const env = { ...process.env, FOGLINE_HOME: join(this.folder, "home-0") };
    return execFileSync(process.env.FRONTIER, ["admin", ...words], { env }).toString();
  }

  close() {
    this.children.reverse().forEach((child) => child.kill());
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
