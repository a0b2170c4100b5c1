import { plural } from '@/lib/base/format';
import { withoutLogText } from '@/lib/profile/debugger';
import {
  FrameFlag,
  type AddressSpace,
  type FrameLabel,
  type FrameTable,
  type HostFacts,
  type KernelLayout,
  type Process,
  type Profile,
  type Recording,
} from '@/lib/profile/profile';
import { isReason, REASON_MEANINGS } from '@/lib/profile/reasons';
import { warningsOf, type CodeObject, type NamedFunction, type Names, type Report } from '@/lib/profile/report';
import { Masker } from './masker';
import type { Redaction, RedactionPolicy } from './redactions';

/** A build id finds the binary, and so its path, its functions and where they lie. */
const BUILD_ID_REVEALS: Redaction[] = ['paths', 'functions', 'addresses'];

/**
 * The report as a share link shows it. Every view and export behind the link is computed from this copy, so a search
 * cannot confirm a hidden name either.
 *
 * The copy is built field by field, never by spreading: a field added to the model stays hidden until it is listed
 * here. Prose (warnings, remedies, comments) can quote anything, so any redaction at all removes it.
 */
export function redactReport(report: Report, policy: RedactionPolicy): Report {
  if (policy.hidden.length === 0) return report;
  const mask = new Masker(report, policy);
  const profile = redactProfile(report.profile, mask);
  const warnings = warningsOf(report).length;
  if (warnings > 0) profile.warnings.push(`This link hides ${plural(warnings, 'warning')} about the trace.`);
  return { profile, names: redactNames(report.names, mask) };
}

function redactProfile(profile: Profile, mask: Masker): Profile {
  return {
    format: profile.format,
    name: mask.alias('capture', profile.name),
    host: redactHost(profile.host, mask),
    recording: redactRecording(profile.recording),
    warnings: [],
    events: profile.events.map(({ name, weightUnit, samples }) => ({
      // A probe's event is named after the binary and function that it sits in.
      name:
        /^u?probe|^sdt_/.test(name) && mask.hides('functions', 'paths') ? mask.alias('event', name) : mask.fact(name),
      weightUnit,
      samples,
    })),
    stateRule: profile.stateRule,
    stacks: profile.stacks,
    frames: redactFrames(profile.frames, mask),
    labels: profile.labels.map((label) => redactLabel(label, mask)),
    threads: profile.threads.map(({ tid, name, process }) => ({ tid, name: mask.taskName(name), process })),
    processes: profile.processes.map((process) => redactProcess(process, mask)),
    addressSpaces: profile.addressSpaces.map((space) => redactAddressSpace(space, mask)),
    kernel: redactKernel(profile.kernel, mask),
    // Only numbers, and large: left unread until a view asks.
    get scheduler() {
      return profile.scheduler;
    },
    savedStacks: null,
    // Its kernels' names are in the frames, not here.
    gpu: profile.gpu,
    debugger: profile.debugger && withoutLogText(profile.debugger),
  };
}

function redactHost(host: HostFacts, mask: Masker): HostFacts {
  const fact = (text: string | undefined): string | undefined => text && mask.fact(text);
  const { distribution } = host;
  return {
    hostname: mask.unless(['host'], host.hostname),
    kernelRelease: fact(host.kernelRelease),
    // Both can name the machine and the account that built or booted the kernel.
    kernelVersion: mask.unless(['host', 'commands'], fact(host.kernelVersion)),
    kernelCommandLine: mask.unless(['host'], mask.commandLine(host.kernelCommandLine)),
    architecture: host.architecture,
    distribution: distribution && {
      id: distribution.id,
      version: distribution.version,
      name: mask.fact(distribution.name),
    },
    cpuModel: fact(host.cpuModel),
    cpuCount: host.cpuCount,
    numaNodes: host.numaNodes,
    clockSource: host.clockSource,
  };
}

function redactRecording({ durationNs, startedAtMs, frequencyHz, records, lostRecords }: Recording): Recording {
  return { durationNs, startedAtMs, frequencyHz, records, lostRecords };
}

