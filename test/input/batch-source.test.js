import { PCA, SharedMatrix } from 'scree';
import { describe, expect, test, vi } from 'vitest';
import { splitIntoBatches, toRows, toSparse } from '../support/algebra.js';
import { makeAnisotropicData, makeNoiseMatrix } from '../support/data.js';
import { captureError, expectError } from '../support/expect.js';

describe('a batch source', () => {
  const data = makeAnisotropicData(100, 4);
  const batches = splitIntoBatches(data, 30);
  const createStream = (items, callbacks) =>
    new ReadableStream({ start: (stream) => items.forEach((item) => stream.enqueue(item)), ...callbacks });

  test.each([
    [
      'a generator that reuses one buffer',
      function* () {
        const buffer = new Float64Array(40);
        for (const batch of splitIntoBatches(data, 10)) {
          buffer.set(batch.data);
          yield { ...batch, data: buffer };
        }
      },
    ],
    [
      'an async generator',
      async function* () {
        yield* batches;
      },
    ],
    ['a ReadableStream', () => createStream(batches, { pull: (stream) => stream.close() })],
    ['a function that returns a promise', () => async () => batches],
    [
      'mixed forms',
      () => [toRows(batches[0]), toSparse(batches[1]), Promise.resolve(batches[2]), batches[3]],
    ],
    [
      'a shared matrix that is refilled',
      async function* () {
        const shared = await SharedMatrix.allocate(50, 4);
        for (const batch of splitIntoBatches(data, 50)) {
          shared.data.set(batch.data);
          yield shared;
        }
        shared.dispose();
      },
    ],
  ])('may be %s', async (_, openSource) => {
    expect((await PCA.fitStream(openSource())).toJSON()).toEqual((await PCA.fitStream([data])).toJSON());
  });

  test.each([
    [
      'a different column count',
      makeAnisotropicData(3, 5),
      'SHAPE_MISMATCH',
      /^Batch 1: It has 5 columns.* have 4/,
    ],
    ['a string', [[1, 2, 'x', 4]], 'INVALID_INPUT', /^Batch 1: Row 0, column 2/],
    ['a value that is not a matrix', 7, 'INVALID_INPUT', /^Batch 1: The data must be/],
    ['NaN', [[1, 2, NaN, 4]], 'NOT_FINITE', /^Row 30, column 2/],
  ])('that is infinite is closed at a batch with %s', async (_, invalidBatch, code, message) => {
    const onClose = vi.fn();
    async function* generateForever() {
      try {
        yield* [batches[0], invalidBatch];
        for (;;) yield data;
      } finally {
        onClose();
      }
    }
    await expectError(PCA.fitStream(generateForever()), code, message);
    await vi.waitFor(() => expect(onClose).toHaveBeenCalledOnce());
  });

  test('that throws is closed, and its error is the cause', async () => {
    const cause = new Error('read failed');
    const close = vi.fn();
    const next = vi.fn().mockResolvedValueOnce({ value: data }).mockRejectedValue(cause);
    const error = await captureError(
      PCA.fitStream({ [Symbol.asyncIterator]: () => ({ next, return: close }) }),
    );
    expect(error).toMatchObject({
      code: 'SOURCE_FAILED',
      message: expect.stringMatching(/batch 1: read failed/),
      cause,
    });
    expect(close).toHaveBeenCalledOnce();
  });

  test('that stalls can be cancelled', async () => {
    const controller = new AbortController();
    const cancel = vi.fn();
    const pull = () => void setTimeout(() => controller.abort('cancelled'), 20);
    await expect(
      PCA.fitStream(createStream(batches, { pull, cancel }), { signal: controller.signal }),
    ).rejects.toBe('cancelled');
    // Chromium passes the stream's controller too.
    expect(cancel.mock.calls.map(([reason]) => reason)).toEqual(['cancelled']);
  });

  test('is read at most one block ahead of the engine', async () => {
    const block = makeNoiseMatrix(1024, 256);
    const controller = new AbortController();
    let readCount = 0;
    let progressCount = 0;
    function* generateForever() {
      // One block holds 8 of these batches.
      for (; ; readCount++) yield block;
    }
    const onProgress = () => ++progressCount === 8 && controller.abort('cancelled');
    await expect(PCA.fitStream(generateForever(), { signal: controller.signal, onProgress })).rejects.toBe(
      'cancelled',
    );
    expect(readCount).toBeLessThan(8 * progressCount);
  });

  test.each([
    [7, {}, 'INVALID_INPUT', /must be an iterable/],
    [[], {}, 'INVALID_INPUT', /no rows/],
    [[[[1, 2]]], {}, 'INVALID_INPUT', /only 1 row/],
    [[1, 2], {}, 'INVALID_INPUT', /Batch 0: The data must be .* but is 1/],
    [
      [
        [
          [1, 2],
          [3, 4],
        ],
      ],
      { nComponents: 3 },
      'INVALID_OPTION',
      /at most 2/,
    ],
  ])('%j with %j is rejected', (source, options, code, message) =>
    expectError(PCA.fitStream(source, options), code, message),
  );
});
