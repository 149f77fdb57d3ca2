// The menu: saving, and opening another match or a replay.

import { css } from "../colours.js";
import { field, form, h, section } from "../dom.js";
import { server } from "../protocol.js";
import { ask, confirm } from "./dialogs.js";

/** @import {Child, VNode} from "../dom.js" */
/** @import {OpenRequest, SavedFile, Summary} from "../generated.js" */
/** @import {Session} from "../session.js" */

const KEPT = "This match ends for everyone in it. The last 16 that have started are kept automatically.";
const CONTROLS = [
  ["Drag, or the arrow keys", "Pan"],
  ["Wheel, or + and −", "Zoom"],
  ["Click", "Choose a province or an army"],
  ["Right-click", "March there, or open the nation"],
  ["Shift and click", "Add to the army's route"],
  ["Space; comma and full stop", "Pause; change speed"],
  ["1 to 4", "Map modes"],
];

/** @type {(summary: Summary | null) => VNode} */
function thumbnail(summary) {
  const { size: [width, height] = [0, 0], runs = [] } = summary ?? {};
  /** @param {CanvasRenderingContext2D} ctx */
  const paint = (ctx) => {
    let dot = 0;
    for (const [colour, length] of runs) {
      ctx.fillStyle = css(colour);
      const end = Math.min(dot + length, width * height);
      for (; dot < end; dot++) ctx.fillRect(dot % width, Math.floor(dot / width), 1, 1);
    }
  };
  return h("canvas.thumbnail", { width, height, paint });
}

/** @type {(file: SavedFile, button: VNode) => VNode} */
function fileRow({ name, written, summary }, button) {
  const about = [summary?.nation, summary?.date].filter(Boolean).join(", ");
  const when = new Date(written).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const isAutomatic = name.startsWith("auto-");
  return h("div.row.line", {},
    thumbnail(summary),
    h("div.label", {},
      isAutomatic ? about || "A match" : name,
      h("small", {}, [isAutomatic ? "Kept automatically" : about, when].filter(Boolean).join(" · "))),
    button);
}

/** @type {(session: Session, files: SavedFile[], close: () => void) => Child[]} */
function menu(session, files, close) {
  const { state, map } = session;
  /** @param {OpenRequest} request */
  const leaveFor = (request) => {
    close();
    if (!state || (state.stage !== "playing" && state.members.length < 2)) return session.open(request);
    const question = state.isHost ? KEPT : "You give up your seat.";
    return confirm(question, "Leave the match", () => session.open(request));
  };
  /** @type {(name: string, refuse: (reason: string) => void) => Promise<void>} */
  const save = async (name, refuse) => {
    const refusal = await session.attempt({ save: name });
    if (refusal) return refuse(refusal);
    close();
    return session.toast(`Saved as ${name}`, "good");
  };
  /** @type {(fields: Record<string, string>, form: HTMLFormElement) => unknown} */
  const saveAs = ({ name }, element) => {
    const old = files.find((it) => it.sort === "save" && it.name.toLowerCase() === name.trim().toLowerCase());
    if (!old) return save(name, (reason) => element.nextElementSibling?.replaceChildren(reason));
    // The old name is kept, since some file systems tell letter case apart.
    return confirm(`There is a save called ${old.name}.`, "Replace it", () => save(old.name, (it) => session.toast(it, "bad")));
  };
  let isPublic = state?.isPublic ?? false;
  /** @type {(sort: SavedFile["sort"], verb: string, request: (name: string) => OpenRequest) => VNode} */
  const list = (sort, verb, request) => {
    const rows = files.filter((it) => it.sort === sort).map((file) =>
      fileRow(file, h("button", { onclick: () => leaveFor(request(file.name)) }, verb)));
    return h("div.shelf", {}, rows.length ? rows : h("small", {}, "There are none yet."));
  };
  const nation = map?.atlas.nations[state?.viewer ?? -1]?.tag ?? "World";
  return [
    state?.canSave && section("Save",
      form("form.inline", saveAs,
        field("Name of the save", "name", { value: `${nation} ${state.date ?? ""}`.trim(), required: true }),
        h("button.main", {}, "Save")),
      h("small.bad", { role: "alert" })),
    section("Host",
      h("div.inline", {},
        h("label", {},
          h("input", { type: "checkbox", checked: isPublic, onchange: () => (isPublic = !isPublic) }),
          "Let other computers join"),
        h("button", { onclick: () => leaveFor({ host: { save: null, isPublic } }) }, "New match")),
      list("save", "Load", (name) => ({ host: { save: name, isPublic } }))),
    section("Join",
      form("form.inline", ({ address, name }) => leaveFor({ join: { address, name, password: "" } }),
        field("Address or invitation", "address", { required: true }),
        field("Name to join under", "name"),
        h("button", {}, "Join"))),
    section("Replays", list("replay", "Watch", (replay) => ({ replay }))),
    section("Controls", CONTROLS.map(([keys, effect]) =>
      h("div.line", {}, h("span.label", {}, keys), h("span.value.faint", {}, effect)))),
  ];
}

/** @param {Session} session */
export async function openMenu(session) {
  const files = await server.savedMatches();
  ask("Fogline", (close) => menu(session, files, close));
}
