// What a step's policy forbids, in the words of a policy and in those of the calls that the cloud gets.

export const POLICIES = {
  "not large": {
    check: ({ action, inputs }) => (/create|update|replace/.test(action) && inputs.size === 2 ? "large" : undefined),
    forbids: (inputs) => inputs.size === 2,
  },
  // A note is made from another resource's output, so a plan seldom knows it.
  "no notes": {
    check: ({ action, inputs }) => (/create|update|replace/.test(action) && inputs.note ? "noted" : undefined),
    forbids: (inputs) => Boolean(inputs.note),
  },
  "no deletes": {
    check: ({ action }) => (action === "delete" || action === "replace" ? "kept" : undefined),
    forbidsDeletes: true,
  },
};
