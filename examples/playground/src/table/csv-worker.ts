import { handleRequest } from '../worker-request.ts';
import { type CsvOptions, parseCsv } from './csv.ts';

handleRequest(async ({ file, options }: { file: File; options: CsvOptions }) =>
  parseCsv(await file.arrayBuffer(), options),
);
