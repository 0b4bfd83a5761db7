// Imported only where there is no DOM.
import { parseHTML } from 'linkedom';

export const serverDocument = parseHTML('<html></html>').document;
