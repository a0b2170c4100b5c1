import { interpolateRgb, type ScaleLinear } from 'd3';
import { resolveColor } from '@/components/charts/canvas';
import type { FlameLabel } from '@/lib/query/prune';
import type { Colouring, Shade } from './colouring';
import { labelOf, ROOT, type FlameLayout } from './layout';
import { captionOf, shortenMiddle } from './text';

export const ROW_HEIGHT = 20;
/** Narrower nodes, in pixels, are not painted at all. */
export const NARROWEST = 0.02;

const NARROWEST_CAPTIONED = 26;
const PADDING = 4;
const HATCH_SIZE = 6;
/** A node with less than this of other kinds of samples gets no strip. */
const SMALLEST_MIX = 0.1;

/** The part of a graph that is on the canvas. */
export interface Scene {
  /** From values to pixels. */
  x: ScaleLinear<number, number>;
  /** The top of a row, in pixels. */
  y: (depth: number) => number;
  width: number;
  height: number;
  zoom: number;
  /** Labels that match the search, or null without one. */
  matches: ReadonlySet<number> | null;
  hasComments: (label: FlameLabel) => boolean;
}

interface Box {
  left: number;
  top: number;
  width: number;
}

export function memoised<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key)!;
}

export function hatchPattern(context: CanvasRenderingContext2D, ground: string, stripe: string): CanvasPattern {
  const size = Math.round(HATCH_SIZE * devicePixelRatio);
  const tile = new OffscreenCanvas(size, size).getContext('2d')!;
  tile.fillStyle = ground;
  tile.fillRect(0, 0, size, size);
  tile.strokeStyle = stripe;
  tile.lineWidth = size / 4;
  tile.stroke(new Path2D([0, 1, 2].map((line) => `M${line * size + size} ${-size}l${-3 * size} ${3 * size}`).join('')));
  const pattern = context.createPattern(tile.canvas, 'repeat')!;
  pattern.setTransform(new DOMMatrix().scale(1 / devicePixelRatio));
  return pattern;
}

/** Paints one graph in one theme, and remembers its colours and text widths from frame to frame. */
export function createPainter(
  layout: FlameLayout,
  colouring: Colouring,
): (context: CanvasRenderingContext2D, scene: Scene) => void {
  const { nodes, depth, start, after } = layout;
  const resolve = memoised(resolveColor);
  const mixes = memoised((color: string) => memoised(interpolateRgb(resolve('var(--surface)'), resolve(color))));
  const tint = ({ color, strength }: Shade): string => mixes(color)(strength);
  const hatches = new Map<string, CanvasPattern>();
  const widths = new Map<string, number>();
  const font = `11.5px ${getComputedStyle(document.body).fontFamily}`;

  function hatch(context: CanvasRenderingContext2D, { color }: Shade): CanvasPattern {
    if (!hatches.has(color)) hatches.set(color, hatchPattern(context, mixes(color)(0.1), mixes(color)(0.7)));
    return hatches.get(color)!;
  }

  function widthOf(context: CanvasRenderingContext2D, text: string): number {
    return widths.get(text) ?? widths.set(text, context.measureText(text).width).get(text)!;
  }

  function paintCaption(context: CanvasRenderingContext2D, label: FlameLabel, box: Box, plate: string | null): void {
    const room = box.width - 2 * PADDING;
    const whole = captionOf(label);
    const caption = widthOf(context, whole) <= room ? whole : captionOf(label, true);
    const fits = room / widthOf(context, caption);
    const text = fits >= 1 ? caption : shortenMiddle(caption, Math.floor(fits * caption.length - 0.3));
    if (!text) return;
    if (plate) {
      context.fillStyle = plate;
      context.fillRect(box.left + 2, box.top + 3, Math.min(room, widthOf(context, text)) + 4, ROW_HEIGHT - 7);
    }
    context.fillStyle = resolve('var(--text)');
    context.fillText(text, box.left + PADDING, box.top + 13.5, room);
  }

  function paintStrip(context: CanvasRenderingContext2D, node: number, { left, top, width }: Box): void {
    const parts = colouring.stripOf?.(node) ?? [];
    if (parts.every(([, fraction]) => fraction < SMALLEST_MIX || fraction > 1 - SMALLEST_MIX)) return;
    for (const [color, fraction] of parts) {
      context.fillStyle = resolve(color);
      context.fillRect(left, top + ROW_HEIGHT - 3, width * fraction, 2);
      left += width * fraction;
    }
  }

  function paintNode(context: CanvasRenderingContext2D, scene: Scene, node: number, box: Box): void {
    const label = labelOf(layout, node);
    const shade = colouring.shadeOf(node);
    const unknown = label.kind === 'function' && label.unknown;
    const matched = scene.matches?.has(nodes.label[node]);
    context.globalAlpha = matched === false ? 0.3 : depth[node] < depth[scene.zoom] && !matched ? 0.55 : 1;
    context.fillStyle =
      unknown && box.width > 2 ? hatch(context, shade) : tint(matched ? { ...shade, strength: 0.72 } : shade);
    context.fillRect(box.left, box.top, box.width, ROW_HEIGHT - 1);
    if (box.width < 8) return;
    paintStrip(context, node, box);
    if (matched === false) context.globalAlpha = 0.55;
    if (box.width >= NARROWEST_CAPTIONED) paintCaption(context, label, box, unknown ? mixes(shade.color)(0.1) : null);
    if (scene.hasComments(label)) {
      context.fillStyle = resolve('var(--text)');
      context.fill(new Path2D(`M${box.left + box.width} ${box.top}h-8l8 8z`));
    }
  }

  return (context, scene) => {
    context.font = font;
    const [low, high] = scene.x.domain();
    const scale = scene.width / (high - low);
    // One sliver for each pixel of a row is all that can be seen, so the work is bounded by the canvas, not the graph.
    const paintedTo = new Int32Array(layout.height);
    for (let node = ROOT; node < nodes.length;) {
      const from = (start[node] - low) * scale;
      const to = from + nodes.total[node] * scale;
      const left = Math.max(paintedTo[depth[node]], Math.round(from));
      const right = Math.min(scene.width, Math.max(Math.round(to), Math.round(from) + 1));
      if (to - from < NARROWEST || to < 0.01 || right <= left) {
        node = after[node];
        continue;
      }
      const top = scene.y(depth[node]);
      paintedTo[depth[node]] = right;
      if (top > -ROW_HEIGHT && top < scene.height) {
        paintNode(context, scene, node, { left, top, width: right - left > 2 ? right - left - 1 : right - left });
      }
      node++;
    }
    context.globalAlpha = 1;
  };
}
