import { describe, expect, test } from 'vitest';
import { UsageError } from '@/lib/base/errors';
import { query, reportOf } from '@/tests/support/diagram';
import { describeFilter, parseFilter } from './filter';
import { measureOf, select } from './selection';

describe('parseFilter', () => {
  test('reads lists, repeats and CPU ranges', () => {
    const filter = parseFilter(query('state=sys,User&pid=1&pid=2,3&cpu=0-2, 8&from=0.5s&to=2&tid='));
    expect(filter).toMatchObject({ states: ['SYS', 'USER'], pids: [1, 2, 3], cpus: [0, 1, 2, 8], tids: null });
    expect(describeFilter(filter)).toBe('state SYS,USER, pid 1,2,3, CPU 0-2,8, from 0.5 s, to 2 s');
  });

  test.each([
    ['state=busy', /state must be one of USER/],
    ['pid=12x', /pid must be a number/],
    ['cpu=3-1', /cpu must be/],
    ['cpu=0-99999999999', /cpu must be/],
    ['from=-1', /from must be seconds/],
    ['to=1e999', /to must be seconds/],
    ['from=2&to=2', /must be later/],
    ['idle=maybe', /idle must be 1 or 0/],
  ])('refuses %s', (text, message) => {
    expect(() => parseFilter(query(text))).toThrow(UsageError);
    expect(() => parseFilter(query(text))).toThrow(message);
  });
});

describe('select', () => {
  const report = reportOf(`
     1 USER pid=1 comm=db cpu=0 t=0.3: main
     2 USER pid=1 tid=2 thread=writer cpu=1 t=1: main
     4 SYS pid=3 comm=a,b container=web cpu=1 t=2: | read
     8 INTR pid=4 comm=a cpu=2 t=3: | irq
    16 IDLE cpu=2 t=4: | idle
    32 USER pid=1 event=faults weight=10: main`);

  test.each([
    ['', 15],
    ['idle=1', 31],
    ['state=IDLE', 16],
    ['state=USER,INTR', 11],
    ['pid=1', 3],
    ['tid=2,4', 10],
    ['cpu=1-2', 14],
    ['comm=db', 3],
    ['comm=writer', 2],
    ['comm=a,b', 4],
    ['comm=a,writer', 10],
    ['comm=a, writer', 10],
    ['comm= db ,,a', 11],
    ['comm=writer, a,b', 6],
    ['container=web, (host)', 15],
    ['container=web', 4],
    ['container=id-of-web', 4],
    ['container=(host)', 11],
    ['from=0.3&to=2', 3],
    ['from=2', 12],
    ['pid=1&cpu=1&state=USER&to=5', 2],
    ['pid=99', 0],
    ['event=faults', 320],
  ])('%s', (text, total) => {
    expect(select(report, parseFilter(query(text))).total).toBe(total);
  });

  test('measures against every state too', () => {
    const measure = measureOf(select(report, parseFilter(query('state=SYS&cpu=1-2'))));
    expect(measure).toEqual({ unit: 'samples', total: 4, all: 30 });
  });

  test.each([
    ['from=1', /no times/],
    ['cpu=0', /no CPU numbers/],
    ['pid=1', /no process ids/],
    ['tid=1', /no thread ids/],
    ['comm=a', /no process names/],
    ['container=a', /no containers/],
    ['state=SYS', /no states/],
    ['event=cycles', /no event "cycles". It has hardclock/],
  ])('says that the input cannot be filtered by %s', (text, message) => {
    const bare = reportOf('1 USER: main', {
      stateRule: 'unknown',
      threads: [{ tid: null, name: '', process: 0 }],
      processes: [{ pid: null, name: '' }],
    });
    expect(() => select(bare, parseFilter(query(text)))).toThrow(message);
  });
});
