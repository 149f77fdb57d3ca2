// What the page knows and is looking at, kept fresh by asking ten times a second.

import { Chart } from "./map/chart.js";
import { server } from "./protocol.js";

/** @import {Focus, Note, Picture, Point, Tone} from "./protocol.js" */
/** @import {LandPainter} from "./map/land.js" */
/** @import {Mode} from "./map/palette.js" */

const INTERVAL = 100;
const TOAST_TIME = 7000;
const LINES_OF_CHAT = 50;

export class Session {
  /** @param {LandPainter} painter */
  constructor(painter) {
    this.painter = painter;
    /** @type {Chart | undefined} */
    this.chart = undefined;
    /** @type {Picture | undefined} */
    this.picture = undefined;
    /** @type {Mode} */
    this.mode = "political";
    /** @type {Focus | undefined} */
    this.focus = undefined;
    /** @type {number[]} Armies that march with the one in focus. */
    this.escorts = [];
    /** @type {Point | undefined} Where the pointer is, while it is over the map. */
    this.pointer = undefined;
    this.isQueuing = false;
    /** @type {Note[]} */
    this.chat = [];
    /** @type {{text: string, tone: Tone, end: number}[]} */
    this.toasts = [];
    /** The HUD is out of date. */
    this.isChanged = true;
    /** Another match is being opened. */
    this.isLoading = false;
    this.lastNote = 0;
    this.isHurried = false;
    this.wake = () => {};
  }

  get hovered() {
    return this.pointer && this.chart?.provinceAt(this.pointer);
  }

  /** Asks again at once. */
  refresh() {
    this.isHurried = this.isChanged = true;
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
    this.chart?.show(focus);
  }

  /** @type {(text: string, tone: Tone) => void} */
  toast(text, tone) {
    this.toasts = [...this.toasts.filter((it) => it.text !== text), { text, tone, end: Date.now() + TOAST_TIME }].slice(-5);
  }

  /** @type {(act: object) => Promise<boolean>} Shows any refusal, and says whether there was none. */
  async act(act) {
    const refusal = await server.act(this.picture?.epoch ?? 0, act).catch((error) => String(error.message));
    if (refusal) this.toast(refusal, "bad");
    this.refresh();
    return !refusal;
  }

  /** @param {object} wish */
  async wish(wish) {
    this.isLoading = this.isChanged = true;
    const refusal = await server.wish(wish);
    if (refusal) this.toast(refusal, "bad");
    // It is answered once the next match is open, or has failed to open.
    await server.shelf();
    this.isLoading = false;
  }

  /** Goes on until the server does not answer. */
  async follow() {
    for (;;) {
      this.isHurried = false;
      await this.look();
      if (this.isHurried) continue;
      await new Promise((resolve) => {
        this.wake = () => resolve(null);
        setTimeout(resolve, INTERVAL, null);
      });
    }
  }

  async look() {
    const { picture: before, focus } = this;
    const known = { epoch: before?.epoch, revision: before?.revision, note: this.lastNote };
    const picture = await server.look({ ...known, focus, hover: this.hovered, isQueued: this.isQueuing });
    const isNew = picture.epoch !== before?.epoch;
    if (isNew) {
      this.chart = new Chart(this.painter, ...(await Promise.all([server.atlas(), server.image()])));
      Object.assign(this, { focus: undefined, chat: [] });
    }
    this.chart?.update(picture);
    this.take(picture.notes, !before);
    const named = picture.renamed.find(([old]) => old === this.focus?.army);
    if (named) this.select({ army: named[1] });
    else if (!picture.panel && focus === this.focus) this.focus = undefined;
    const isNewViewer = isNew || picture.viewer !== before.viewer;
    if (isNewViewer && picture.viewer !== null) this.chart?.show({ nation: picture.viewer });
    // The old panel stays a moment longer, in place of a flicker.
    this.picture = named ? { ...picture, panel: before?.panel ?? null } : picture;
    this.isChanged = true;
  }

  /** @type {(notes: Note[], areOld: boolean) => void} */
  take(notes, areOld) {
    this.toasts = this.toasts.filter(({ end }) => end > Date.now());
    for (const note of notes) {
      this.lastNote = note.serial;
      if (note.speaker !== null) this.chat = [...this.chat, note].slice(-LINES_OF_CHAT);
      else if (!areOld) this.toast(note.text, note.tone);
    }
  }
}
