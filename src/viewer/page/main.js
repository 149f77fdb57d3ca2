// Starts the page, and draws a frame whenever the browser is ready for one.

import { byId, render } from "./dom.js";
import { hud } from "./hud/hud.js";
import { watchTips } from "./hud/tips.js";
import { watchInput } from "./input.js";
import { LandPainter } from "./map/land.js";
import { Rejection } from "./protocol.js";
import { Session } from "./session.js";

async function start() {
  const session = new Session(new LandPainter(byId("land")));
  const showTip = watchTips(session);
  let last = performance.now();
  /** @param {number} now */
  const frame = (now) => {
    requestAnimationFrame(frame);
    const { mode, focus, hovered } = session;
    session.map?.draw(now, Math.max(now - last, 0) / 1000, { mode, focus, hovered });
    last = now;
    if (!session.isChanged) return;
    session.isChanged = false;
    render(byId("hud"), hud(session));
    showTip();
  };
  requestAnimationFrame(frame);
  watchInput(session);
  // The address holds the token, so another one is another match.
  onhashchange = () => location.reload();
  await session.follow();
}

/** @param {Error} error */
function halt(error) {
  const isGone = error instanceof TypeError && /fetch|load failed/i.test(error.message);
  const reason = error instanceof Rejection ? `Fogline says: ${error.message}.` : error.message;
  const textContent = isGone ? "Fogline has stopped. Its terminal says why." : reason;
  Object.assign(byId("halt"), { textContent, hidden: false });
}

start().catch(halt);
