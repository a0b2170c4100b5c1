import {
  useEffect,
  useEffectEvent,
  useRef,
  useState,
  type ComponentProps,
  type PointerEvent,
  type RefObject,
} from 'react';
import type { Point } from '@/components/ui';
import { RULER_HEIGHT } from './rows';
import { lengthOf, panned, zoomed, type MoveWindow } from './time-window';

/** A press that moves less than this is a click. */
const LEAST_DRAG = 4;
/** One notch of a wheel is about 100, and zooms by a half. */
const ZOOM_PER_PIXEL = 0.004;
const PIXELS_A_LINE = 30;

/** In the window, and within the canvas. */
export interface Pointer extends Point {
  left: number;
  top: number;
}

interface Gestures {
  handlers: ComponentProps<'canvas'>;
  /** Null while dragging, and outside the canvas. */
  pointer: Pointer | null;
  /** The pixels that are being marked to zoom to. */
  marked: [number, number] | null;
}

/** Ctrl and the wheel zoom, as does pinching. Dragging pans; on the ruler or with Shift it marks a span to zoom to. */
export function useGestures(
  canvas: RefObject<HTMLCanvasElement | null>,
  move: MoveWindow,
  onClick: (at: Pointer) => void,
): Gestures {
  const [pointer, setPointer] = useState<Pointer | null>(null);
  const [marked, setMarked] = useState<[number, number] | null>(null);
  const press = useRef<{ from: number; last: number; marks: boolean; isDrag: boolean } | null>(null);

  function placeOf({ clientX: x, clientY: y }: { clientX: number; clientY: number }): Pointer {
    const box = canvas.current!.getBoundingClientRect();
    return { x, y, left: x - box.left, top: y - box.top };
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    const { left, top } = placeOf(event);
    const width = canvas.current!.clientWidth;
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE;
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (isSideways) move((window) => panned(window, (unit * (event.deltaX || event.deltaY)) / width));
    else if (event.ctrlKey || event.metaKey || top < RULER_HEIGHT) {
      move((window) => zoomed(window, Math.exp(unit * event.deltaY * ZOOM_PER_PIXEL), left / width));
    } else return;
    event.preventDefault();
  });
  useEffect(() => {
    const element = canvas.current!;
    // React listens for the wheel passively, and so cannot keep the browser from zooming the page.
    element.addEventListener('wheel', onWheel, { passive: false });
    return () => element.removeEventListener('wheel', onWheel);
  }, [canvas]);

  function onPointerDown(event: PointerEvent<HTMLCanvasElement>): void {
    if (event.button !== 0) return;
    const { left, top } = placeOf(event);
    press.current = { from: left, last: left, marks: event.shiftKey || top < RULER_HEIGHT, isDrag: false };
    event.currentTarget.setPointerCapture(event.pointerId);
  }

  function onPointerMove(event: PointerEvent<HTMLCanvasElement>): void {
    const [at, held] = [placeOf(event), press.current];
    if (held) held.isDrag ||= Math.abs(at.left - held.from) >= LEAST_DRAG;
    setPointer(held?.isDrag ? null : at);
    if (!held?.isDrag) return;
    const part = (held.last - at.left) / event.currentTarget.clientWidth;
    if (held.marks) setMarked([Math.min(held.from, at.left), Math.max(held.from, at.left)]);
    else move((window) => panned(window, part));
    held.last = at.left;
  }

  function release(): void {
    press.current = null;
    setMarked(null);
  }

  function onPointerUp(event: PointerEvent<HTMLCanvasElement>): void {
    const [at, held, width] = [placeOf(event), press.current, event.currentTarget.clientWidth];
    release();
    if (held && !held.isDrag) onClick(at);
    if (!held?.isDrag || !held.marks) return;
    move((window) => {
      const [from, to] = [held.from, at.left].map((left) => window.startNs + (left / width) * lengthOf(window));
      return { startNs: Math.min(from, to), endNs: Math.max(from, to) };
    });
  }

  const onPointerLeave = (): void => setPointer(null);
  return {
    pointer,
    marked,
    handlers: { onPointerDown, onPointerMove, onPointerUp, onPointerLeave, onPointerCancel: release },
  };
}
