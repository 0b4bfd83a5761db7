import { configure } from 'scree';

configure({ worker: false });
await import('./import.js');
