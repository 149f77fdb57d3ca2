// The page's script time a frame. FOGLINE names the binary; `docs/performance.md` has the method.

import { Rig, launch } from "../tests/browser/rig.js";

const FRAMES = 300;

/** Times each of the page's frames, in the page. */
function wrapFrames() {
  const request = requestAnimationFrame;
  window.frameTimes = [];
  window.requestAnimationFrame = (draw) => request((now) => {
    const start = performance.now();
    draw(now);
    if (draw.name === "frame") window.frameTimes.push(performance.now() - start);
  });
}

/** Pans for so many frames, and gives their times. */
async function pan(frames) {
  window.frameTimes = [];
  for (let frame = 0; frame < frames; frame++) {
    if (frame % 5 === 0) dispatchEvent(new KeyboardEvent("keydown", { key: frame % 30 < 15 ? "ArrowLeft" : "ArrowRight" }));
    await new Promise(requestAnimationFrame);
  }
  return window.frameTimes.sort((a, b) => a - b);
}

async function measure(name, { page, state }) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find((it) => it.name === "ScriptDuration").value;
  await page.evaluate(wrapFrames);
  const before = await spent();
  const times = await page.evaluate(pan, FRAMES);
  const [mean, median, p99] = [((await spent()) - before) * 1000 / times.length, times[times.length >> 1], times.at(-4)];
  console.log(`${name}, ${state.armies.length} armies: all script ${mean.toFixed(2)} ms a frame;`,
    `drawing, median ${median.toFixed(1)} ms and p99 ${p99.toFixed(1)} ms`);
}

const rig = new Rig(await launch(), { width: 1600, height: 900 });
try {
  const player = await rig.host("--as", "DEU", "--bot", "--days-per-second", "1000", "--record", "tape");
  await player.sees("three years", (state) => state.tick > 1095);
  await player.press("10 days a second");
  await player.sees("that speed", (state) => state.daysPerSecond === 10);
  await player.find("Germany");
  await player.shoot("playing");
  await measure("Playing at ten days a second", player);

  await player.press("Menu");
  await player.press("New match");
  await player.press("Leave the match");
  await player.sees("the lobby", (state) => state.stage === "lobby");
  await player.page.close();
  const watcher = await rig.open((await rig.run("replay", "tape", "--view", "--no-open", "--until", "2022.6.1")("map")).url);
  await watcher.sees("the day", (state) => state.date === "1 Jun 2022");
  await watcher.find("Germany");
  await watcher.press("Resume");
  await watcher.shoot("replay");
  await measure("The truth, in a replay", watcher);
} finally {
  await rig.close();
  await rig.browser.close();
}
