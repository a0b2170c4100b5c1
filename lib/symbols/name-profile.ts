import { picked } from '@/lib/base/columns';
import type { Doubt } from '@/lib/profile/doubts';
import { frameAddress, NONE, Space, type Profile } from '@/lib/profile/profile';
import type { Report } from '@/lib/profile/report';
import type { SymbolFile } from '@/lib/profile/symbol-file';
import { Machine } from './elf/elf-file';
import { Evidence } from './evidence';
import { FrameResolver } from './frame-resolver';
import { dateGeneratedFrames } from './jit/date-frames';
import { placeFrames } from './layouts/place-frames';
import { nameLocks } from './name-locks';
import { NameTable } from './name-table';
import { rolesOf } from './normalise/kernel-roles';
import { normalise, type FrameFacts } from './normalise/normalise';
import { remedyFor } from './remedies';
import type { ResolvedFrame } from './resolved-frame';
import { settleFolded } from './settle-folded';
import type { FrameRules } from './unwind/frame-rules';
import { unwindSavedStacks } from './unwind/unwind';
import { Ways } from './unwind/ways';
import { Twins } from './user/twins';
import type { UserResolver } from './user/user-resolver';
import { refusalWarnings, repairWarnings, unusedFileWarnings, unusedGpuWarnings, unverifiedWarnings } from './warnings';

/** Normalises a profile and names its frames. The profile is not changed, and the report shares its unchanged columns. */
export function nameProfile(recorded: Profile, files: SymbolFile[], evidence = new Evidence(files)): Report {
  const resolver = new FrameResolver(placeFrames(recorded, evidence), files, evidence);
  const { kernel, user } = resolver;
  const unwound = unwindSavedStacks(resolver.profile, user);
  const raw = user.jit.hasDumps
    ? dateGeneratedFrames(unwound.profile, (address, addressSpace) => user.jit.changesAt(address, addressSpace))
    : unwound.profile;
  const table = new NameTable(raw.frames.length);
  const name = ({ frames }: Profile, frame: number, resolved: ResolvedFrame): void => {
    const addressSpace = frames.addressSpace[frame];
    table.set(
      frame,
      frames.space[frame],
      addressSpace === NONE ? NONE : raw.addressSpaces[addressSpace].process,
      resolved,
    );
  };

  // Repairs depend on kernel names, and add frames that need names in turn.
  const twins = new Twins(raw, user);
  const twinOf = new Int32Array(raw.frames.length);
  for (let frame = 0; frame < raw.frames.length; frame++) {
    twinOf[frame] = twins.of(frame);
    if (twinOf[frame] !== NONE) continue;
    const resolved = resolver.resolve(raw, frame);
    name(raw, frame, resolved);
    twins.note(frame, resolved);
  }
  table.copyFromTwins(twinOf);
  const { profile: repaired, repairs, inlineChains, doubts } = normalise(raw, frameFacts(raw, table, user));
  for (let frame = raw.frames.length; frame < repaired.frames.length; frame++) {
    const chain = inlineChains.get(frame) ?? [frame];
    const resolved = chain.map((link) => resolver.resolve(repaired, link)).reduce(withInlinedCall);
    name(repaired, frame, withDoubt(resolved, doubts.get(frame)));
  }
  const { profile, added } = settleFolded(repaired, table.folded, (frame) => resolver.resolve(repaired, frame));
  for (const [frame, resolved] of added) name(profile, frame, resolved);
  table.markFolded(profile.stacks);

  if (kernel.kernel.candidates.length > 0 || raw.frames.space.includes(Space.KERNEL)) table.list(kernel.kernel);
  for (const module of kernel.modulesWithCandidates) table.list(module);

  const locks = nameLocks(profile, user);
  const names = table.finish(profile.frames.length, (reason, object) => remedyFor(reason, object, profile, repairs));
  const warnings = [
    ...repairWarnings(repairs, profile),
    ...unwound.warnings,
    ...evidence.warnings,
    ...resolver.splitFiles.warnings,
    ...resolver.gpu.warnings,
    ...refusalWarnings(names.objects, evidence),
    ...unusedFileWarnings(evidence, profile),
    ...unusedGpuWarnings(names.objects, evidence, resolver.gpu.warnings),
    ...unverifiedWarnings(names, profile),
  ];
  return { profile, names: { ...names, ...(locks.length > 0 && { locks }), repairs, warnings } };
}

function frameFacts(profile: Profile, table: NameTable, user: UserResolver): FrameFacts {
  const { frames } = profile;
  const funcOf = table.frames.func.subarray(0, frames.length);
  const roles = new Uint16Array(table.functions.map(({ name, space }) => (space === 'kernel' ? rolesOf(name) : 0)));
  const functionOf = (frame: number): number => (table.functions[funcOf[frame]].unknown ? NONE : funcOf[frame]);
  const ways = new Ways(profile, user, Machine.PPC64);
  const rulesAt = (frame: number): FrameRules | null =>
    frames.space[frame] === Space.USER
      ? ways.at(frames.addressSpace[frame], Number(frameAddress(frames, frame))).rules
      : null;
  return { roles: picked(roles, funcOf), functionOf, rulesAt };
}

function withDoubt(resolved: ResolvedFrame, doubt: Doubt | undefined): ResolvedFrame {
  if (!doubt || resolved.status === 'unknown') return resolved;
  return { ...resolved, grounds: { ...resolved.grounds, symbol: doubt } };
}

/** Where the input lists an inlined call as a frame, its caller's position is the place of the call. */
function withInlinedCall(outer: ResolvedFrame, inner: ResolvedFrame): ResolvedFrame {
  if (inner.status === 'unknown') return outer;
  const { file = null, line = 0, inlined = [] } = outer.place ?? {};
  const call = { name: inner.name, callFile: file, callLine: line };
  return {
    ...outer,
    place: { file: inner.place?.file ?? null, line: inner.place?.line ?? 0, inlined: [...inlined, call] },
  };
}
