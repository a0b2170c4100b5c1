import { reportOf } from './diagram';

const SWITCH_OUT: Record<string, string> = { '.': 'PREEMPTED', '=': 'UNINTERRUPTIBLE', ' ': 'EXIT' };
const IRQ_CPU = 99;

/**
 * Builds a report from a lane for each thread, in which a character is a second:
 *
 *     client |#---s.#|      # running   . in the run queue   - asleep   = uninterruptible
 *     server |-T####-|
 *
 * The last second of a sleep says what ended it: a lane's first letter for its thread, D for an interrupt in which a request
 * to disk sda completed, N for NET_RX, T for the timers' soft interrupt, O for another interrupt, and I for one that is not
 * logged. Without any of these, no wakeup is logged. Lanes are threads 1, 2… on CPUs 1, 2…, and names that differ in a
 * number are of one process. A lane may end in `: STACK`, in which it sleeps. Lines without a lane are as for `reportOf`.
 */
export function lanesOf(diagram: string, parts: Parameters<typeof reportOf>[1] = {}) {
  const lines = diagram.split('\n');
  const lanes = lines.flatMap((line) => {
    const [, name, seconds, stack = ''] = /^\s*([\w-]+) *\|([^|]*)\|(:.*)?$/.exec(line) ?? [];
    return name ? { name, seconds, stack } : [];
  });
  const commOf = (name: string) => name.replace(/-?\d+$/, '');
  const events: { order: number; text: string }[] = [];
  for (const [at, { name, seconds, stack }] of lanes.entries()) {
    const tid = at + 1;
    const pid = lanes.findIndex((other) => commOf(other.name) === commOf(name)) + 1;
    const who = `tid=${tid} pid=${pid} comm=${commOf(name)} thread=${name} cpu=${tid}`;
    // At one moment, wakeups come first, and then switches away from a thread, and then those to one.
    const add = (second: number, turn: number, ...texts: string[]) =>
      events.push(...texts.map((text) => ({ order: second * 3 + turn, text })));
    // Every thread is first seen as it leaves its CPU.
    add(0, -1, `@0 ${seconds[0] === '#' ? 'PREEMPTED' : (SWITCH_OUT[seconds[0]] ?? 'SLEEP')} ${who} to=0${stack}`);
    for (let second = 0; second <= seconds.length; second++) {
      const [before = '.', now] = [seconds[second - 1], seconds[second]];
      if (/[a-zA-Z]/.test(before)) {
        const waker = lanes.findIndex((other) => other.name[0] === before) + 1;
        add(
          second,
          0,
          ...(waker ? [`@${second} WAKEUP tid=${waker} to=${tid} cpu=${waker}`] : byInterrupt(before, second, tid)),
        );
      }
      if (now === '#' && before !== '#') add(second, 2, `@${second} PREEMPTED tid=0 to=${tid} cpu=${tid}`);
      if (now && now !== '#' && before === '#')
        add(second, 1, `@${second} ${SWITCH_OUT[now] ?? 'SLEEP'} ${who} to=0${stack}`);
    }
  }
  const others = lines.filter((line) => !/^\s*[\w-]+ *\|/.test(line));
  const durationNs = Math.max(...lanes.map(({ seconds }) => seconds.length)) * 1e9;
  return reportOf([...events.sort((a, b) => a.order - b.order).map(({ text }) => text), ...others].join('\n'), {
    ...parts,
    recording: { durationNs, ...parts.recording },
  });
}

function byInterrupt(letter: string, second: number, tid: number) {
  const cpu = `cpu=${IRQ_CPU + tid}`;
  const interrupt = (options: string) => `@${second - 0.01}..${second + 0.01} INTERRUPT ${options} ${cpu}`;
  const context: Record<string, string[]> = {
    D: [
      interrupt('kind=hard number=9'),
      `@${second - 0.5}..${second - 0.001} REQUEST tid=${tid} device=sda op=write ${cpu}`,
    ],
    N: [interrupt('kind=soft number=3')],
    T: [interrupt('kind=soft number=1')],
    O: [interrupt('kind=hard number=1')],
  };
  return [...(context[letter] ?? []), `@${second} WAKEUP tid=irq to=${tid} ${cpu}`];
}
