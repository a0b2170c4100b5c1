import fc from 'fast-check';
import { expect, test } from 'vitest';
import { frameFromText, frameToText } from './frame-text';
import { Space } from './profile';

test('a frame names its object only where that changes', () => {
  const main = { space: Space.USER, label: { name: 'main', object: '/bin/app' } };
  expect(frameToText(main)).toBe('main [in /bin/app]');
  expect(frameToText(main, main)).toBe('main');
  const unknown = { space: Space.KERNEL, label: { name: null, object: null, reason: 'no-kallsyms' } };
  expect(frameToText(unknown, main)).toBe('UNKNOWN [no-kallsyms]_[k]');
});

test('any name and object read back, even those that look like marks', () => {
  const pieces = [
    ';',
    '\n',
    ' ',
    '%',
    '3B',
    ']',
    '[',
    '_',
    '_[k]',
    '_[k',
    ' [unverified',
    ' [in ',
    '[or ',
    '|',
    ' [inlined]',
    ' [unverified]',
    'UNKNOWN [jit]',
    'é',
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 5 });
  const frame = fc.record({
    space: fc.integer({ min: 0, max: 2 }),
    label: fc.record(
      {
        name: text,
        object: fc.option(fc.oneof(text, fc.constant('/x'))),
        otherNames: fc.array(text, { minLength: 1, maxLength: 2 }),
        inlined: fc.constant(true),
        unverified: fc.constant(true),
      },
      { requiredKeys: ['name', 'object'] },
    ),
  });
  const check = fc.property(frame, frame, (given, caller) => {
    const written = frameToText(given, caller);
    expect(written).not.toMatch(/[;\n]/);
    expect(frameFromText(written, caller)).toEqual(given);
  });
  fc.assert(check, { seed: 6, numRuns: 3000 });
});

test('marks that are opened and never closed are a part of the name, however many', () => {
  const name = `f${' [or [in'.repeat(400_000)}] x`;
  expect(frameFromText(name).label).toEqual({ name, object: null });
});
