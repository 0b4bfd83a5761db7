// Prints the manual's table of robust fits to clean data. Build first, then: node test/support/print-robust-false-alarms.js
import { PCA } from 'scree';
import { robustFit } from 'scree/analysis';
import { CLEAN_CASES, measureFalseAlarms } from './robust-false-alarms.js';

for (const [name, testCase] of Object.entries(CLEAN_CASES)) {
  const sampleCount = Math.max(10, Math.round(12_000 / testCase.rows));
  const { flagged, varianceRatio } = await measureFalseAlarms({ PCA, robustFit }, testCase, { sampleCount });
  console.log(`| ${name} | ${(100 * flagged).toFixed(2)}% | ${varianceRatio.toFixed(3)} |`);
}
