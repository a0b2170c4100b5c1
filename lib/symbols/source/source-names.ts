// prettier-ignore
const EXTENSIONS = new Set([
  'c', 'h', 'cc', 'cpp', 'cxx', 'c++', 'hh', 'hpp', 'hxx', 'h++', 'inc', 'inl', 'ipp', 'tcc', 'tpp', 'def', 's', 'asm',
  'cu', 'cuh', 'hip', 'm', 'mm', 'rs', 'go', 'zig', 'd', 'swift', 'f', 'f77', 'f90', 'f95', 'f03', 'f08', 'adb', 'ads',
  'ml', 'hs', 'y', 'yy', 'l', 'll', 'java', 'kt', 'scala', 'cs', 'js', 'mjs', 'cjs', 'ts', 'py', 'pyx', 'rb', 'lua', 'php', 'jl',
]);

/** Among files of all kinds, as in a debug package: whether this one is source, going by its path. */
export function hasSourceName(path: string): boolean {
  const extension = /\.([^./]+)$/.exec(path)?.[1].toLowerCase();
  // The headers of the C++ library have no extension.
  return extension === undefined ? /(^|\/)include\//.test(path) : EXTENSIONS.has(extension);
}

/** In a source tree: what is surely no source, and may hold secrets. */
export function isBesideSource(path: string): boolean {
  return /(^|\/)(\.(git|hg|svn)\/|\.[^/]*$)/.test(path);
}
