// Denoises handwritten digits: each noisy image is projected onto components of clean images, and reconstructed.
// Run it with `node examples/denoise.js`, after `npm run build`.
import { readFileSync } from 'node:fs';
import { KernelPCA, PCA } from 'scree';

const IMAGE_SIZE = 8;
const TRAINING_COUNT = 1500;

/** @type {{ source: string, rows: number[][] }} */
const digits = JSON.parse(readFileSync(new URL('data/digits.json', import.meta.url), 'utf8'));
const images = digits.rows.map((row) => row.map((pixel) => pixel / 16));
const trainingImages = images.slice(0, TRAINING_COUNT);
const testImages = images.slice(TRAINING_COUNT);

// A seeded Park–Miller generator with the Box–Muller transform, so that the output is reproducible.
let randomState = 1;
/** @returns {number} */
const sampleUniform = () => (randomState = (randomState * 48271) % 2147483647) / 2147483647;
/** @returns {number} */
const sampleNormal = () =>
  Math.sqrt(-2 * Math.log(sampleUniform())) * Math.cos(2 * Math.PI * sampleUniform());
const noisyImages = testImages.map((image) => image.map((pixel) => pixel + 0.25 * sampleNormal()));

const models = {
  PCA: await PCA.fit(trainingImages, { nComponents: 20 }),
  'Kernel PCA': await KernelPCA.fit(trainingImages, {
    kernel: 'rbf',
    gamma: 0.03,
    nComponents: 40,
    fitInverseTransform: true,
    alpha: 0.1,
  }),
};
/** @type {Record<string, number[][]>} */
const imageSets = { Clean: testImages, Noisy: noisyImages };
for (const [name, model] of Object.entries(models)) {
  imageSets[name] = (await model.inverseTransform(await model.transform(noisyImages))).toArray();
}

/** @type {(imageSet: number[][]) => number} */
function computeMeanSquaredError(imageSet) {
  const squaredErrors = imageSet.flatMap((image, i) =>
    image.map((pixel, j) => (pixel - testImages[i][j]) ** 2),
  );
  return squaredErrors.reduce((sum, value) => sum + value) / squaredErrors.length;
}

/** @type {(pixel: number) => string} */
const formatPixel = (pixel) => ' ░▒▓█'[Math.max(0, Math.min(4, Math.round(4 * pixel)))].repeat(2);

for (const [name, imageSet] of Object.entries(imageSets)) {
  const error = computeMeanSquaredError(imageSet).toFixed(4);
  console.log(`${name}: mean squared error ${error} over ${testImages.length} test images`);
  for (let y = 0; y < IMAGE_SIZE; y++) {
    const pixelRows = imageSet.slice(0, 4).map((image) => image.slice(IMAGE_SIZE * y, IMAGE_SIZE * (y + 1)));
    console.log(pixelRows.map((pixels) => pixels.map(formatPixel).join('')).join('  '));
  }
  console.log();
}
console.log(`Data: ${digits.source}`);
