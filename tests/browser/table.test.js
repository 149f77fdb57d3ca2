// News, the host's table and the end of a match. `cargo test --test cli -- --ignored chromium` runs it.

import assert from "node:assert/strict";
import { after } from "node:test";
import { launch, testsIn, until } from "./rig.js";

const browser = await launch();
after(() => browser.close());
const play = testsIn(browser);

/** Each decision costs 10 and can be taken once. The AI, which has France until a guest comes, takes none. */
function writeMod(rig) {
  const decision = (name, effect) => `${name} = {
    potential = { tag = FRA NOT = { has_country_flag = ${name} } }
    effect = { set_country_flag = ${name} add_treasury = -10 ${effect} }
    ai_will_do = { factor = 0 }
  }`;
  rig.write("fate/decisions/fate.txt", `country_decisions = {
    ${decision("a_first", "country_event = { id = fate.1 days = 5 }")}
    ${decision("a_second", "")}
    ${decision("give_up", "ESP = { inherit = ROOT }")}
    ${decision("grow", "inherit = ESP inherit = ITA inherit = DEU")}
  }`);
  rig.write("fate/events/fate.txt", `country_event = {
    id = fate.1 title = fate.t desc = fate.t is_triggered_only = yes option = { name = fate.a add_prestige = 7 }
  }`);
  rig.write("fate/localisation/fate_l_english.yml", 'l_english:\n fate.t:0 "A Comet"\n fate.a:0 "How nice."');
}

const rowOf = (player, text) => player.part("Details").locator(".row", { hasText: text });

/** Asserts that all of an element is on the screen, and that nothing covers its middle. */
async function assertInView(locator) {
  const isClear = await locator.evaluate((it) => {
    const { left, top, right, bottom } = it.getBoundingClientRect();
    const isInside = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
    return isInside && it.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
  });
  assert.ok(isClear, `${locator} is not in view`);
}

play("alone: prices, news, a clock that waits, victory, and the replay beside the truth", async (rig) => {
  writeMod(rig);
  const ann = await rig.host("--mod", "fate", "--as", "FRA");
  const { page } = ann;
  await ann.startPaused();
  await ann.reads("First steps", "Raise an army");
  await ann.reads("Goal", "Reach a score of 150");
  await ann.type("Find a place", " ");
  await ann.type("Find a place", "vysocina");
  await ann.reads("Details", "Vysočina");

  await ann.press("Decisions");
  await rowOf(ann, /a.first/i).hover();
  await page.getByRole("tooltip").getByText("Lose 10 from the treasury").waitFor();
  await ann.shoot("10-decisions");
  await rowOf(ann, /a.first/i).getByRole("button").click();
  await rowOf(ann, /a.first/i).waitFor({ state: "detached" });
  // The second click of a pair lands on the row that has moved up. Firefox's driver does not count clicks itself.
  await rowOf(ann, /a.second/i).getByRole("button").dispatchEvent("click", { detail: 2 });
  await ann.press("30 days a second");
  await ann.press("Resume");
  await ann.isTold("The clock waits for your answer");
  assert.equal(await rowOf(ann, /a.second/i).count(), 1);
  await until("the comet", async () => {
    if (ann.state.event?.title === "A Comet") return true;
    if (ann.state.event) await ann.tryPress(/^(?!How nice)/, ann.part("Event"));
  });
  await ann.reads("Event", "A Comet");
  await ann.press("How nice.");
  await ann.sees("the clock", (state) => !state.isPaused || state.event?.title !== "A Comet");
  await until("a pause of her own", async () => {
    if (ann.state.event) await ann.tryPress(/./, ann.part("Event"));
    else if (!ann.state.isPaused) await ann.tryPress("Pause");
    return ann.state.pause === "Paused" && !ann.state.event;
  });

  await ann.find("Belgium");
  await ann.confirm("Declare war");
  await ann.press("Propose peace");
  await ann.press("1 days a second");
  await ann.press("News");
  await ann.press("War with Belgium", ann.part("Details"));
  await ann.part("Details").getByRole("heading", { name: "Belgium" }).waitFor();
  await ann.shoot("11-war");

  await ann.press("Decisions");
  await ann.press("Take", rowOf(ann, /grow/i));
  await ann.press("30 days a second");
  await until("the end", async () => {
    if (ann.state.isPaused && !ann.state.closing) await ann.tryPress("Resume");
    return ann.state.closing?.noReplay === null && ann.state.stage === "menu";
  });
  await ann.reads("Result", "Victory");
  await ann.shoot("12-victory");
  await ann.press("Replay with the fog lifted");
  await page.getByRole("heading", { name: "As France knew it" }).waitFor();
  await ann.part("Time").press("End");
  await ann.sees("more than France knew", (state) => state.tick > 0 && state.truth.armies.length > 2 * state.armies.length);
  await ann.shoot("13-replay");
  await ann.part("Time").press("Home");
  await ann.sees("the start", (state) => state.tick === 0);
  await page.keyboard.press("Space");
  await ann.sees("the replay running", (state) => state.tick > 0);
});

