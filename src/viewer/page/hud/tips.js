// The one tooltip, for whatever the pointer is over.

import { byId, h, propsOf, render } from "../dom.js";
import { sections } from "./panels.js";

/** @import {Child} from "../dom.js" */
/** @import {Session} from "../session.js" */

const GAP = 16;

/** @type {(session: Session, target: Element | null) => Child[]} */
function contents(session, target) {
  const { hover, route } = session.state ?? {};
  if (session.pointer && hover) {
    const way = route && h(route.provinces.length ? "div.good" : "div.bad", {}, route.text);
    return [h("h4", {}, hover.title, h("small", {}, hover.text)), ...sections(session, hover), way];
  }
  const tips = [];
  for (let element = target; element; element = element.parentElement) {
    const { tip } = propsOf(element);
    if (tip) tips.push(...tip());
  }
  return tips;
}

/** @type {(session: Session) => () => void} Returns the function that updates the tooltip. */
export function watchTips(session) {
  const tip = byId("tip");
  const at = { x: 0, y: 0 };
  const place = () => {
    const left = at.x + GAP + tip.offsetWidth > innerWidth ? at.x - GAP - tip.offsetWidth : at.x + GAP;
    tip.style.translate = `${left}px ${Math.max(Math.min(at.y + GAP, innerHeight - tip.offsetHeight), 0)}px`;
  };
  addEventListener("pointermove", ({ x, y }) => {
    Object.assign(at, { x, y });
    place();
  });
  return () => {
    const lines = contents(session, [...document.querySelectorAll("#hud :hover")].at(-1) ?? null);
    tip.hidden = lines.length === 0;
    render(tip, lines);
    // The tooltip is placed later, since measuring it here would force an extra layout of the page.
    setTimeout(place);
  };
}
