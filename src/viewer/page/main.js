// Starts the page, and draws a frame whenever the browser is ready for one.

import { byId, render } from "./dom.js";
import { hud } from "./hud/hud.js";
import { watchTips } from "./hud/tips.js";
import { watchInput } from "./input.js";
import { Pane } from "./map/pane.js";
import { Session } from "./session.js";

async function start() {
  const session = new Session(new Pane(byId("map")), showHalt);
  const showTip = watchTips(session);
  let last = performance.now();
  /** @param {number} now */
  const frame = (now) => {
    requestAnimationFrame(frame);
    const { mode, focus, hovered, map, trueMap, state } = session;
    const seconds = Math.max(now - last, 0) / 1000;
    const isMoving = map?.camera.advance(seconds, innerWidth / (state?.truth ? 2 : 1), innerHeight) ?? false;
    map?.draw(now, seconds, { mode, focus, hovered, isMoving });
    if (state?.truth) trueMap?.draw(now, seconds, { mode, focus, hovered, isMoving });
    last = now;
    if (!session.isChanged) return;
    session.isChanged = false;
    byId("truth").hidden = !state?.truth;
    render(byId("hud"), hud(session));
    showTip();
  };
  requestAnimationFrame(frame);
  watchInput(session);
  // The address holds the token, so another one is another match.
  onhashchange = () => location.reload();
  await session.follow();
}

/** @param {string} textContent Why the page cannot go on, or nothing once it can. */
function showHalt(textContent) {
  Object.assign(byId("halt"), { textContent, hidden: !textContent });
}

start().catch((error) => showHalt(error.message));
