// The desktop client, with real clicks under Xvfb.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { BUTTONS, Rig, picture, until } from "./rig.js";

// An event that lets the first player win in a few turns, by one of its options.
const WINDFALL = `namespace = test
city_event = {
  id = test.1  title = "A library in the hills"  desc = "Shepherds have found a cave full of books."
  fire_only_once = yes  trigger = { owner = { ai = no } }  mean_time_to_happen = { days = 1 }
  option = { name = "Read them all"  owner = { add_science = 20000 } }
}`;
const FIRST_OPTION = [182, 170];
const TECHNOLOGIES = [[600, 39], [940, 39], [1030, 39]];

test("a host sets the map, founds a city, resumes after quitting, answers an event and wins", async (context) => {
  const rig = new Rig();
  context.after(() => rig.close());
  const screen = rig.run("Xvfb", ["-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp"]);
  await until("Xvfb", () => screen.lines.length);
  const env = { ...process.env, DISPLAY: `:${screen.lines[0]}`, XDG_RUNTIME_DIR: rig.folder };
  mkdirSync(join(rig.folder, "mod/events"), { recursive: true });
  writeFileSync(join(rig.folder, "mod/events/test.txt"), WINDFALL);

  const start = () => rig.run(process.env.FRONTIER_CLIENT, ["--home", "home", "--seed", "3", "--mod", "mod"], env);
  const title = () => spawnSync("xdotool", ["search", "--name", "Frontier", "getwindowname"], { env }).stdout.toString();
  const says = (pattern) => () => pattern.test(title());
  const click = (...places) => async () => {
    for (const place of places) {
      execFileSync("xdotool", ["mousemove", ...place.map(String), "sleep", "0.4", "click", "1"], { env });
      await sleep(600);
    }
  };
  const keep = (name) => execFileSync("import", ["-window", "root", picture(name)], { env });

  const first = start();
  await until("the lobby", says(/^Lobby - Amber/));
  await sleep(3000);
  await click(BUTTONS.narrower, BUTTONS.narrower)();
  keep("desktop-lobby");
  await click(BUTTONS.start)();
  await until("the start", says(/^Turn 1, your move/));
  await sleep(2000);
  await click(BUTTONS.found)();
  for (const turn of [2, 3, 4, 5, 6]) {
    await click(BUTTONS.endTurn)();
    await until(`turn ${turn}`, says(RegExp(`^Turn ${turn}, your move`)));
  }
  first.kill("SIGINT");
  assert.deepEqual(await once(first, "exit"), [130, null]);

  start();
  await until("the lobby again", says(/^Lobby - Amber/));
  await until("the same turn", says(/^Turn 6, your move/), click(BUTTONS.start));
  await sleep(2000);
  keep("desktop-event");
  await until("victory", says(/^Victory/), click(FIRST_OPTION, ...TECHNOLOGIES));
  await sleep(2000);
  keep("desktop-victory");
});
