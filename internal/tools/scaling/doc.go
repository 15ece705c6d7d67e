// Package scaling holds benchmarks alone. They run the real command and its
// programs at two sizes, ten times apart, and report how the cost grows:
// make bench-scaling runs them, and docs/limits.md has the figures.
package scaling
