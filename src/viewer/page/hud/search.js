// Finding a nation or a province by name.

import { field, form } from "../dom.js";

/** @import {VNode} from "../dom.js" */
/** @import {Session} from "../session.js" */

/** @type {(name: string) => string} A name without its case and accents. */
const folded = (name) => name.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

/** @type {(session: Session, text: string) => void} */
function find(session, text) {
  const { nations = [], provinces = [] } = session.map?.atlas ?? {};
  const wanted = folded(text);
  /** @type {((name: string) => boolean)[]} */
  const matches = [(name) => name === wanted, (name) => name.startsWith(wanted), (name) => name.includes(wanted)];
  for (const fits of matches) {
    const nation = nations.findIndex(({ name, tag }) => fits(folded(name)) || folded(tag) === wanted);
    const province = provinces.findIndex(({ name }, index) =>
      [name, session.map?.lands[index]?.name].some((it) => it && fits(folded(it))));
    if (nation >= 0 || province >= 0) return session.visit(nation >= 0 ? { nation } : { province });
  }
  return session.toast(`Nothing is called ${text}`, "plain");
}

/** @type {(session: Session) => VNode} */
export const searchBox = (session) =>
  form("form", ({ text }, element) => {
    if (folded(text)) find(session, text);
    element.reset();
    element.querySelector("input")?.blur();
  }, field("Find a place", "text"));
