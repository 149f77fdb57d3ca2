// Playing on the page. `cargo test --test cli -- --ignored chromium` runs it, and so does `firefox`.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { Rig, launch, testsIn, until } from "./rig.js";

const MARKUP = "<img src=x onerror=alert(1)><b>bold</b>";
const browser = await launch();
after(() => browser.close());
const play = testsIn(browser);

function writeMod(rig) {
  rig.write("feast/decisions/feast.txt", `country_decisions = {
    hold_a_feast = {
      potential = { tag = FRA NOT = { has_country_flag = feasted } }
      effect = { set_country_flag = feasted country_event = { id = feast.1 } }
    }
    crown_an_emperor = { potential = { tag = FRA } allow = { stability = 3 } }
  }`);
  rig.write("feast/events/feast.txt", `country_event = {
    id = feast.1 title = feast.t desc = feast.d is_triggered_only = yes
    option = { name = feast.a } option = { name = feast.b add_stability = 1 }
  }`);
  rig.write("feast/localisation/feast_l_english.yml", `l_english:
    hold_a_feast_title:0 "Hold a Feast"
    feast.t:0 "The Morning After"
    feast.d:0 "The cooks ask to be paid. ${MARKUP}"
    feast.a:0 "Send them away."
    feast.b:0 "Pay them."`);
}

const own = (state) => state.armies.filter((army) => army.owner === state.viewer);
const gauge = (state, name) => state.gauges.find(({ label }) => label === name).value;

/** Raises 3,000 men in a province, with the clock stopped, and returns the army once it has its true id. */
async function recruit(player, province) {
  await player.find(province);
  const before = new Set(own(player.state).map(({ id }) => id));
  await player.press(/^3k/);
  const isNew = ({ id }) => !before.has(id) && player.state.renamed.some(([, named]) => named === id);
  return player.sees("the recruits", (state) => own(state).find(isNew));
}

play("a newcomer picks a nation, gives orders, saves, loads and looks back", async (rig) => {
  writeMod(rig);
  const ann = await rig.host("--mod", "feast");
  const { page } = ann;
  await ann.reads("Lobby", "Pick a nation");
  await ann.shoot("1-world");
  await ann.pick("France");
  await ann.shoot("2-lobby");
  await ann.startPaused();

  const army = await recruit(ann, "Paris");
  assert.deepEqual([ann.atlas.provinces[army.province].name, army.men], ["Paris", [3000, 3000]]);
  await page.getByText("A month").hover();
  await page.getByRole("tooltip").getByText("Taxes and production").waitFor();
  await ann.shoot("3-province");
  await until("an empty treasury", async () => {
    await ann.press(/^10k/);
    return page.getByRole("status").getByText(/There (is|are) not enough/).isVisible();
  });

  await ann.find("Gironde");
  await ann.press(/^Paris 3,000/, ann.part("Outline"));
  await ann.settle();
  await page.mouse.move(640, 460);
  const route = await ann.sees("a route", (state) => state.route?.provinces.length > 1 && state.route.provinces);
  await page.getByRole("tooltip").getByText(/about \d+ days/).waitFor();
  await ann.shoot("4-route");
  await page.mouse.click(640, 460, { button: "right" });
  await ann.reads("Details", `Marching to ${ann.atlas.provinces[route.at(-1)].name}`);

  await ann.press("Decisions");
  await ann.reads("Blocked", "Have at least 3 stability (now 0)");
  await ann.press("Take", page.locator(".row", { hasText: "Hold a Feast" }));
  await ann.reads("Event", MARKUP);
  await ann.shoot("5-event");
  await ann.press("Pay them.");
  await ann.sees("the answer's effect", (state) => !state.event && gauge(state, "Stability") === "+1");
  assert.equal(await page.locator("#hud img").count(), 0);

  await ann.press("30 days a second");
  await ann.press("Resume");
  await ann.sees("the army's arrival", (state) => own(state).some((it) => it.province === route.at(-1)));
  await ann.ensurePaused();
  await ann.press("Menu");
  await ann.type("Name of the save", "My France");
  await page.getByText("Saved as My France").waitFor();
  await ann.press("Menu");
  const { date, epoch } = ann.state;
  await ann.shoot("6-menu");
  await ann.press("Load", page.locator(".row", { hasText: "My France" }));
  await ann.press("Leave the match");
  await ann.sees("the loaded match", (state) => state.epoch > epoch && state.canCommand && state.date);
  assert.deepEqual([ann.state.date, gauge(ann.state, "Stability")], [date, "+1"]);

  await ann.press("Menu");
  await ann.part("Replays").getByRole("button", { name: "Watch" }).last().click();
  await ann.sees("the replay", (state) => state.stage === "replay");
  await ann.part("Time").press("End");
  const everyArmy = await ann.sees("its end", (state) => state.date === date && state.armies.length);
  await ann.shoot("7-truth");
  await ann.part("Whose knowledge").selectOption("As France knew it");
  await ann.sees("France's share", (state) => state.viewer !== null && state.armies.length < everyArmy / 2);
  await ann.part("Time").press("Home");
  await ann.sees("its start", (state) =>
    state.date === "1 Jan 2020" && own(state).every((it) => it.province !== route.at(-1)));
});

