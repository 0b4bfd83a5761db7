const MAX_DEFAULT_THREAD_COUNT = 16;

export function getDefaultThreadCount(): number {
  const os = globalThis.process?.getBuiltinModule?.('node:os');
  const coreCount = os?.availableParallelism() ?? globalThis.navigator?.hardwareConcurrency ?? 1;
  // Deno would prompt for permission to read the files.
  const quota = os?.platform() === 'linux' && !('Deno' in globalThis) ? getCpuQuota() : Infinity;
  return Math.max(1, Math.floor(Math.min(coreCount, quota, MAX_DEFAULT_THREAD_COUNT)));
}

/** Returns an empty string if the file cannot be read. */
function readTextFile(path: string): string {
  try {
    return globalThis.process.getBuiltinModule('node:fs').readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/**
 * The lowest CPU quota, in cores, of this process's cgroup and its ancestors. `availableParallelism`
 * ignores it in Node 20, and in some later versions if it is under one core.
 */
function getCpuQuota(): number {
  let minQuota = Infinity;
  for (const [, controllers, path] of readTextFile('/proc/self/cgroup').matchAll(/^\d+:([^:\n]*):(.*)$/gm)) {
    if (controllers !== '' && !controllers.split(',').includes('cpu')) continue;
    // A container may see its own cgroup as the root, whatever the path says.
    const segments = path.split('/').filter(Boolean);
    for (let depth = 0; depth <= segments.length; depth++) {
      const getPath = (file: string): string => [...segments.slice(0, depth), file].join('/');
      const [quota, period] =
        controllers === ''
          ? readTextFile(`/sys/fs/cgroup/${getPath('cpu.max')}`).split(' ')
          : ['quota', 'period'].map((name) =>
              readTextFile(`/sys/fs/cgroup/cpu/${getPath(`cpu.cfs_${name}_us`)}`),
            );
      // No limit is written as "max" or −1.
      const coreCount = Number(quota) / Number(period);
      if (coreCount > 0) minQuota = Math.min(minQuota, coreCount);
    }
  }
  return minQuota;
}
