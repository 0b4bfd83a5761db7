import fs from 'node:fs';
import os from 'node:os';
import { engineInfo } from 'scree';
import { afterEach, expect, test, vi } from 'vitest';
import { withSettings } from '../support/backends.js';

afterEach(() => vi.restoreAllMocks());

const mockCgroupV1 = (quota) => ({
  '/proc/self/cgroup': '4:cpuset:/\n3:cpu,cpuacct:/docker/abc\n',
  '/sys/fs/cgroup/cpu/cpu.cfs_quota_us': `${quota}\n`,
  '/sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
});
const mockCgroupV2 = (quota) => ({
  '/proc/self/cgroup': '0::/\n',
  '/sys/fs/cgroup/cpu.max': `${quota} 100000\n`,
});

test.each([
  ['no control groups', {}, 5],
  ['version 1 without a limit', mockCgroupV1(-1), 5],
  ['version 1 with 3 cores', mockCgroupV1(300_000), 3],
  ['version 2 without a limit', mockCgroupV2('max'), 5],
  ['version 2 with 2.5 cores', mockCgroupV2(250_000), 2],
  ['version 2 with a quarter of a core', mockCgroupV2(25_000), 1],
  ['a limit above the core count', mockCgroupV2(900_000), 5],
  [
    'a limit on a parent group',
    {
      '/proc/self/cgroup': '0::/services/app\n',
      '/sys/fs/cgroup/services/cpu.max': '300000 100000\n',
      '/sys/fs/cgroup/services/app/cpu.max': 'max 100000\n',
    },
    3,
  ],
])('the default thread count on 5 cores respects the CPU quota, with %s', async (_, files, threads) => {
  await withSettings({});
  const { readFileSync } = fs;
  vi.spyOn(os, 'platform').mockReturnValue('linux');
  vi.spyOn(os, 'availableParallelism').mockReturnValue(5);
  vi.spyOn(fs, 'readFileSync').mockImplementation((path, ...rest) => {
    if (!/^\/(proc|sys)\//.test(path)) return readFileSync(path, ...rest);
    if (path in files) return files[path];
    throw new Error(`ENOENT: ${path}`);
  });
  expect((await engineInfo()).threads).toBe(threads);
});
