import { shutdown } from 'scree';
import { afterAll } from 'vitest';

afterAll(shutdown);
