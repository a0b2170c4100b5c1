// Where the source lines that V8 gives for its generated code cannot be taken as they are.

/** V8 adds this to each line's address: the size of the ELF header that early versions of perf put before the code. */
export const V8_LINE_SHIFT = 0x40;

export const isV8Name = (name: string): boolean => /^(JS|LazyCompile|Function|Script|Eval):/.test(name);

/** The lines of baseline code count in bytecode, not in the machine code that is sampled. */
export const isV8Baseline = (name: string): boolean => /^\w+:\^/.test(name);

/** Code of Maglev (`+`) or TurboFan (`*`), which inline other functions. */
export const isV8Optimised = (name: string): boolean => /^\w+:o?[+*]/.test(name);

/** The name without its tier, which is the same for all of a function's code. */
export const v8FunctionOf = (name: string): string => name.replace(/^\w+:(o?[+*]'?|[~^])?/, '');
