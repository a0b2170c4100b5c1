import { groups } from 'd3-array';
import { formatList, plural } from '@/lib/base/format';
import { DOUBTS, type Doubt } from '@/lib/profile/doubts';
import type { Profile } from '@/lib/profile/profile';
import type { CodeObject, Names, Repairs } from '@/lib/profile/report';
import { isInjectedCode } from '@/lib/profile/symbol-file';
import type { Evidence } from './evidence';
import { PUT_OFF_TICKS } from './remedies';
import { pidOfJitMap } from './text/jit-map';
import { howToProve } from './user/file-proofs';

const MOST_REFUSALS = 10;

export function repairWarnings(repairs: Repairs, profile: Profile): string[] {
  const { timerFrames, movedToUser, lostLeaves, putOffTicks } = repairs;
  const warnings: string[] = [];
  if (timerFrames > 0) {
    warnings.push(
      `The collector left its own timer on ${plural(timerFrames, 'stack')}. Those frames were dropped, and ${plural(movedToUser, 'sample')} that had interrupted user code moved from SYS to USER.`,
    );
  }
  if (lostLeaves > 0 && profile.collector === 'linuxki') {
    warnings.push(`${plural(lostLeaves, 'sample has', 'samples have')} no frame on their own side.`);
  }
  if (putOffTicks) warnings.push(`${plural(putOffTicks, 'tick has', 'ticks have')} no leaf. ${PUT_OFF_TICKS}`);
  return warnings;
}

/** A file that was refused for one object and used for another, as with two programs of one name, is no news. */
export function refusalWarnings(objects: CodeObject[], files: Evidence): string[] {
  const all = objects.flatMap(({ path, candidates }) => candidates.map((candidate) => ({ path, ...candidate })));
  const accepted = new Set(all.filter(({ status }) => status !== 'refused').map(({ file }) => file));
  const ownSkeletons = new Set(
    files.all('elf').map(({ file }) => file.origin === 'capture' && /objdump/.test(file.name) && file.name),
  );
  const refused = all.filter(({ file }) => !accepted.has(file) && !ownSkeletons.has(file));
  // One file may be refused for many objects, and is told of once.
  const refusals = groups(refused, ({ file }) => file).map(([file, [{ path, detail }, ...others]]) => {
    const otherPaths = new Set(others.map((other) => other.path).filter((other) => other !== path));
    const also = otherPaths.size > 0 ? ` It was refused for ${plural(otherPaths.size, 'other object')} too.` : '';
    return `${file} was refused for ${path}: ${detail[0].toLowerCase()}${detail.slice(1)}${also}`;
  });
  if (refusals.length <= MOST_REFUSALS) return refusals;
  const rest = plural(refusals.length - MOST_REFUSALS, 'more file was', 'more files were');
  return [...refusals.slice(0, MOST_REFUSALS), `${rest} refused. The resolution page lists them.`];
}

export function unusedFileWarnings(evidence: Evidence, profile: Profile): string[] {
  const warnings: string[] = [];
  const gpuFiles = new Set(evidence.gpuFiles);
  // perf inject writes a file for each function, sampled or not. A binary can be there for the GPU code inside it.
  const binaries = evidence.untried('elf').filter(({ file }) => !isInjectedCode(file.name) && !gpuFiles.has(file));
  const unused = [...binaries, ...evidence.untried('maps')].map(({ file }) => file.name);
  if (unused.length > 0) {
    const byIdAlone = profile.collector === 'linuxki' && unused.some((name) => name.includes('.build-id/'));
    const hint =
      ' The trace has no build ids: a debug file that is named by one also needs its binary, or the gathering script’s manifest.';
    const verb =
      unused.length === 1 ? 'fits nothing that was sampled, and was' : 'fit nothing that was sampled, and were';
    warnings.push(`${formatList(unused)} ${verb} left out.${byIdAlone ? hint : ''}`);
  }
  for (const { file } of evidence.untried('jitdump')) {
    warnings.push(
      `${file.name} was left out: no generated code of its process was sampled. Its name must give the id that the host knows, as in jit-PID.dump.`,
    );
  }
  for (const { file } of evidence.untried('jit-map')) {
    const pid = pidOfJitMap(file.name);
    const why =
      pid === undefined
        ? 'its name must give the process, as in perf-PID.map'
        : `no generated code of process ${pid} was sampled`;
    warnings.push(`${file.name} was left out: ${why}.`);
  }
  return warnings;
}

/** `told` are the warnings that the GPU resolver has given already. */
export function unusedGpuWarnings(objects: CodeObject[], evidence: Evidence, told: string[]): string[] {
  const tried = new Set(objects.flatMap(({ candidates }) => candidates.map(({ file }) => file)));
  return evidence.gpuFiles
    .filter(
      (file) => !tried.has(file.name) && !evidence.wasTried(file) && !told.some((text) => text.includes(file.name)),
    )
    .map(({ name }) => `${name} was left out: its GPU code adds nothing to any kernel or code object of this report.`);
}

/** Their remedy depends on the object and the input. Any other doubt says all that there is to say itself. */
const DOUBTS_OF_FILES: Doubt[] = ['likely-file', 'guessed-maps', 'upstream-doubt', 'stretched'];

/** Says which names are unverified, and how to prove them. */
export function unverifiedWarnings(
  { functions, objects }: Pick<Names, 'functions' | 'objects'>,
  profile: Profile,
): string[] {
  const places = {
    files: new Set<string>(),
    kernel: new Set<string>(),
    gpu: new Set<string>(),
    upstream: new Set<string>(),
  };
  const byDoubt = new Map<Doubt, Set<string>>();
  for (const { doubt, object: index, name, space } of functions) {
    if (!doubt) continue;
    const object = objects[index] as CodeObject | undefined;
    if (!DOUBTS_OF_FILES.includes(doubt))
      byDoubt.set(doubt, (byDoubt.get(doubt) ?? new Set<string>()).add(object?.path ?? name));
    else if (!object?.path || !object.candidates.some(({ status, match }) => status === 'used' && match !== 'upstream'))
      places.upstream.add(name);
    else places[space === 'user' ? 'files' : space].add(object.path);
  }
  const doubted = objects.filter(({ path }) => places.files.has(path ?? ''));
  const [files, kernel, gpu, upstream] = Object.values(places).map((group) => formatList([...group]));
  return [
    files &&
      `Names in ${files} are unverified: the files fit by name and layout, which cannot tell two builds of one size apart. ${howToProve(profile, doubted)}`,
    kernel &&
      `Names in ${kernel} are unverified: nothing in the trace ties those symbols to the boot and build that ran. To prove them, attach /proc/kallsyms from that boot. If the trace has no kernel symbols of its own to check that against, trace again as root.`,
    gpu &&
      `Names in ${gpu} are unverified. GPU code has no build ids, so the match cannot be proved: make sure that the file is from the build that was debugged.`,
    upstream &&
      `These names are unverified, because the tool that wrote the input could not prove them or stretched them over other code: ${upstream}. Upload the raw recording to prove them.`,
    ...[...byDoubt].map(
      ([doubt, paths]) => `Some names are unverified, in ${formatList([...paths])}. ${DOUBTS[doubt]}`,
    ),
  ].filter(Boolean);
}
