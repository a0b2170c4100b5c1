import { interpolateRgb, scaleLinear, type ScaleLinear } from 'd3';
import { resolveColor } from '@/components/charts/canvas';
import type { Shade } from '@/components/flame/colouring';
import { hatchPattern, memoised } from '@/components/flame/paint';
import { captionOf, shortenMiddle } from '@/components/flame/text';
import { FULL_COLUMN, sliceCaption, TONES, WHY_UNKNOWN, type LaneName, type Span } from '@/lib/views/tracks/describe';
import type { FlameChart } from '@/lib/views/tracks/flame-chart';
import type { SliceLabel } from '@/lib/views/tracks/slice-labels';
import type { Columns, DrawnLane, Slices } from '@/lib/views/tracks/slices';
import { shadeOf, TONE_SHADES } from './colours';
import { CHART_ROW_HEIGHT, RULER_HEIGHT, type Row, type TrackRow } from './rows';

const NARROWEST_CAPTIONED = 24;
const LOWEST_CAPTIONED = 12;
const PADDING = 4;
const PIXELS_A_TICK = 130;
/** However little of a column something fills, it is drawn this high. */
const LEAST_HEIGHT = 3;
/** In these lanes it matters that something happened, more than for how long. */
const FULL_HEIGHT_LANES: LaneName[] = ['samples', 'hard', 'soft'];

export interface Scene {
  window: Span;
  width: number;
  height: number;
  /** In the order of painting, counted from the top of the view. */
  rows: Row[];
  /** These may be of an earlier window, and are then stretched to fit until the next arrive. */
  slices: Slices | undefined;
  chart: FlameChart | undefined;
}

type Scale = ScaleLinear<number, number>;

interface Band {
  top: number;
  height: number;
}

export function scaleOf({ window, width }: Pick<Scene, 'window' | 'width'>): Scale {
  return scaleLinear([window.startNs, window.endNs], [0, width]);
}

/** With as many decimals as it takes to tell moments `stepNs` apart, in groups of three: "3.204 12 s". */
export function formatMomentNs(timeNs: number, stepNs: number): string {
  const decimals = Math.max(0, Math.min(9, Math.ceil(9 - Math.log10(stepNs) - 1e-9)));
  return `${(timeNs / 1e9).toFixed(decimals).replace(/(?<=\.(\d{3})+)(?=\d)/g, '\u202f')} s`;
}

/** Paints in one theme, and remembers its colours and text widths from frame to frame. */
export class Painter {
  private readonly colour = memoised(resolveColor);
  private readonly mixes = memoised((color: string) =>
    memoised(interpolateRgb(this.colour('var(--surface)'), this.colour(color))),
  );
  private readonly hatch = memoised((color: string) =>
    hatchPattern(this.context, this.mixes(color)(0.08), this.mixes(color)(0.5)),
  );
  private readonly widthOf = memoised((text: string) => this.context.measureText(text).width);
  private readonly font = `11px ${getComputedStyle(document.body).fontFamily}`;

  constructor(private readonly context: CanvasRenderingContext2D) {}

  paint(scene: Scene): void {
    const { context } = this;
    const x = scaleOf(scene);
    const ticks = x.ticks(Math.max(2, scene.width / PIXELS_A_TICK));
    context.font = this.font;
    context.textBaseline = 'middle';
    for (const row of scene.rows) {
      this.ground(row, scene.width, row.kind === 'heading' ? 'var(--surface-2)' : 'var(--surface)');
      if (row.kind === 'heading') continue;
      context.fillStyle = this.mixes('var(--border)')(0.6);
      for (const tick of ticks) context.fillRect(Math.round(x(tick)), row.top, 1, row.height);
      this.track(scene, x, row);
    }
    this.ground({ top: 0, height: RULER_HEIGHT }, scene.width, 'var(--surface)');
    for (const tick of ticks) {
      context.fillStyle = this.colour('var(--border-strong)');
      context.fillRect(Math.round(x(tick)), 5, 1, RULER_HEIGHT - 5);
      context.fillStyle = this.colour('var(--muted)');
      const text = formatMomentNs(tick, ticks[1] - ticks[0] || 1);
      if (x(tick) + PADDING + this.widthOf(text) <= scene.width)
        context.fillText(text, x(tick) + PADDING, RULER_HEIGHT / 2);
    }
  }

  private ground({ top, height }: Band, width: number, color: string): void {
    this.context.fillStyle = this.colour(color);
    this.context.fillRect(0, top, width, height);
    this.context.fillStyle = this.colour('var(--border)');
    this.context.fillRect(0, top + height - 1, width, 1);
  }

  private fillOf({ color, strength }: Shade, isHatched: boolean): string | CanvasPattern {
    return isHatched ? this.hatch(color) : this.mixes(color)(strength);
  }

