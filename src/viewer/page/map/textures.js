// The pictures that the map's shader samples, all worked out from the province image.

/** @import {Atlas} from "../generated.js" */

const NOISE_SIZE = 512;
const SHORE_WIDTH = 1024;

/** @type {(atlas: Atlas, runs: Uint16Array) => Uint16Array} A pixel of no province gets the next index. */
export function unpackImage(atlas, runs) {
  const image = new Uint16Array(atlas.width * atlas.height);
  for (let run = 0, start = 0; run < runs.length; run += 2) {
    image.fill(Math.min(runs[run], atlas.provinces.length), start, (start += runs[run + 1]));
  }
  return image;
}

/** @type {(atlas: Atlas, image: Uint16Array, width: number) => {width: number, height: number, texels: Uint16Array}} */
export function shrink(atlas, image, width) {
  if (width >= atlas.width) return { width: atlas.width, height: atlas.height, texels: image };
  const step = atlas.width / width;
  const height = Math.max(Math.floor(atlas.height / step), 1);
  const texels = new Uint16Array(width * height);
  for (let y = 0; y < height; y++) {
    const row = Math.floor(y * step) * atlas.width;
    for (let x = 0; x < width; x++) texels[y * width + x] = image[row + Math.floor(x * step)];
  }
  return { width, height, texels };
}

/**
 * How much land is near each place, which lightens the shallows.
 * @param {Atlas} atlas
 * @param {Uint16Array} image
 */
export function shores(atlas, image) {
  const { width, height, texels } = shrink(atlas, image, SHORE_WIDTH);
  const isLand = atlas.provinces.map((province) => province.kind !== "sea");
  let land = new Uint8Array(texels.map((province) => (isLand[province] ? 255 : 0)));
  for (const step of [1, width, 1, width, 1, width, 2, 2 * width]) {
    const sharp = land;
    land = sharp.map((here, at) => ((sharp[at - step] ?? here) + here + (sharp[at + step] ?? here)) / 3);
  }
  return { width, height, texels: land };
}

/** Clouds that tile, in red, and their slope as if lit from the top left, in green. */
export function noise() {
  const heights = new Float32Array(NOISE_SIZE ** 2);
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647 - 0.5;
  /** @type {(share: number) => number} */
  const ease = (share) => share * share * (3 - 2 * share);
  for (let cells = 8, strength = 0.55; cells <= NOISE_SIZE / 2; cells *= 2, strength *= 0.58) {
    const grid = Float32Array.from({ length: cells * cells }, random);
    /** @type {(x: number, y: number) => number} */
    const knot = (x, y) => grid[(y & (cells - 1)) * cells + (x & (cells - 1))];
    for (let at = 0; at < heights.length; at++) {
      const x = ((at % NOISE_SIZE) * cells) / NOISE_SIZE;
      const y = (Math.floor(at / NOISE_SIZE) * cells) / NOISE_SIZE;
      const right = ease(x % 1);
      const upper = knot(x, y) + (knot(x + 1, y) - knot(x, y)) * right;
      const lower = knot(x, y + 1) + (knot(x + 1, y + 1) - knot(x, y + 1)) * right;
      heights[at] += (upper + (lower - upper) * ease(y % 1)) * strength;
    }
  }
  const texels = new Uint8ClampedArray(heights.length * 2);
  heights.forEach((height, at) => {
    texels[at * 2] = 128 + height * 255;
    texels[at * 2 + 1] = 128 + (heights[(at + NOISE_SIZE + 1) % heights.length] - height) * 1500;
  });
  return { width: NOISE_SIZE, height: NOISE_SIZE, texels: new Uint8Array(texels.buffer) };
}
