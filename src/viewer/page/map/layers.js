// One match's map: its three layers, each redrawn only in a frame in which it has changed.

import { Armies } from "./armies.js";
import { drawProvinces, drawRealms, findRealms } from "./labels.js";
import { palette } from "./palette.js";

/** @import {PageState, ProvinceState} from "../generated.js" */
/** @import {Focus, Point} from "../protocol.js" */
/** @import {Box} from "./boxes.js" */
/** @import {Camera} from "./camera.js" */
/** @import {Mode} from "./palette.js" */
/** @import {Pane} from "./pane.js" */

/** With no graphics card, the land is coarse while the camera moves, and is recoloured this many ms apart. */
const SLOW = { sharpness: 0.35, interval: 1000 };
/** Remembered provinces are coloured by age, so they are recoloured after this many ticks. */
const TICKS_A_SHADE = 100;

export class MapLayers {
  /**
   * @param {Pane} pane
   * @param {Camera} camera
   * @param {Uint16Array} image
   */
  constructor(pane, camera, image) {
    const { atlas } = camera;
    this.pane = pane;
    this.atlas = atlas;
    this.image = image;
    this.camera = camera;
    this.armies = new Armies(this.camera);
    /** @type {ProvinceState[]} */
    this.lands = [];
    /** @type {ReturnType<typeof findRealms>} */
    this.realms = [];
    /** @type {Box[]} Where provinces' names are. */
    this.names = [];
    /** @type {PageState | undefined} */
    this.state = undefined;
    /** When the state's tick was first heard of, and when the palette was last made. */
    this.times = { tick: 0, palette: -Infinity };
    /** What each layer was last drawn with. */
    this.drawn = { palette: "", land: "", hasNewLands: false, hasNewArmies: false };
    pane.painter.setImage(atlas, image);
  }

  /** @param {PageState} state */
  update(state) {
    for (const land of state.lands) this.lands[land.province] = land;
    if (state.tick !== this.state?.tick) this.times.tick = performance.now();
    this.drawn.hasNewLands ||= state.lands.length > 0;
    this.drawn.hasNewLands ||= String(state.aliases) !== String(this.state?.aliases ?? []);
    this.drawn.hasNewArmies = true;
    this.armies.update(state);
    this.state = state;
  }

  /** @type {(point: Point) => number | undefined} The province at a point of the screen. */
  provinceAt(point) {
    const [{ width, provinces }, [x, y]] = [this.atlas, this.camera.toMap(point).map(Math.floor)];
    const province = this.image[y * width + (((x % width) + width) % width)];
    return province < provinces.length ? province : undefined;
  }

  /** @param {Focus} focus What to bring into the middle of the screen. */
  show({ province, nation, army }) {
    const { camera } = this;
    const realms = findRealms(this.atlas, this.lands, camera).filter(({ owner }) => owner === nation);
    const [realm] = realms.sort((a, b) => b.area - a.area);
    const point = realm?.centre ?? this.armies.stackOf.get(army ?? -1)?.place ?? this.atlas.provinces[province ?? -1]?.centre;
    const zoom = realm ? Math.min(innerHeight / 2.2 / realm.length, 7) : Math.max(camera.goal.zoom, 2.5);
    if (point) camera.flyTo(point, zoom);
  }

  /** @type {(now: number, seconds: number, look: {mode: Mode, focus?: Focus, hovered?: number, isMoving: boolean}) => void} */
  draw(now, seconds, { mode, focus, hovered, isMoving }) {
    const { camera, pane, pane: { painter }, state, drawn } = this;
    if (!state || this.lands.length === 0) return;
    const shade = mode === "knowledge" ? Math.floor(state.tick / TICKS_A_SHADE) : 0;
    const scheme = `${mode} ${focus?.nation} ${shade} ${state.viewer}`;
    const isDue = !painter.isSlow || now > this.times.palette + SLOW.interval;
    const isRecoloured = scheme !== drawn.palette || (drawn.hasNewLands && isDue);
    if (isRecoloured) {
      painter.setPalette(palette(this.atlas, this.lands, { mode, tick: state.tick, chosen: focus?.nation }));
      if (drawn.hasNewLands) this.realms = findRealms(this.atlas, this.lands, camera);
      Object.assign(drawn, { palette: scheme, hasNewLands: false });
      this.times.palette = now;
    }
    const look = {
      chosen: focus?.province,
      hovered: painter.isSlow ? undefined : hovered,
      // Terrain and development are public, so they stay legible under the fog.
      veil: mode === "terrain" || mode === "development" ? 0.55 : 1,
      sharpness: painter.isSlow ? (isMoving ? SLOW.sharpness : 1) : Math.min(devicePixelRatio, 2),
    };
    if (isMoving || isRecoloured || drawn.land !== JSON.stringify(look)) painter.draw(camera, look);
    drawn.land = JSON.stringify(look);
    if (isMoving || isRecoloured) {
      const ctx = pane.cleared("labels", camera);
      drawRealms(ctx, camera, this.realms);
      this.names = drawProvinces(ctx, camera, this.lands);
    }
    const ahead = ((now - this.times.tick) / 1000) * state.ticksPerSecond;
    const hasGlided = this.armies.glide(state.tick + Math.min(ahead, 1 + state.ticksPerSecond / 10), seconds);
    if (isMoving || hasGlided || drawn.hasNewArmies) {
      this.armies.draw(pane.cleared("armies", camera), state, this.names, focus?.army);
    }
    drawn.hasNewArmies = false;
  }
}
