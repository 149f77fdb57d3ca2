// What the page knows and is looking at, kept fresh by asking ten times a second.

import { byId } from "./dom.js";
import { Camera } from "./map/camera.js";
import { MapLayers } from "./map/layers.js";
import { Pane } from "./map/pane.js";
import { unpackImage } from "./map/textures.js";
import { CallError, server } from "./protocol.js";

/** @import {Action, AtlasNation, Notification, OpenRequest, PageState, Tone} from "./generated.js" */
/** @import {Focus, Point} from "./protocol.js" */
/** @import {Mode} from "./map/palette.js" */

const INTERVAL = 100;
/** This many polls may fail in a row before the player is told. */
const RETRIES = 10;
const TOASTS = 3;
const TOAST_TIME = 7000;
const LINES_OF_CHAT = 50;

export class Session {
  /**
   * @param {Pane} pane
   * @param {(reason: string) => void} showHalt
   */
  constructor(pane, showHalt) {
    this.pane = pane;
    this.showHalt = showHalt;
    /** @type {MapLayers | undefined} */
    this.map = undefined;
    /** @type {Pane | undefined} It is made when it is first needed. */
    this.truePane = undefined;
    /** @type {MapLayers | undefined} In a replay of what a nation knew, the map as it really was. */
    this.trueMap = undefined;
    /** @type {AtlasNation[]} */
    this.nationsAtStart = [];
    /** @type {PageState | undefined} */
    this.state = undefined;
    /** @type {Mode} */
    this.mode = "political";
    /** @type {Focus | undefined} */
    this.focus = undefined;
    /** @type {number[]} Armies that march with the one in focus. */
    this.escorts = [];
    /** @type {Point | undefined} Where the pointer is, while it is over the map. */
    this.pointer = undefined;
    this.isQueuing = false;
    /** @type {Notification[]} */
    this.chat = [];
    /** @type {{text: string, tone: Tone, focus?: Focus | null, end: number}[]} */
    this.toasts = [];
    /** Whether the HUD is out of date. */
    this.isChanged = true;
    /** Whether another match is being opened. */
    this.isLoading = false;
    this.isTableOpen = false;
    /** The title and text of the closing screen that the player has put away. */
    this.dismissed = "";
    /** @type {OpenRequest | undefined} What was last asked for. */
    this.request = undefined;
    this.lastNote = 0;
    this.needsPoll = false;
    this.wake = () => {};
  }

  get hovered() {
    return this.pointer && this.map?.provinceAt(this.pointer);
  }

  /** Polls the server again at once. */
  refresh() {
    this.needsPoll = this.isChanged = true;
    this.wake();
  }

  /** @type {(focus?: Focus, escorts?: number[]) => void} */
  select(focus, escorts = []) {
    Object.assign(this, { focus, escorts });
    this.refresh();
  }

  /** @param {Focus} focus */
  visit(focus) {
    this.select(focus);
    this.map?.show(focus);
  }

  /** @param {Partial<Session>} changes */
  set(changes) {
    Object.assign(this, changes, { isChanged: true });
  }

  /** @type {(text: string, tone: Tone, focus?: Focus | null) => void} */
  toast(text, tone, focus) {
    const toast = { text, tone, focus, end: Date.now() + TOAST_TIME };
    this.set({ toasts: [...this.toasts.filter((it) => it.text !== text), toast].slice(-TOASTS) });
  }

  /** @type {(act: Action) => Promise<string | null>} Returns the reason for any refusal. */
  async attempt(act) {
    const refusal = await server.act(this.state?.epoch ?? 0, act).catch((error) => String(error.message));
    this.refresh();
    return refusal;
  }

  /** @type {(act: Action) => Promise<boolean>} Shows any refusal, and returns whether there was none. */
  async act(act) {
    const refusal = await this.attempt(act);
    if (refusal) this.toast(refusal, "bad");
    return !refusal;
  }

  /** @param {OpenRequest} request */
  async open(request) {
    this.set({ isLoading: true, request });
    const refusal = await server.open(request).catch((error) => String(error.message));
    if (refusal) this.toast(refusal, "bad");
    // This call is answered only once the next match is open, or has failed to open.
    await server.savedMatches().catch(() => []);
    this.set({ isLoading: false });
  }

  /** Polls for as long as that can be of use. */
  async follow() {
    for (let failures = 0; ; ) {
      this.needsPoll = false;
      try {
        await this.poll();
        failures = 0;
        this.showHalt("");
      } catch (error) {
        if (!(error instanceof CallError && error.mayPass)) throw error;
        const { parting } = this.state ?? {};
        if (++failures > RETRIES) this.showHalt(parting ? `${parting.text}\n${error.message}` : error.message);
      }
      if (this.needsPoll) continue;
      await new Promise((resolve) => {
        this.wake = () => resolve(null);
        setTimeout(resolve, failures > RETRIES ? INTERVAL * 20 : INTERVAL, null);
      });
    }
  }

  async poll() {
    const { state: before, focus } = this;
    const known = { epoch: before?.epoch, revision: before?.revision, note: this.lastNote };
    const state = await server.state({ ...known, focus, hover: this.hovered, isQueued: this.isQueuing });
    const isNew = state.epoch !== before?.epoch;
    if (isNew && state.epoch > 0) await this.begin();
    this.updateMaps(state);
    this.take(state.notes, !before);
    const named = state.renamed.find(([old]) => old === this.focus?.army);
    if (named) this.select({ army: named[1] });
    else if (!state.panel && focus === this.focus) this.focus = undefined;
    const isNewViewer = isNew || state.viewer !== before.viewer;
    if (isNewViewer && state.viewer !== null) this.map?.show({ nation: state.viewer });
    // The old panel stays a moment longer, in place of a flicker.
    this.state = named ? { ...state, panel: before?.panel ?? null } : state;
    this.isChanged = true;
  }

  /** Starts afresh, for another match. */
  async begin() {
    const [atlas, runs] = await Promise.all([server.atlas(), server.image()]);
    const map = new MapLayers(this.pane, new Camera(atlas), unpackImage(atlas, runs));
    this.set({ map, trueMap: undefined, nationsAtStart: atlas.nations });
    this.set({ focus: undefined, chat: [], toasts: [], isTableOpen: false, dismissed: "" });
  }

  /** @param {PageState} state */
  updateMaps(state) {
    // With no match open, the last one's map stays as it was.
    if (!this.map || state.stage === "menu") return;
    const aliases = new Map(state.aliases);
    this.map.atlas.nations = this.nationsAtStart.map((_, index, all) => all[aliases.get(index) ?? index]);
    this.map.update(state);
    if (!state.truth) return;
    this.truePane ??= new Pane(byId("truth"));
    this.trueMap ??= new MapLayers(this.truePane, this.map.camera, this.map.image);
    this.trueMap.update({ ...state, ...state.truth, route: null });
  }

  /** @type {(notes: Notification[], areOld: boolean) => void} */
  take(notes, areOld) {
    this.toasts = this.toasts.filter(({ end }) => end > Date.now());
    for (const note of notes) {
      this.lastNote = note.serial;
      if (note.speaker !== null) this.chat = [...this.chat, note].slice(-LINES_OF_CHAT);
      else if (!areOld) this.toast(note.text, note.tone, note.focus);
    }
  }
}
