// What the page knows and is looking at, kept fresh by asking ten times a second.

import { MapLayers } from "./map/layers.js";
import { server } from "./protocol.js";

/** @import {Action, Notification, OpenRequest, PageState, Tone} from "./generated.js" */
/** @import {Focus, Point} from "./protocol.js" */
/** @import {LandPainter} from "./map/land.js" */
/** @import {Mode} from "./map/palette.js" */

const INTERVAL = 100;
const TOAST_TIME = 7000;
const LINES_OF_CHAT = 50;

export class Session {
  /** @param {LandPainter} painter */
  constructor(painter) {
    this.painter = painter;
    /** @type {MapLayers | undefined} */
    this.map = undefined;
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
    /** @type {{text: string, tone: Tone, end: number}[]} */
    this.toasts = [];
    /** Whether the HUD is out of date. */
    this.isChanged = true;
    /** Whether another match is being opened. */
    this.isLoading = false;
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

  /** @type {(text: string, tone: Tone) => void} */
  toast(text, tone) {
    this.toasts = [...this.toasts.filter((it) => it.text !== text), { text, tone, end: Date.now() + TOAST_TIME }].slice(-5);
  }

  /** @type {(act: Action) => Promise<boolean>} Shows any refusal, and returns whether there was none. */
  async act(act) {
    const refusal = await server.act(this.state?.epoch ?? 0, act).catch((error) => String(error.message));
    if (refusal) this.toast(refusal, "bad");
    this.refresh();
    return !refusal;
  }

  /** @param {OpenRequest} request */
  async open(request) {
    this.isLoading = this.isChanged = true;
    const refusal = await server.open(request);
    if (refusal) this.toast(refusal, "bad");
    // This call is answered only once the next match is open, or has failed to open.
    await server.savedMatches();
    this.isLoading = false;
  }

  /** Polls until the server stops answering. */
  async follow() {
    for (;;) {
      this.needsPoll = false;
      await this.poll();
      if (this.needsPoll) continue;
      await new Promise((resolve) => {
        this.wake = () => resolve(null);
        setTimeout(resolve, INTERVAL, null);
      });
    }
  }

  async poll() {
    const { state: before, focus } = this;
    const known = { epoch: before?.epoch, revision: before?.revision, note: this.lastNote };
    const state = await server.state({ ...known, focus, hover: this.hovered, isQueued: this.isQueuing });
    const isNew = state.epoch !== before?.epoch;
    if (isNew) {
      this.map = new MapLayers(this.painter, ...(await Promise.all([server.atlas(), server.image()])));
      Object.assign(this, { focus: undefined, chat: [] });
    }
    this.map?.update(state);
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

  /** @type {(notes: Notification[], areOld: boolean) => void} */
  take(notes, areOld) {
    this.toasts = this.toasts.filter(({ end }) => end > Date.now());
    for (const note of notes) {
      this.lastNote = note.serial;
      if (note.speaker !== null) this.chat = [...this.chat, note].slice(-LINES_OF_CHAT);
      else if (!areOld) this.toast(note.text, note.tone);
    }
  }
}
