import { reportOf } from './diagram';

/** A client asks a server, which flushes a file to a disk and then answers. A batch job delays the client's return. */
export const FLUSHING_SERVER = `
  1 USER pid=7 comm=client cpu=0 t=0.5: main > prepare
  1 USER pid=8 tid=9 comm=server thread=writer cpu=1 t=1.5: serve > encode~
  1 USER pid=20 comm=batch cpu=0 t=4: crunch
  @0.2..0.3 CALL tid=7 name=openat file=/etc/missing error=2
  @0.9..6.6 CALL tid=7 name=read local=10.0.0.1:5000 remote=10.0.0.1:7000 result=64
  @1 SLEEP tid=7 to=20 cpu=0: main > ask | sk_wait_data
  @1.9..5.5 CALL tid=9 name=fdatasync file=/data/journal cpu=1
  @2 UNINTERRUPTIBLE tid=9 to=0 cpu=1: serve > flush | io_schedule
  @2..4.95 REQUEST tid=9 device=vdb op=write bytes=1024 cpu=1
  @4.9..5.05 INTERRUPT kind=hard number=29 name=virtio0 cpu=1 tid=0
  @5 WAKEUP tid=irq to=9 cpu=1
  @5.1 PREEMPTED tid=0 to=9 cpu=1
  @6 WAKEUP tid=9 to=7 cpu=1
  @6.5 PREEMPTED tid=20 to=7 cpu=0: crunch
  @7 SLEEP tid=9 to=0 cpu=1: serve | futex_wait`;

export const flushingServer = (recording = {}) =>
  reportOf(FLUSHING_SERVER, { recording: { durationNs: 8e9, frequencyHz: 5, ...recording } });
