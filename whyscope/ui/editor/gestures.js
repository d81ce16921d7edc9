// One drag of each tool. A gesture takes points, and at any time can give its operation and the map after it.

import { Brush, EIGHTHS, FULL, applied, asRuns, blended } from "./painting.js";

const MAX_POINTS = 2000;
const SNAP = 0.02; // a corner this near an edge lies on it, since a drag cannot start outside
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

class Gesture {
  outline = "";
  isFull = false;

  constructor(base, paint) {
    Object.assign(this, { base, paint, points: [] });
  }

  over(levels) {
    const operation = this.operation();
    return operation ? applied(operation, levels, this.base) : levels;
  }
}

export class Stroke extends Gesture {
  constructor(base, paint, tip) {
    super(base, paint);
    Object.assign(this, { tip, brush: new Brush(tip, base) });
  }

  move(point, isLast) {
    const last = this.points.at(-1), least = isLast ? 1 : Math.max(this.tip.radius / 5, 2);
    if (last && distance(last, point) < least) return;
    this.points.push(point);
    this.brush.reach(point);
    this.isFull = this.points.length >= MAX_POINTS - 1;
  }

  operation() {
    return { op: "stroke", paint: this.paint, points: [...this.points], ...this.tip };
  }

  over(levels) {
    return blended(this.paint, this.brush.cover, levels, this.base.start);
  }
}

export class Lasso extends Gesture {
  move(point) {
    if (this.points.length && distance(this.points.at(-1), point) < (this.base.width * EIGHTHS) / 200) return;
    if (this.points.push(point) === MAX_POINTS) this.points = this.points.filter((_, place) => place % 2);
    this.outline = `M${this.points.map(([x, y]) => `${x / EIGHTHS} ${y / EIGHTHS}`).join("L")}Z`;
  }

  operation() {
    return this.points.length < 3 ? null : { op: "lasso", paint: this.paint, points: [...this.points] };
  }
}

export class Rectangle extends Gesture {
  move(point) {
    const sizes = [this.base.width, this.base.height];
    const corner = point.map((at, axis) => {
      const share = at / EIGHTHS / sizes[axis];
      return share < SNAP ? 0 : share > 1 - SNAP ? sizes[axis] : Math.round(at / EIGHTHS);
    });
    this.first ??= corner;
    this.box = [Math.min, Math.max].flatMap((end) => corner.map((at, axis) => end(at, this.first[axis])));
    const [left, top, right, bottom] = this.box;
    this.outline = `M${left} ${top}H${right}V${bottom}H${left}Z`;
  }

  operation() {
    const [left, top, right, bottom] = this.box;
    return left < right && top < bottom ? { op: "rectangle", paint: this.paint, box: this.box } : null;
  }
}

export function regionAt(numbers, { width, height }, point) {
  const [column, row] = point.map((at) => Math.floor(at / EIGHTHS));
  return column >= 0 && column < width && row >= 0 && row < height ? numbers[row * width + column] : undefined;
}

// The map with each region kept whole if it is kept at least half, and else removed.
export function byRegion(numbers, levels) {
  const leads = [];
  numbers.forEach((number, at) => (leads[number] = (leads[number] ?? 0) + 2 * levels[at] - FULL));
  return levels.map((_, at) => (leads[numbers[at]] >= 0 ? FULL : 0));
}

export const isKept = (numbers, number, levels) => byRegion(numbers, levels)[numbers.indexOf(number)] > 0;

// Cells of a `grid`, or else superpixels. The first is switched over, and the others follow it.
export class Switching extends Gesture {
  constructor(base, numbers, grid, levels) {
    super(base, null);
    Object.assign(this, { numbers, grid, levels, chosen: new Set() });
  }

  move(point) {
    const from = this.last ?? point, steps = Math.ceil(distance(from, point) / EIGHTHS) || 1;
    for (let step = 1; step <= steps; step++) {
      const passed = from.map((at, axis) => at + ((point[axis] - at) * step) / steps);
      this.choose(regionAt(this.numbers, this.base, passed));
    }
    this.last = point;
  }

  choose(number) {
    if (number === undefined) return;
    this.paint ??= isKept(this.numbers, number, this.levels) ? "lower" : "raise";
    this.chosen.add(number);
  }

  operation() {
    const { paint, grid, chosen, numbers } = this;
    if (!paint) return null;
    if (grid) return { op: "cells", paint, grid, cells: [...chosen] };
    return { op: "superpixels", paint, runs: asRuns(numbers.length, (at) => chosen.has(numbers[at])) };
  }
}
