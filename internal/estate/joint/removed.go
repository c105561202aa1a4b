package joint

// RemovedSummary is that of the warning, among a Plan's Diagnostics, about a stack that has gone and left its state behind.
const RemovedSummary = "Stack was removed"
