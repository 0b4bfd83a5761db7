import { PCA, SharedMatrix } from 'scree';

using x = await SharedMatrix.allocate(100, 3);
using out = await SharedMatrix.allocate(100, 2);
const model = await PCA.fit(x, { nComponents: 2 });
await model.transform(x, { out });