play("two players know different things, and what they write stays text", async (rig) => {
  const ann = await rig.host("--as", "FRA", "--name", MARKUP);
  const bob = await rig.guest(ann, "Bob");
  await bob.reads("Lobby", MARKUP);
  await bob.pick("Germany");
  await bob.type("Say something", MARKUP);
  await ann.reads("Chat", MARKUP);
  await ann.startPaused();

  /** Whether any message to Bob's page has had a French army in a province. */
  const hasHeard = (province) => bob.messages.map((text) => JSON.parse(text)).some((message) =>
    message?.armies?.some((army) => army.owner === ann.state.viewer && army.province === province));
  const hidden = await recruit(ann, "Gironde");
  await ann.press("Rename");
  await ann.type("Name", MARKUP);
  await ann.reads("Outline", MARKUP);
  // This one is on the border. It comes later, so news of it shows that there has been time to hear.
  const seen = await recruit(ann, "Moselle");
  await until("news of the army on the border", () => hasHeard(seen.province));
  await bob.find("Gironde");
  await bob.reads("Details", "Never seen");
  assert.equal(hasHeard(hidden.province), false);
  assert.deepEqual(bob.state.panel.sections.filter(({ title }) => title === "Armies"), []);
  await bob.find("Moselle");
  await bob.reads("Armies", /^[\d,]+ to [\d,]+$/);
  await bob.shoot("8-estimate");
  for (const { page } of [ann, bob]) assert.equal(await page.locator("#hud img, #hud b b").count(), 0);

  await bob.find("France");
  await bob.confirm("Declare war");
  await ann.page.getByText("War with Germany").waitFor();
  await bob.press("Propose peace");
  await ann.press("Accept", ann.part("Proposals"));
  await bob.reads("Outline", "Truce");
});

play("it draws a mod's own world", async (rig) => {
  const ann = await rig.host(join(process.env.FOGLINE_MODS, "aveia"));
  await ann.reads("Lobby", "Pick a nation");
  await ann.settle();
  await ann.shoot("9-aveia");
  // A canvas of one colour, or of a few, would pack into far less.
  await ann.page.evaluate(() => ["hud", "labels"].forEach((id) => (document.getElementById(id).hidden = true)));
  assert.ok((await ann.page.screenshot()).length > 200_000);
}, { skip: !process.env.FOGLINE_MODS && "FOGLINE_MODS is not set" });

test("a browser without WebGL, or an address without its token, is told so", async () => {
  const rig = new Rig(await launch({ hasWebGl: false }));
  try {
    const { page } = await rig.host();
    await page.getByRole("alert").getByText("needs WebGL2").waitFor();
    const other = await browser.newPage();
    await other.goto(page.url().split("#")[0]);
    await other.getByRole("alert").getByText("open the address that Fogline printed").waitFor();
  } finally {
    await rig.close();
    await rig.browser.close();
  }
});
