// Preloaded into Plimsoll. One SIGUSR2 starts a CPU profile of its first worker, and the next writes it.
import { renameSync, writeFileSync } from 'node:fs';

let profiling;
process.on('worker', function watch(worker) {
  if (worker.threadName === 'span-export') return;
  process.off('worker', watch);
  process.on('SIGUSR2', () => {
    if (!profiling) return void (profiling = worker.startCpuProfile());
    const file = process.env.PLIMSOLL_PROFILE;
    void profiling
      .then((handle) => handle.stop())
      .then((profile) => {
        writeFileSync(`${file}.part`, profile);
        renameSync(`${file}.part`, file);
      });
  });
});
