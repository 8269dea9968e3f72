# Replace this with the policy passed to `cubfn guardrails install`. Unchanged, it is the default policy.
version: 1
