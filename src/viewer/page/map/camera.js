// Which part of the map is on the screen. The map wraps from east to west.

/** @import {Atlas} from "../generated.js" */
/** @import {Point} from "../protocol.js" */

const CLOSEST = 24;
/** The share of the way to its goal that is left after a second. */
const LAG = 1e-5;

export class Camera {
  /** @param {Atlas} atlas */
  constructor(atlas) {
    this.atlas = atlas;
    /** The middle of the screen, in pixels of the map, and the screen's pixels to one of those. */
    this.at = { x: atlas.width / 2, y: atlas.height / 2, zoom: 0 };
    this.goal = { ...this.at };
    this.width = 0;
    this.height = 0;
  }

  /** @param {number} dx A horizontal distance. The result is that distance by the shorter way round the world. */
  across(dx) {
    return dx - this.atlas.width * Math.round(dx / this.atlas.width);
  }

  /** @type {(point: Point) => Point} */
  toScreen([x, y]) {
    const { at } = this;
    return [this.across(x - at.x) * at.zoom + this.width / 2, (y - at.y) * at.zoom + this.height / 2];
  }

  /** @type {(point: Point) => Point} */
  toMap([x, y]) {
    const { at } = this;
    return [at.x + (x - this.width / 2) / at.zoom, at.y + (y - this.height / 2) / at.zoom];
  }

  /** @type {(point: Point, margin: number) => boolean} */
  shows([x, y], margin) {
    return x > -margin && y > -margin && x < this.width + margin && y < this.height + margin;
  }

  /** @type {(dx: number, dy: number) => void} In pixels of the screen. */
  pan(dx, dy) {
    this.goal.x += dx / this.goal.zoom;
    this.goal.y += dy / this.goal.zoom;
  }

  /** @type {(factor: number, pivot?: Point) => void} */
  zoomBy(factor, [x, y] = [this.width / 2, this.height / 2]) {
    const [before, after] = [this.goal.zoom, this.limited(this.goal.zoom * factor)];
    this.goal.zoom = after;
    this.pan((x - this.width / 2) * (after / before - 1), (y - this.height / 2) * (after / before - 1));
  }

  /** @type {(point: Point, zoom?: number) => void} */
  flyTo([x, y], zoom = this.goal.zoom) {
    this.goal = { x: this.at.x + this.across(x - this.at.x), y, zoom };
  }

  /** @type {(zoom: number) => number} Clamps a zoom, so that no place is on the screen twice. */
  limited(zoom) {
    return Math.max(Math.min(zoom, CLOSEST), this.width / this.atlas.width);
  }

  /**
   * Moves towards the goal, and returns whether anything has changed.
   * @type {(seconds: number, width: number, height: number) => boolean}
   */
  advance(seconds, width, height) {
    const isResized = this.width !== width || this.height !== height;
    [this.width, this.height] = [width, height];
    const { at, goal } = this;
    goal.zoom = this.limited(goal.zoom);
    const slack = Math.max(this.atlas.height - (this.height - 120) / goal.zoom, 0) / 2;
    goal.y = Math.min(Math.max(goal.y, this.atlas.height / 2 - slack), this.atlas.height / 2 + slack);
    const gap = Math.hypot(goal.x - at.x, goal.y - at.y) * goal.zoom + Math.abs(at.zoom / goal.zoom - 1) * 500;
    const left = gap < 1 || at.zoom === 0 ? 0 : LAG ** seconds;
    // The extent is eased, not the zoom, so that the point under the pointer stays there.
    const extent = 1 / goal.zoom + (left && (1 / at.zoom - 1 / goal.zoom) * left);
    const zoom = left ? 1 / extent : goal.zoom;
    this.at = { x: goal.x + (at.x - goal.x) * left, y: goal.y + (at.y - goal.y) * left, zoom };
    return isResized || gap > 0;
  }
}
