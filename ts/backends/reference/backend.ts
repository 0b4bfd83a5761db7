import type { Connection } from '../../core/backend.js';
import type { Call } from '../../core/call.js';
import { copyResult } from '../../core/copy.js';
import { readAll } from '../../core/matrix-reader.js';
import { type DenseMatrix, zeros } from '../../core/matrix.js';
import { type Job, runOperation } from '../../core/operation.js';
import { getStorage } from '../../core/storage.js';
import { createReferenceLinearAlgebra } from './linalg.js';

/** Runs each job synchronously, on the calling thread. */
export const referenceBackend: Connection = {
  connect: () => referenceBackend,
  close: () => undefined,
  async run<Result>(job: Job<Result>, call: Call): Promise<Result> {
    const target = job.out && (getStorage(job.out)?.retainedData ?? job.out.data);
    const inputs = Object.fromEntries(
      Object.entries(job.inputs).map(([name, reader]) => [name, readAll(reader)]),
    );
    let sweepCount = 0;
    // An operation's own progress replaces the estimate from the sweep count.
    let hasOwnProgress = false;
    const onSweep = (): void => {
      if (!hasOwnProgress) call.reportProgress('decompose', 1 - 0.8 ** ++sweepCount);
      call.throwIfStopped();
    };
    const linalg = createReferenceLinearAlgebra(onSweep, (phase, fraction) => {
      hasOwnProgress = true;
      call.reportProgress(phase, fraction);
      call.throwIfStopped();
    });
    call.reportProgress('copy', 0);
    call.throwIfStopped();
    const result = runOperation(job.operation, linalg, inputs, job.parameters);
    if (!target) return copyResult(result) as Result;
    const { data, ...otherFields } = result as DenseMatrix;
    target.set(data);
    return { ...copyResult(otherFields), data: target } as Result;
  },
  allocate: async (rows, cols) => ({ ...zeros(rows, cols), dispose: () => undefined }),
  memoryLimit: Infinity,
};
