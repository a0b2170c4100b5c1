// CPU time for a large GPU trace and a large debugger log, against the floor: only splitting their text into cells or lines.
//   npx tsx bench/gpu.ts
import Papa from 'papaparse';
import { formatBytes, formatCount } from '@/lib/base/format';
import { views } from '@/lib/views/views';
import { loadReport } from '@/tests/support/reports';

const DISPATCHES = 500_000;
const WAVES = 20_000;

async function timed<Result>(work: () => Result | Promise<Result>): Promise<[Result, number]> {
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  return [result, (user + system) / 1000];
}

async function measure(title: string, bytes: string, floor: () => unknown, views: object): Promise<void> {
  const [, floorMs] = await timed(floor);
  const [report, readMs] = await timed(() => loadReport({ name: 'input', bytes }));
  console.log(
    `${title}, ${formatBytes(bytes.length)}: read in ${readMs.toFixed(0)} ms, ${(readMs / floorMs).toFixed(1)} times the floor`,
  );
  for (const [name, view] of Object.entries(views)) {
    const [, viewMs] = await timed(() => view(report, new URLSearchParams()));
    console.log(`  ${name}: ${viewMs.toFixed(0)} ms`);
  }
}

const trace =
  'Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp,VGPR_Count,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n' +
  Array.from({ length: DISPATCHES }, (_, at) => {
    const start = 8_819_330_200_067_561 + at * 5000;
    return `"KERNEL_DISPATCH",1,${at % 4},${at},"void step<float, ${at % 300}>(float*, float const*, int)",${start},${start + 1000 + (at % 7919)},32,64,1,1,${1024 << (at % 3)},1,1\n`;
  }).join('');
await measure(`${formatCount(DISPATCHES)} dispatches`, trace, () => Papa.parse(trace, { step: () => {} }), views);

const log = Array.from({ length: WAVES }, (_, wave) => {
  const frames = Array.from({ length: 10 }, (_, level) => {
    const address = (0x7ffff6200000 + level * 4096 + (level === 0 ? (wave % 500) * 4 : 0)).toString(16);
    return `#${level}  0x0000${address} in stage${level} (grid=0x7fffe0000000, n=${wave}) at stencil.hip:${level + 10}\n`;
  });
  return `\nThread ${wave + 1} (AMDGPU Wave 1:2:1:${wave + 1} (${wave},0,0)/0 "relax"):\n${frames.join('')}`;
}).join('');
await measure(`${formatCount(WAVES)} waves`, log, () => log.split('\n').map((line) => line.split(' ')), views);
