// Package render shows plans, state, diagnostics and progress to people.
//
// A plan passes through three stages. Each value is read once, with its schema,
// into a tree of content. Two such trees are compared into a tree of nodes, which
// holds no secret and no control character and belongs to no format. A printer
// lays the nodes out.
package render