play("with a guest: the table, a defeat that sends no record, and an end that does", async (rig) => {
  writeMod(rig);
  const host = await rig.host("--mod", "fate", "--as", "ESP", "--set", "goal=120");
  await host.type("Your name", "Ann");
  await host.startPaused();
  await host.press("Players");
  assert.equal(await host.part("Invitation").inputValue(), host.invitation);

  const bob = await rig.guest(host, "Bob", "--mod", "fate");
  await bob.reads("Lobby", "The match is under way");
  await bob.find("France");
  await bob.press("Play as France");
  await host.isTold(/Bob.* asks to be admitted: France/);
  await bob.press("Cancel");
  await host.sees("the request go", (state) => state.members.every((it) => !it.isWaiting));
  await bob.press("Play as France");
  await bob.isTold("Waiting for the host to admit you");
  await host.press("Admit");
  await host.reads("The table", /\d+ ms · [\d.]+% lost · [\d.]+ kB\/s/);
  await host.shoot("14-table");
  await bob.isTold("Paused by the host");
  await bob.part("Resume").hover();
  await bob.page.getByRole("tooltip").getByText("Only the host can end the host's pause").waitFor();

  await bob.type("Say something", "é".repeat(600));
  await bob.isTold("may have 1000 bytes");
  assert.equal((await bob.part("Say something").inputValue()).length, 600);
  await bob.page.setViewportSize({ width: 1024, height: 640 });
  await assertInView(bob.part("Say something"));
  await bob.page.setViewportSize({ width: 900, height: 640 });
  for (const gauge of await bob.page.locator(".gauge").all()) await assertInView(gauge);
  await bob.shoot("15-small");

  await bob.press("Decisions");
  await bob.press("Take", rowOf(bob, /give.up/i));
  await bob.reads("Result", "France has lost all its land.");
  assert.equal(await bob.page.getByRole("button", { name: "Replay with the fog lifted" }).isDisabled(), true);
  await bob.shoot("16-defeat");
  await host.press("30 days a second");
  await host.press("Resume");
  await host.reads("Result", "Victory");
  await bob.reads("Result", /Spain reached the goal/);
  await bob.press("Replay with the fog lifted");
  await bob.page.getByRole("heading", { name: "As France knew it" }).waitFor();
});

play("a guest may watch, and is told why he is out", async (rig) => {
  const host = await rig.host("--as", "ESP");
  const bob = await rig.guest(host, "Bob");
  await bob.pick("France");
  await host.shoot("17-lobby");
  await assertInView(host.page.getByRole("button", { name: "Start the match" }));
  await host.startPaused();
  await bob.press("Players");
  await bob.press("Ask to watch the whole world");
  await host.press("Admit");
  await bob.sees("every army", (state) => state.viewer === null && state.armies.length > 100);
  await host.press("Players");
  await host.confirm("Reset");
  await host.sees("a free seat", (state) => state.absent.length === 0);
  await host.confirm("Remove");
  await host.isTold(/Bob.* has been removed/);
  await bob.reads("No match", "The host has removed you");
  await bob.shoot("18-removed");
}, { viewport: { width: 1920, height: 1080 } });

play("each password is asked for when it is needed, and a returning player is told of the AI", async (rig) => {
  const host = await rig.host("--as", "ESP", "--set", "goal=0");
  const bob = await rig.guest(host, "Bob");
  await bob.find("France");
  await bob.type("Optional: a password, to play it from elsewhere", "own");
  await bob.reads("Lobby", "Ready?");
  await host.press("Start the match");
  await bob.sees("the start", (state) => state.stage === "playing");
  await bob.press("Menu");
  await bob.press("New match");
  await bob.press("Leave the match");
  await host.isTold("Bob (France) has left. The AI plays on");
  const left = host.state.tick;
  await host.sees("the AI's turns", (state) => state.tick > left + 5 || state.event);

  rig.setServerPassword("gate");
  const again = await rig.guest(host, "Bob");
  await again.reads("No match", "This match needs the server's password");
  await again.type("The server's password", "gate");
  await again.reads("Lobby", "The match is under way");
  await again.find("France");
  await again.press("Play as France");
  await again.type("This seat's password", "own");
  await again.sees("his seat", (state) => state.stage === "playing" && state.canCommand);
  await again.press("News");
  await again.reads("Details", /The AI has played this nation for \d+ days?/);
});

play("the page outlives failed polls, and says when Fogline has stopped", async (rig) => {
  const ann = await rig.host("--as", "FRA");
  await ann.reads("Lobby", "Ready?");
  await ann.page.evaluate(() => {
    const [working, failures] = [fetch, [1, 2, 3]];
    window.fetch = (...call) => (failures.pop() ? Promise.reject(new TypeError("lost")) : working(...call));
    return new Promise((resolve) => setInterval(() => failures.length || resolve(), 20));
  });
  await ann.startPaused();
  await ann.press("Menu");
  await ann.type("Name of the save", "a/b");
  await ann.page.getByRole("dialog").getByText("A name has 1 to 60").waitFor();
  assert.deepEqual(ann.faults, []);
  await ann.part("Close").last().click();
  rig.children[0].kill("SIGINT");
  await ann.page.getByRole("alert").getByText("Fogline has stopped").waitFor();
  // The browser logs each call that fails.
  rig.players.pop();
  await ann.page.close();
});
