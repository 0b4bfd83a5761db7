import { PCA } from 'scree';
import { biplot, report } from 'scree/plot';
import { makeCosineRows } from '../smoke-test.js';
import { postResult } from '../post-result.js';

postResult(async () => {
  const violations = [];
  addEventListener('securitypolicyviolation', (event) => violations.push(event.effectiveDirective));
  const rows = makeCosineRows(2000, 150);
  const { model, scores } = await PCA.fitTransform(rows, { nComponents: 2 });
  const chart = document.documentElement.appendChild(await biplot(model, scores));
  const html = await report(model, rows);
  // Violations are reported in a later task.
  await new Promise((resolve) => setTimeout(resolve, 100));
  return {
    pointCount: chart.querySelectorAll('circle').length,
    hasReport: html.includes('<svg'),
    violations,
  };
});
