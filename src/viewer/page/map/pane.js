// The three canvases on which one map is drawn. They last through all the matches that the page shows.

import { LandPainter } from "./land.js";

/** @import {Camera} from "./camera.js" */

export class Pane {
  /** @param {HTMLElement} element */
  constructor(element) {
    const [land, labels, armies] = element.querySelectorAll("canvas");
    this.painter = new LandPainter(land);
    this.canvases = { labels, armies };
  }

  /** @type {(layer: "labels" | "armies", camera: Camera) => CanvasRenderingContext2D} */
  cleared(layer, camera) {
    const canvas = this.canvases[layer];
    const [width, height] = [camera.width, camera.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const ctx = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    ctx.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    ctx.clearRect(0, 0, camera.width, camera.height);
    return ctx;
  }
}