  private track(scene: Scene, x: Scale, { track, lanes, top }: TrackRow): void {
    const { slices, chart } = scene;
    for (const lane of lanes) {
      const band = { top: top + lane.top, height: lane.height - 1 };
      if (lane.name === 'chart' && chart?.track === track.id) this.chart(scene, x, chart, band.top);
      const drawn = slices?.tracks[track.id]?.[lane.name];
      if (!slices || !drawn) continue;
      this.wideSlices(x, drawn.wide, slices.labels, band);
      if (drawn.narrow) this.columns(x, slices, drawn.narrow, band, lane.name);
    }
  }

  /** A span as whole pixels, with a gap after it where there is room. */
  private box(
    x: Scale,
    startNs: number,
    endNs: number,
    { top, height }: Band,
    fill: string | CanvasPattern,
    caption: () => string,
  ): void {
    const { context } = this;
    const left = Math.max(0, Math.round(x(startNs)));
    const width = Math.min(x.range()[1] + 1, Math.round(x(endNs))) - left;
    if (width < 0) return;
    context.fillStyle = fill;
    context.fillRect(left, top, width > 3 ? width - 1 : Math.max(1, width), height);
    if (width < NARROWEST_CAPTIONED || height < LOWEST_CAPTIONED) return;
    const [whole, room] = [caption(), width - 2 * PADDING];
    const fits = room / this.widthOf(whole);
    const text = fits >= 1 ? whole : shortenMiddle(whole, Math.floor(fits * whole.length - 0.3));
    context.fillStyle = this.colour('var(--text)');
    context.fillText(text, left + PADDING, top + height / 2 + 0.5, room);
  }

  private wideSlices(x: Scale, wide: DrawnLane['wide'], labels: SliceLabel[], band: Band): void {
    wide.label.forEach((index, slice) => {
      const label = labels[index];
      const fill = this.fillOf(shadeOf(label), label.tone in WHY_UNKNOWN);
      // Most of a timeline is sleep, and would be a wall of that one word.
      const isPlain = label.tone === 'asleep' || label.tone === 'idle';
      this.box(x, wide.startNs[slice], wide.endNs[slice], band, fill, () => (isPlain ? '' : sliceCaption(label)));
    });
  }

  /** Each column is a stack of its tones, as high as their shares. Equal neighbours are painted as one. */
  private columns(x: Scale, slices: Slices, { shares, longest }: Columns, band: Band, lane: LaneName): void {
    const { context } = this;
    const { columnCount, labels } = slices;
    const [first, step] = [x(slices.startNs), (x(slices.endNs) - x(slices.startNs)) / columnCount];
    const edge = (column: number): number => Math.round(first + column * step);
    const below = new Uint8Array(columnCount);
    const totals = new Uint8Array(columnCount);
    for (const values of Object.values(shares)) values.forEach((share, column) => (totals[column] += share));
    const stretches = FULL_HEIGHT_LANES.includes(lane);

    for (const tone of TONES) {
      const values = shares[tone];
      if (!values) continue;
      const ownFill = this.fillOf(TONE_SHADES[tone], tone in WHY_UNKNOWN);
      const fillAt = (column: number): string | CanvasPattern =>
        tone === 'running' && labels[longest[column]]?.thread
          ? this.fillOf(shadeOf(labels[longest[column]]), false)
          : ownFill;
      const heightAt = (column: number): number => {
        const part = values[column] / (stretches ? totals[column] : FULL_COLUMN);
        const least =
          tone === 'asleep' || tone === 'idle' ? band.height : Math.max(LEAST_HEIGHT, Math.round(part * band.height));
        return values[column] > 0 ? Math.min(least, band.height - below[column]) : 0;
      };
      let lastFill: string | CanvasPattern = '';
      for (let column = 0, end = 1; column < columnCount; column = end++) {
        const height = heightAt(column);
        if (height === 0) continue;
        const [fill, base] = [fillAt(column), below[column]];
        while (end < columnCount && below[end] === base && heightAt(end) === height && fillAt(end) === fill) end++;
        if (fill !== lastFill) context.fillStyle = lastFill = fill;
        context.fillRect(
          edge(column),
          band.top + band.height - base - height,
          Math.max(1, edge(end) - edge(column)),
          height,
        );
        below.fill(base + height, column, end);
      }
    }
  }

  private chart(scene: Scene, x: Scale, { rows, labels }: FlameChart, top: number): void {
    rows.forEach((row, depth) => {
      const band = { top: top + depth * CHART_ROW_HEIGHT, height: CHART_ROW_HEIGHT - 1 };
      if (band.top < 0 || band.top > scene.height) return;
      row.label.forEach((index, box) => {
        const label = labels[index];
        const shade = { color: label.space === 'kernel' ? 'var(--kernel-frame)' : 'var(--user-frame)', strength: 0.42 };
        this.box(x, row.startNs[box], row.endNs[box], band, this.fillOf(shade, label.unknown), () => captionOf(label));
      });
    });
  }
}
