// The reference implementation blocks its thread, so the cross-check runs in a worker.
import type { MatrixLike } from 'scree';
import { crossCheck } from 'scree/reference';
import { handleRequest } from '../worker-request.ts';

handleRequest((sample: MatrixLike) => crossCheck(sample, { nComponents: 2 }));
