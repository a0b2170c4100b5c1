// Several symbols at one address are either names of one function, or different functions whose code came out the same
// and was folded into one copy. A symbol table does not say which, so all that is not plainly an alias counts as folded.
import { group } from 'd3-array';
import { bestAlias, type Alias } from './aliases';
import { demangle } from './demangle';

/** What compilers and C libraries add to a function's name to make another name for it. */
const ALIAS_PREFIX = /^_*((GI|libc|IO|new|old|isoc\d\d)_+)*|^(non-virtual )?thunk to /;
const ALIAS_SUFFIX = /( \[clone \.[\w.]+\]|\.(localalias|lto_priv|llvm|isra|constprop|part|cold|abi0)(\.\d+)?){1,8}$/;

function familyOf(name: string): string {
  return demangle(name)
    .replace(ALIAS_SUFFIX, '')
    .replace(ALIAS_PREFIX, '')
    .replace(/(?<=[a-z])64(?=$|_r$|v2$)/, '');
}

export interface SharingSymbol extends Alias {
  /** Its binding or version shows that the source made it another name of a function. */
  isDeclaredAlias: boolean;
}

/** A name for each function besides `chosen` that has this code. */
export function foldedWith(chosen: string, symbols: SharingSymbol[]): string[] {
  if (symbols.length < 2) return [];
  const families = group(symbols, ({ name }) => familyOf(name));
  const functions = [...families].filter(([, members]) => !members.every(({ isDeclaredAlias }) => isDeclaredAlias));
  if (functions.length < 2) return [];
  const own = familyOf(chosen);
  return functions.flatMap(([family, members]) => (family === own ? [] : bestAlias(members).name)).sort();
}