function redactFrames(frames: FrameTable, mask: Masker): FrameTable {
  const { length, space, addressSpace, label } = frames;
  const hidden = mask.hides('addresses');
  return {
    length,
    addressLow: hidden ? new Uint32Array(length) : frames.addressLow,
    addressHigh: hidden ? new Uint32Array(length) : frames.addressHigh,
    flags: hidden ? frames.flags.map((flags) => flags | FrameFlag.NO_ADDRESS) : frames.flags,
    space,
    addressSpace,
    label,
  };
}

function redactLabel(label: FrameLabel, mask: Masker): FrameLabel {
  return {
    // The name may be mangled, where no pattern finds what it holds; views show the one in `names.functions`.
    name: null,
    object: label.object && mask.path(label.object),
    offset: mask.unless(['addresses'], label.offset),
    file: label.file && mask.path(label.file),
    line: label.line,
    inlined: label.inlined,
    jit: label.jit,
    unverified: label.unverified,
    reason: label.reason && isReason(label.reason) ? label.reason : undefined,
    addressKind: label.addressKind,
  };
}

function redactProcess(process: Process, mask: Masker): Process {
  const { container } = process;
  // A container's id is also its host name.
  const containerText = (text: string): string =>
    mask.hides('commands', 'host') ? mask.alias('container', text) : mask.fact(text);
  return {
    pid: process.pid,
    parentPid: process.parentPid,
    name: mask.taskName(process.name),
    commandLine: mask.commandLine(process.commandLine),
    user: mask.unless(['commands'], process.user && mask.fact(process.user)),
    container: container && { id: containerText(container.id), name: containerText(container.name) },
  };
}

function redactAddressSpace({ process, mappings }: AddressSpace, mask: Masker): AddressSpace {
  if (!mappings || mask.hides('addresses')) return { process, mappings: null };
  return {
    process,
    mappings: mappings.map((mapping) => ({
      start: mapping.start,
      end: mapping.end,
      offset: mapping.offset,
      executable: mapping.executable,
      path: mask.path(mapping.path),
      deleted: mapping.deleted,
      buildId: mask.unless(BUILD_ID_REVEALS, mapping.buildId),
      startsAtText: mapping.startsAtText,
    })),
  };
}

function redactKernel(kernel: KernelLayout, mask: Masker): KernelLayout {
  return {
    buildId: mask.unless(BUILD_ID_REVEALS, kernel.buildId),
    anchor: mask.unless(['addresses'], kernel.anchor),
    modules: kernel.modules.map((module) => ({
      name: mask.moduleName(module.name),
      size: module.size,
      base: mask.unless(['addresses'], module.base),
      buildId: mask.unless(BUILD_ID_REVEALS, module.buildId),
      taint: module.taint,
      lacksSymbols: module.lacksSymbols,
    })),
  };
}

function redactNames(names: Names, mask: Masker): Names {
  const { func, inlinedCall, file, line } = names.frames;
  return {
    frames: { func, inlinedCall, file, line },
    functions: names.functions.map((named) => redactFunction(named, mask)),
    inlinedCalls: names.inlinedCalls.map(({ func, parent, callFile, callLine }) => ({
      func,
      parent,
      callFile,
      callLine,
    })),
    sourceFiles: names.sourceFiles.map((path) => mask.path(path)),
    objects: names.objects.map((object) => redactObject(object, mask)),
    repairs: names.repairs,
    warnings: [],
  };
}

function redactFunction(func: NamedFunction, mask: Masker): NamedFunction {
  const name = mask.functionName(func.name, func.space);
  const reason = func.unknown?.reason;
  return {
    name,
    mangledName: name === func.name ? func.mangledName : undefined,
    space: func.space,
    object: func.object,
    unknown: reason && {
      reason,
      remedy: { summary: `${REASON_MEANINGS[reason]}. Whoever shared this report can see the remedy.`, commands: [] },
    },
    unverified: func.unverified,
    inferred: func.inferred,
  };
}

function redactObject(object: CodeObject, mask: Masker): CodeObject {
  return {
    kind: object.kind,
    path: object.path && (object.kind === 'module' ? mask.moduleName(object.path) : mask.path(object.path)),
    deleted: object.deleted,
    buildId: mask.unless(BUILD_ID_REVEALS, object.buildId),
    processes: object.processes,
    candidates: object.candidates.map(({ file, status, match }) => ({
      file: mask.alias('symbols', file),
      status,
      match,
      detail: '',
    })),
  };
}
