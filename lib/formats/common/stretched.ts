const PAGE_BYTES = 4096;
/** Functions that the linker puts last in a module, so that whatever follows the module is charged to them. */
const LAST_IN_MODULE = /^(cleanup_module|init_module|.*_exit|.*_fini)$/;
const LONGEST_MODULE_FUNCTION = 4 * PAGE_BYTES;
const LONGEST_FUNCTION = 256 * PAGE_BYTES;

/** Whether another tool seems to have taken the nearest symbol below an address that it had no symbol for. */
export function looksStretched(name: string, offset: number, inModule: boolean): boolean {
  if (!inModule) return offset >= LONGEST_FUNCTION;
  return offset >= (LAST_IN_MODULE.test(name) ? PAGE_BYTES : LONGEST_MODULE_FUNCTION);
}
