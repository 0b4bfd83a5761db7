// Prints the manual's table of bootstrap coverage. Build first, then: node test/support/print-coverage.js
import { bootstrap } from 'scree/analysis';
import { COVERAGE_CASES, measureCoverage } from './coverage.js';

for (const [name, testCase] of Object.entries(COVERAGE_CASES)) {
  const components = await measureCoverage(bootstrap, testCase, { sampleCount: 200, replicates: 100 });
  const cells = ['variance', 'ratio', 'unit', 'scaled'].map((statistic) => {
    const percentages = components.map((rates) => Math.round(100 * rates[statistic]));
    return [...new Set([Math.min(...percentages), Math.max(...percentages)])].join('–');
  });
  console.log(`| ${name} | ${components.length} | ${cells.join(' | ')} |`);
}
