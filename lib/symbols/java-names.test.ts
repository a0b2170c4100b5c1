import { expect, test } from 'vitest';
import { pasted, stacksOf } from '@/tests/support/importers';
import { loadReport } from '@/tests/support/reports';
import { demangle } from './demangle';

test.each([
  ['Lshop/Item;::price', 'shop.Item.price'],
  ['LBusy;::main', 'Busy.main'],
  ['Lshop/Item;.price(I[Ljava/lang/String;[[J)V', 'shop.Item.price(int, java.lang.String[], long[][])'],
  ['Lshop/Item;price()Z', 'shop.Item.price()'],
  ['Lshop/Item$Key;::<init>', 'shop.Item$Key.<init>'],
  ['Lshop/Item;.price(ILio/netty/Chan', 'shop.Item.price(int, …)'],
  ['Lshop/Cart$$Lambda$14/0x0000000800c0b000;::run', 'shop.Cart$$Lambda$14/0x0000000800c0b000.run'],
  ['shop/Item:::price', 'shop.Item.price'],
  ['Lshop/Item:::price', 'shop.Item.price'],
  ['shop/Item:.price', 'shop.Item.price'],
  ['shop.Item::price', 'shop.Item.price'],
])('%s is %s', (symbol, name) => {
  expect(demangle(symbol)).toBe(name);
});

test.each([
  'Loop::run',
  'LazyCompile:*run',
  'net/http.Serve',
  'int shop.Item.price(int)',
  'py::main:/srv/app.py',
  'void [app] shop.Item::Price()',
])('%s stays as it is', (symbol) => {
  expect(demangle(symbol)).toBe(symbol);
});

test('a map’s chain of inlined calls is a function and the calls in it', async () => {
  const map =
    '7f0000005000 40 Lshop/Cart;::total->Lshop/Item;::price->Lshop/Tax;::rate\n7f0000005040 40 Lshop/Item;::price in Lshop/Cart;::total\n';
  const sample = (frame: string) => `java 7/7 1.000001: 1 cpu-clock:\n\t    ${frame}\n\n`;
  const text = [
    sample('7f0000005010 [unknown] (/tmp/perf-7.map)'),
    sample('7f0000005050 [unknown] (/tmp/perf-7.map)'),
    sample('7f0000006000 La/B;::c->La/D;::e+0x4 (/tmp/perf-7.map)'),
    sample('401000 Box<int>::operator->+0x4 (/bin/app)'),
  ];
  expect(stacksOf(await loadReport(pasted(text.join('')), [{ name: 'perf-7.map', bytes: map }]))).toEqual({
    'USER shop.Cart.total > shop.Item.price > shop.Tax.rate': 1,
    'USER shop.Cart.total > shop.Item.price': 1,
    'USER a.B.c > a.D.e': 1,
    'USER Box<int>::operator->': 1,
  });
});
