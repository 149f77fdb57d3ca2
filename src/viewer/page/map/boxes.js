// Rectangles on the screen, for keeping names and markers apart.

/** @typedef {{left: number, top: number, width: number, height: number}} Box */

/** @type {(box: Box, others: Box[]) => boolean} */
export const isClear = (box, others) =>
  others.every((it) =>
    it.left >= box.left + box.width || box.left >= it.left + it.width ||
    it.top >= box.top + box.height || box.top >= it.top + it.height);
