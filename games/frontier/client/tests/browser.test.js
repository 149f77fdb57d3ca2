// The wasm client in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launch } from "../../../../tests/browser/rig.js";
import { BUTTONS, Rig, picture, until } from "./rig.js";

async function open(context, url) {
  const browser = await launch({ flags: ["--force-device-scale-factor=0.5"] });
  context.after(() => browser.close());
  // Half the size is a quarter of the work for a software renderer.
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, deviceScaleFactor: 0.5 });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (it) => it.url().startsWith(new URL(url).origin) || faults.push(it.url()));
  await page.goto(url);
  const says = (pattern) => async () => pattern.test(await page.title());
  const click = (button) => async () => (await page.mouse.click(...BUTTONS[button], { delay: 50 }), sleep(500));
  return { page, faults, says, click };
}

function serve(context, flags) {
  const rig = new Rig();
  context.after(() => rig.close());
  return [rig, rig.frontier(`serve --listen 0 --web 0 ${flags}`)];
}

test("a friend opens the link, keeps the seat across a reload, and finishes against a player on UDP", async (context) => {
  const [rig, server] = serve(context, "--wait-for 2 --seed 1 --set width=12 --set height=12");
  const bot = rig.frontier(`join ${(await server("listening")).invitation} --as Amber --bot`);
  const { page, faults, says, click } = await open(context, (await server("web")).url);
  await until("the lobby", says(/^Lobby - visitor/));
  await sleep(2000);
  await page.screenshot({ path: picture("browser-lobby") });
  await until("a seat", says(/^Lobby - Jade/), click("playJade"));
  await until("the start", says(/^Turn 1, your move/), click("start"));
  const hasCity = () => rig.admin("game", "standings").includes("Jade: 1");
  await until("a city", hasCity, () => click("next")().then(click("found")));
  await until("turn 3", says(/^Turn ([3-9]), your move/), click("endTurn"));

  await sleep(2000);
  const title = await page.title();
  await page.reload();
  await until("the same seat and turn", async () => (await page.title()) === title);
  await sleep(2000);
  await page.screenshot({ path: picture("browser-reloaded") });

  while (!(await says(/^(Defeat|Victory|Fallen)/)())) {
    const before = await page.title();
    await until(`a turn after ${before}`, async () => (await page.title()) !== before, click("endTurn"));
  }
  const { result } = await server("finished");
  await until("the result", says(result.winners.includes("Jade") ? /^Victory/ : /^Defeat/));
  await page.screenshot({ path: picture("browser-end") });
  assert.deepEqual((await bot("finished")).result, result);
  assert.deepEqual(server.all("joined").map((it) => it.faction), ["Amber", "Jade", "Jade"]);
  assert.deepEqual([faults, server.all("repairing"), server.all("missed_deadline")], [[], [], []]);
});

test("a link with another key does not join, and a match for one needs no server", async (context) => {
  const [, server] = serve(context, "--wait-for 1");
  const address = `http://${(await server("web")).address}/`;
  const { page, faults, says, click } = await open(context, `${address}#${"ab".repeat(32)}`);
  await until("the refusal", says(/key has changed/));

  await page.goto(`${address}?again#alone`);
  await until("the lobby", says(/^Lobby - Amber/));
  await until("the start", says(/^Turn 1, your move/), click("start"));
  await until("a later turn", says(/^Turn [3-9]/), click("endTurn"));
  assert.deepEqual([faults, server.all("joined")], [[], []]);
});
