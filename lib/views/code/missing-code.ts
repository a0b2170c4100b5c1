import { baseName, formatList } from '@/lib/base/format';
import type { CodeObject, Report } from '@/lib/profile/report';

/** runki names a skeleton after its path, with `?` for each slash. */
const labelOf = (file: string): string => (baseName(file).startsWith('?') ? 'The trace’s skeleton' : baseName(file));

/** Why a function's instructions cannot be shown, and which file to attach. */
export function whyNoCode({ profile, names }: Report, func: number): string {
  const { space, object: index, unknown, code } = names.functions[func];
  const object = names.objects[index] as CodeObject | undefined;
  if (space === 'gpu') return 'GPU code is not disassembled.';
  const used = object?.candidates.filter(({ status }) => status !== 'refused') ?? [];
  const isNamedByInput = !object || used.some(({ match }) => match === 'upstream');
  if (!unknown && isNamedByInput && !(space === 'kernel' && profile.frames.addressHigh.some(Boolean))) {
    return 'The input names this function, but nothing places it in a file. Upload the raw recording, such as perf.data, and attach the binary.';
  }
  if (!object) return 'Nothing says which file these frames are in.';
  if (object.kind === 'jit') {
    return 'A JIT map has only names. Attach the runtime’s jit-PID.dump, which holds the code that it generated.';
  }

  const release = profile.host.kernelRelease ? ` of kernel ${profile.host.kernelRelease}` : '';
  const wanted = {
    kernel: `the vmlinux${release}`,
    module: `${object.path}.ko${release}`,
    vdso: 'a copy of the vDSO, which the gathering script makes',
    file: `the binary ${object.path}`,
    gpu: 'its code object',
  }[object.kind];
  const attach = `Attach ${wanted}${object.buildId ? ` (build id ${object.buildId})` : ''}.`;
  const refused = object.candidates.filter(({ status }) => status === 'refused');
  const files = used.filter(({ match }) => match !== 'upstream').map(({ file }) => labelOf(file));
  const refusals = refused.slice(0, 1).map(({ file, detail }) => `${baseName(file)} was refused. ${detail}`);
  const lack =
    files.length === 0
      ? 'No file with this code has been supplied.'
      : unknown && !code
        ? 'No supplied file gives the bounds of a function here.'
        : `${formatList(files)} ${files.length === 1 ? 'has' : 'have'} symbols, but not the code.`;
  return [lack, ...refusals, attach].join(' ');
}
