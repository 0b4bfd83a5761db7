// Creates web workers on pages that may require Trusted Types.
import { getErrorMessage } from '../../core/errors.js';

interface Policy {
  /** The result is a `TrustedScriptURL`, which the DOM's type declarations lack. */
  createScriptURL(url: string): string;
}

declare const trustedTypes: { createPolicy(name: string, rules: Policy): Policy } | undefined;

/** Private to this module, so it applies only to the embedded script's blob URL and the setting `workerUrl`. */
let policy: Policy | undefined;
let isPolicyRejected = false;

export function createWebWorker(url: string): Worker {
  if (!policy && !isPolicyRejected && typeof trustedTypes !== 'undefined') {
    try {
      policy = trustedTypes.createPolicy('scree', { createScriptURL: (input) => input });
    } catch {
      // A plain string still works if Trusted Types are not required, or if the page has a default policy.
      isPolicyRejected = true;
    }
  }
  try {
    return new Worker(policy?.createScriptURL(url) ?? url, { name: 'scree' });
  } catch (cause) {
    if (!isPolicyRejected) throw cause;
    const remedy =
      'The Content-Security-Policy must list the policy name scree in its trusted-types directive';
    throw new Error(`${getErrorMessage(cause)} ${remedy}`, { cause });
  }
}
