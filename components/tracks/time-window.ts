// The span of time on screen: its arithmetic, and its place in the address.
import { useEffect, useState } from 'react';
import { setParams, useParams } from '@/components/api';
import { secondsText, type Span } from '@/lib/views/tracks/describe';

const SHORTEST_NS = 1000;
/** The address follows once a gesture pauses. Browsers limit how often it may change. */
const PAUSE_MS = 150;

export function lengthOf({ startNs, endNs }: Span): number {
  return endNs - startNs;
}

/** Moved, and if need be shrunk, to lie inside `bounds`, in whole nanoseconds. */
export function keptWithin(span: Span, bounds: Span): Span {
  const lengthNs = Math.ceil(Math.min(lengthOf(bounds), Math.max(SHORTEST_NS, lengthOf(span))));
  const startNs = Math.round(Math.max(bounds.startNs, Math.min(span.startNs, bounds.endNs - lengthNs)));
  return { startNs, endNs: startNs + lengthNs };
}

/** `factor` times as long, with the moment at `anchor`, from 0 to 1 across, staying where it is. */
export function zoomed(span: Span, factor: number, anchor: number): Span {
  const lengthNs = Math.max(SHORTEST_NS, lengthOf(span) * factor);
  const startNs = span.startNs + anchor * (lengthOf(span) - lengthNs);
  return { startNs, endNs: startNs + lengthNs };
}

/** By a part of its length. */
export function panned(span: Span, part: number): Span {
  const byNs = part * lengthOf(span);
  return { startNs: span.startNs + byNs, endNs: span.endNs + byNs };
}

/** Unchanged if the moment is in sight, and otherwise centred on it. */
export function showing(span: Span, wantedNs: number): Span {
  const isInSight = wantedNs >= span.startNs && wantedNs <= span.endNs;
  return isInSight ? span : panned(span, (wantedNs - span.startNs) / lengthOf(span) - 0.5);
}

export function windowParameters({ startNs, endNs }: Span): { start: string; end: string } {
  return { start: secondsText(startNs), end: secondsText(endNs) };
}

export type MoveWindow = (change: (window: Span) => Span) => void;

/** A move shows at once, and reaches the address a moment later. From then on the address rules again. */
export function useTimeWindow(bounds: Span): [Span, MoveWindow] {
  const params = useParams();
  const [start, end] = [params.get('start'), params.get('end')];
  const asked = { startNs: Math.round(Number(start) * 1e9), endNs: end ? Math.round(Number(end) * 1e9) : bounds.endNs };
  const isUsable = lengthOf(asked) > 0 && asked.endNs > bounds.startNs && asked.startNs < bounds.endNs;
  const addressed = isUsable ? asked : bounds;

  const [moved, setMoved] = useState<Span | null>(null);
  const isInAddress = moved?.startNs === asked.startNs && moved.endNs === asked.endNs;
  useEffect(() => {
    if (!moved) return;
    // The page learns of a new address late, and by then there may be a newer move.
    const forget = (): void => setMoved((latest) => (latest === moved ? null : latest));
    if (isInAddress) return forget();
    const timer = setTimeout(() => setParams(windowParameters(moved), { replace: true }), PAUSE_MS);
    addEventListener('popstate', forget);
    return () => {
      clearTimeout(timer);
      removeEventListener('popstate', forget);
    };
  }, [moved, isInAddress]);

  const move: MoveWindow = (change) =>
    setMoved((latest) => keptWithin(change(keptWithin(latest ?? addressed, bounds)), bounds));
  return [keptWithin(moved ?? addressed, bounds), move];
}
